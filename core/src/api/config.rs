//! The parts of [`Config`] that hand out the API's own types.

use std::sync::Arc;

use super::Client;
use super::types::results;
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::base::options::Options;
use crate::base::topic::Answerer;
use crate::config::Config;

results! {
    /// A config file's `${input:id}`, which needs a value.
    InputRequest {
        /// Its id.
        id: String = "id",
        /// What to ask.
        description: Option<String> = "description" as Nullable<_>,
        /// Whether to hide what is typed.
        password: bool = "password",
    }
}

impl Config {
    /// Has `ask` supply the other inputs, once each, when a server needs them. With `None` the file's default counts.
    #[must_use]
    pub fn on_input(mut self, ask: impl Fn(InputRequest) -> Option<String> + Send + Sync + 'static) -> Self {
        let answer =
            move |question: JsonObject| Some(JsonObject::new().with("value", ask(question.into())).to_string());
        (self.asks_for_inputs, self.on_input) = (true, Some(Answerer::Blocking(Arc::new(answer))));
        self
    }

    /// A client for one server.
    pub fn client(&self, name: &str, defaults: Options) -> Result<Client> {
        self.server(name, defaults).and_then(|(target, options)| Client::new(target, options))
    }
}
