//! A tool call whose result is checked against the tool's `outputSchema`.

use std::sync::Arc;

use super::{Engine, List, Op, Request};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::{Json, JsonObject};
use crate::era::CallContext;
use crate::validation::{Objection, validate};
use crate::wire::method;

impl Engine {
    pub(super) async fn call_validated(&self, caller: CallContext<'_>, request: &Request) -> Result<JsonObject> {
        let name = request.params.get_str("name").unwrap_or_default();
        let schema = self.output_schema(caller, &name, false).await?;
        let (result, _) = self.with_rounds(caller, method::CALL_TOOL, request).await?;
        let is_final = result.get_str("resultType").as_deref() == Some("complete");
        if !is_final || result.get("isError") == Some("true") {
            return Ok(result);
        }
        match self.check_output(caller, &name, schema, &result).await {
            Ok(()) => Ok(result),
            Err(mut error) => {
                error.0.data = Some(self.reporter.secrets.mask_json(&Json::trusted(result.as_str())));
                Err(error.adding("The tool has run, and its result is this error's data"))
            }
        }
    }

    async fn check_output(
        &self,
        caller: CallContext<'_>,
        name: &str,
        schema: Option<Arc<str>>,
        result: &JsonObject,
    ) -> Result<()> {
        let mut objection = objection_to(caller, schema.clone(), result).await?;
        // The schema may have changed since it was listed.
        if objection.is_some()
            && let Ok(latest) = self.output_schema(caller, name, true).await
            && latest != schema
        {
            objection = objection_to(caller, latest, result).await?;
        }
        let Some(Objection { kind, reason, detail }) = objection else { return Ok(()) };
        let (label, secrets) = (&self.reporter.label, &self.reporter.secrets);
        let detail = detail.map(|detail| format!(": {}", secrets.quote(&detail))).unwrap_or_default();
        Err(Error::new(kind, format!("the tool \"{}\" of {label} {reason}{detail}", secrets.quote(name))))
    }

    /// If the tools cannot be listed the call fails before it is sent, since its result could not be checked.
    async fn output_schema(
        &self,
        caller: CallContext<'_>,
        name: &str,
        even_if_known: bool,
    ) -> Result<Option<Arc<str>>> {
        let schemas = &self.memory.schemas;
        if even_if_known || schemas.get(name).is_none() {
            let _listing = self.questions.serve(caller.job, schemas.listing.lock()).await?;
            if even_if_known || schemas.get(name).is_none() {
                let mut request = Request::new(Op::List(List::TOOLS), JsonObject::new());
                request.options.fresh = even_if_known;
                self.list(caller.aside(caller.job), List::TOOLS, &request).await?;
                schemas.assume_plain(name);
            }
        }
        Ok(schemas.get(name).and_then(|known| known.output))
    }
}

async fn objection_to(
    caller: CallContext<'_>,
    schema: Option<Arc<str>>,
    result: &JsonObject,
) -> Result<Option<Objection>> {
    let Some(schema) = schema else { return Ok(None) };
    if let Some(value) = result.get("structuredContent") {
        return validate(caller.job, schema, value.into()).await;
    }
    // Null and absent are the same by now, and a schema may allow null.
    let objection = validate(caller.job, schema, "null".into()).await?;
    Ok(objection.map(|_| Objection::new(ErrorKind::Protocol, "has an outputSchema, and gave no structuredContent")))
}
