//! What a subscription asks for, and what it gets.

use super::declare::{described_types, results};
use super::read::Field;
use crate::base::json::{Json, JsonObject, Members};

macro_rules! filter {
    ($($(#[doc = $doc:literal])* $field:ident: $type:ty = $key:literal,)*) => {
        /// The notifications to [`listen`](crate::Client::listen) for.
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub struct Filter {
            $($(#[doc = $doc])* pub $field: $type,)*
        }

        impl Filter {
            pub(crate) fn to_json(&self) -> JsonObject {
                JsonObject::new()$(.with($key, &self.$field))*
            }

            pub(crate) fn from_json(members: &Members) -> Self {
                Self { $($field: Field::of(members.get($key)),)* }
            }
        }

        described_types! {
            /// The notifications to listen for.
            Input Filter { $($(#[doc = $doc])* $key: Option<$type>,)* }
        }
    };
}

filter! {
    /// Changes to the list of tools.
    tools_list_changed: bool = "toolsListChanged",
    /// Changes to the list of prompts.
    prompts_list_changed: bool = "promptsListChanged",
    /// Changes to the list of resources.
    resources_list_changed: bool = "resourcesListChanged",
    /// Changes to the resources with these URIs.
    resource_subscriptions: Vec<String> = "resourceSubscriptions",
}

results! {
    /// One event of a subscription.
    Notification {
        /// Such as `notifications/tools/list_changed`.
        method: String = "method",
        /// Its parameters.
        params: Json = "params",
        /// Set on an event of mcpdual's own, `mcpdual/missed`: the stream broke or the queue overflowed, so fetch again
        /// whatever you follow.
        missed: bool = "missed",
    }
}
