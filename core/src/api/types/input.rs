//! A server's requests for input, and the answers to them.

use super::declare::{choices, described_types, results};
use crate::base::json::{Json, JsonObject, Members};
use crate::ops::elicitation_in;

results! {
    /// A server's question for the user.
    Elicitation {
        /// `form` or `url`.
        mode: String = "mode" as ElicitationMode,
        /// What to ask.
        message: String = "message",
        /// In form mode, the JSON Schema of the answer.
        requested_schema: Option<Json> = "requestedSchema" as Option<Schema>,
        /// In URL mode, an `http` or `https` page. Show the user all of it, and open it only with their consent.
        url: Option<String> = "url",
    }

    /// A round that waits for input. Its JSON can be stored, and the call resumed in another process.
    InputRequired {
        /// The server's own state, which goes back to it untouched.
        request_state: Option<String> = "requestState",
    } + {
        /// Each question, under the key that its answer must have.
        "inputRequests": BTreeMap<String, Json>,
        "_meta": Option<Json>,
    }
}

impl InputRequired {
    /// Each question, with the key that its answer must have.
    pub fn requests(&self) -> Vec<(String, Elicitation)> {
        let requests = Members::of(self.json.get("inputRequests").unwrap_or_default());
        requests
            .iter()
            .filter_map(|(key, request)| Some((key.into(), elicitation_in(&Members::of(request)).ok()?.into())))
            .collect()
    }
}

/// What a call with [`manual_input`](crate::Call::manual_input) returns.
#[derive(Clone, Debug)]
pub enum Round<T> {
    /// The result.
    Complete(T),
    /// The server needs answers first.
    InputRequired(InputRequired),
}

/// The user's answer to an [`Elicitation`].
#[derive(Clone, Debug, PartialEq)]
pub enum ElicitResult {
    /// Yes. A form's values are an object, in which the schema's defaults fill any gaps. In URL mode they are ignored.
    Accept(serde_json::Value),
    /// No.
    Decline,
    /// The user dismissed the question.
    Cancel,
}

described_types! {
    /// The user's answer to a server's question.
    Input ElicitResult {
        "action": ElicitAction,
        /// An accepted form's values. The schema's defaults fill any gaps.
        "content": Option<Json>,
    }
}

choices! {
    /// Whether the user fills in a form or visits a page.
    ElicitationMode = ["form", "url"];
    /// Whether the user said yes, said no, or dismissed the question.
    ElicitAction = ["accept", "decline", "cancel"];
}

impl ElicitResult {
    pub(crate) fn to_json(&self) -> JsonObject {
        match self {
            Self::Accept(content) => JsonObject::new().with("action", "accept").with("content", content),
            Self::Decline => JsonObject::new().with("action", "decline"),
            Self::Cancel => JsonObject::new().with("action", "cancel"),
        }
    }
}
