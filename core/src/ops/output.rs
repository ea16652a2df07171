//! A tool call whose result is checked against the tool's `outputSchema`.

use std::sync::Arc;

use super::{List, Op, Request, Requester, lists, rounds};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::{Json, JsonObject};
use crate::era::CallContext;
use crate::validation::{Objection, validate};
use crate::wire::method;

pub(super) async fn call_validated(
    requester: &Requester,
    call: CallContext<'_>,
    request: &Request,
) -> Result<JsonObject> {
    let name = request.params.get_str("name").unwrap_or_default();
    let schema = output_schema(requester, call, &name, false).await?;
    let (result, _) = rounds::run(requester, call, method::CALL_TOOL, request).await?;
    let is_final = result.get_str("resultType").as_deref() == Some("complete");
    if !is_final || result.get("isError") == Some("true") {
        return Ok(result);
    }
    match check_output(requester, call, &name, schema, &result).await {
        Ok(()) => Ok(result),
        Err(mut error) => {
            error.0.data = Some(requester.reporter.secrets.mask_json(&Json::trusted(result.as_str())));
            Err(error.adding("The tool has run, and its result is this error's data"))
        }
    }
}

async fn check_output(
    requester: &Requester,
    call: CallContext<'_>,
    name: &str,
    schema: Option<Arc<str>>,
    result: &JsonObject,
) -> Result<()> {
    let mut objection = objection_to(call, schema.clone(), result).await?;
    // The schema may have changed since it was listed.
    if objection.is_some()
        && let Ok(latest) = output_schema(requester, call, name, true).await
        && latest != schema
    {
        objection = objection_to(call, latest, result).await?;
    }
    let Some(Objection { kind, reason, detail }) = objection else { return Ok(()) };
    let (label, secrets) = (&requester.reporter.label, &requester.reporter.secrets);
    let detail = detail.map(|detail| format!(": {}", secrets.quote(&detail))).unwrap_or_default();
    Err(Error::new(kind, format!("the tool \"{}\" of {label} {reason}{detail}", secrets.quote(name))))
}

/// If the tools cannot be listed the call fails before it is sent, since its result could not be checked.
async fn output_schema(
    requester: &Requester,
    call: CallContext<'_>,
    name: &str,
    even_if_known: bool,
) -> Result<Option<Arc<str>>> {
    let schemas = &requester.memory.schemas;
    if even_if_known || schemas.get(name).is_none() {
        call.job.forbid_stalling();
        let _listing = requester.questions.serve(call.job, schemas.listing.lock()).await?;
        if even_if_known || schemas.get(name).is_none() {
            let mut request = Request::new(Op::List(List::TOOLS), JsonObject::new());
            request.options.fresh = even_if_known;
            Box::pin(lists::fetch(requester, call.for_own_request(call.job), List::TOOLS, &request)).await?;
            schemas.assume_plain(name);
        }
    }
    Ok(schemas.get(name).and_then(|known| known.output))
}

async fn objection_to(
    call: CallContext<'_>,
    schema: Option<Arc<str>>,
    result: &JsonObject,
) -> Result<Option<Objection>> {
    let Some(schema) = schema else { return Ok(None) };
    if let Some(value) = result.get("structuredContent") {
        return validate(call.job, schema, value.into()).await;
    }
    // A null `structuredContent` reads as absent, so it passes if the schema allows null.
    let objection = validate(call.job, schema, "null".into()).await?;
    Ok(objection.map(|_| Objection::new(ErrorKind::Protocol, "has an outputSchema, and gave no structuredContent")))
}
