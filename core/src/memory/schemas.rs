//! What calling a tool needs from its definition.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use memchr::memmem::Finder;

use super::mirror::{ANNOTATION, Mirror, mirrors_in};
use crate::base::json::Members;
use crate::base::locks::RwLock;

/// At this size the table is emptied, so that a server whose tools keep changing names cannot fill memory.
const MOST_TOOLS: usize = 200_000;

static ANNOTATED: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(ANNOTATION));

#[derive(Default)]
pub(crate) struct Schemas {
    tools: RwLock<HashMap<Box<str>, ToolSchema>>,
    /// Held while listing on behalf of a call, so that concurrent first calls list once.
    pub listing: tokio::sync::Mutex<()>,
}

#[derive(Clone, Default)]
pub(crate) struct ToolSchema {
    pub mirrors: Option<Arc<[Mirror]>>,
    /// Its `outputSchema`, if results are validated.
    #[cfg_attr(not(feature = "validation"), expect(dead_code))]
    pub output: Option<Arc<str>>,
}

impl Schemas {
    pub fn get(&self, name: &str) -> Option<ToolSchema> {
        self.tools.read().get(name).cloned()
    }

    /// Takes note of a listed tool, or says why its annotations are invalid.
    pub fn learn(&self, name: &str, tool: &Members, keeps_output: bool) -> Result<(), &'static str> {
        let annotated = tool.get("inputSchema").filter(|schema| ANNOTATED.find(schema.as_bytes()).is_some());
        let mirrors = annotated.map(mirrors_in).transpose();
        let verdict = mirrors.as_ref().map(drop).map_err(|reason| *reason);
        let mirrors = mirrors.ok().flatten().filter(|all| !all.is_empty()).map(Into::into);
        let output = keeps_output.then(|| tool.get("outputSchema")).flatten().map(Into::into);
        self.insert(name, ToolSchema { mirrors, output });
        verdict
    }

    /// For a tool that a listing did not show, so that it is not looked for before every call.
    pub fn assume_plain(&self, name: &str) {
        if self.get(name).is_none() {
            self.insert(name, ToolSchema::default());
        }
    }

    fn insert(&self, name: &str, known: ToolSchema) {
        let mut tools = self.tools.write();
        if let Some(old) = tools.get_mut(name) {
            *old = known;
            return;
        }
        if tools.len() >= MOST_TOOLS {
            tools.clear();
        }
        tools.insert(name.into(), known);
    }

    pub fn clear(&self) {
        self.tools.write().clear();
    }
}
