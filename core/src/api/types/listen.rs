//! What a subscription asks for, and what it gets.

use super::read::{Field, results};
use crate::base::json::{Json, JsonObject, Members};

/// The notifications to [`listen`](crate::Client::listen) for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// Changes to the list of tools.
    pub tools_list_changed: bool,
    /// Changes to the list of prompts.
    pub prompts_list_changed: bool,
    /// Changes to the list of resources.
    pub resources_list_changed: bool,
    /// Changes to the resources with these URIs.
    pub resource_subscriptions: Vec<String>,
}

impl Filter {
    pub(crate) fn to_json(&self) -> JsonObject {
        JsonObject::new()
            .with("toolsListChanged", self.tools_list_changed)
            .with("promptsListChanged", self.prompts_list_changed)
            .with("resourcesListChanged", self.resources_list_changed)
            .with("resourceSubscriptions", &self.resource_subscriptions)
    }

    pub(crate) fn from_json(members: &Members) -> Self {
        Self {
            tools_list_changed: Field::of(members.get("toolsListChanged")),
            prompts_list_changed: Field::of(members.get("promptsListChanged")),
            resources_list_changed: Field::of(members.get("resourcesListChanged")),
            resource_subscriptions: Field::of(members.get("resourceSubscriptions")),
        }
    }
}

results! {
    /// One event of a subscription.
    Notification {
        /// Such as `notifications/tools/list_changed`.
        method: String = "method",
        params: Json = "params",
        /// Set on an event of mcpdual's own, `mcpdual/missed`: the stream broke or the queue overflowed, so fetch again
        /// whatever you follow.
        missed: bool = "missed",
    }
}
