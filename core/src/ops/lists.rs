//! Fetches every page of a list, within the limits.

use super::normalize::normalize;
use super::pages::{NextStep, Pages};
use super::{List, Request, Requester};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::{JsonObject, Members};
use crate::base::names::{MAX_LIST_BYTES, MAX_PAGES};
use crate::era::{CallContext, RpcRequest};
use crate::wire::code;

pub(super) async fn fetch(
    requester: &Requester,
    call: CallContext<'_>,
    list: &'static List,
    request: &Request,
) -> Result<JsonObject> {
    let (label, options) = (&requester.reporter.label, &requester.options);
    let over_limit =
        |what: String| Error::new(ErrorKind::Limit, format!("{} from {label} has more than {what}", list.method));
    requester.connector.connect(call).await?;
    let mut first_page = requester.take_probe_result(request, list.method).map(|page| normalize(list.method, page));
    let mut pages = Pages::new(list, request.options.single_page);
    let (mut params, mut bytes) = (request.params.clone(), 0usize);
    let mut may_start_over = !request.options.single_page;
    for _ in 0..options.max_pages {
        let fetched = match first_page.take() {
            Some(page) => Ok(page),
            None => requester.fetch(&RpcRequest::new(call, list.method, &params)).await,
        };
        let page = match fetched {
            // A cursor becomes invalid when the list changes, or when its session or process ends.
            Err(error) if error.code() == Some(code::INVALID_PARAMS) && params.get("cursor").is_some() => {
                requester.memory.cache.forget(list.method, "");
                if !std::mem::take(&mut may_start_over) {
                    return Err(error);
                }
                log::debug!("{error}; listing again from the start");
                (pages, params, bytes) = (Pages::new(list, false), request.params.clone(), 0);
                continue;
            }
            fetched => fetched?,
        };
        if page.get(list.member).is_some_and(|items| !items.starts_with('[')) {
            return Err(Error::protocol(format!(
                "{label} answered {} with {} that are not an array",
                list.method, list.member
            )));
        }
        bytes = bytes.saturating_add(page.as_str().len());
        if bytes > options.max_list_bytes {
            return Err(over_limit(format!(
                "{} bytes. Ask for single pages, or raise {MAX_LIST_BYTES}",
                options.max_list_bytes
            )));
        }
        match pages.add(page, |identity, item| keeps_item(requester, list, identity, item)) {
            NextStep::Done(result) => {
                if let Some(repeat) = &pages.first_repeat {
                    let (items, identity, repeat) =
                        (list.member, list.identity, requester.reporter.secrets.quote(repeat));
                    log::warn!("{label}: leaving out {items} whose {identity} is a repeat, such as {repeat}");
                }
                return Ok(result);
            }
            NextStep::More(cursor) => params.set_raw("cursor", &cursor),
        }
    }
    Err(over_limit(format!("{} pages. Ask for single pages, or raise {MAX_PAGES}", options.max_pages)))
}

/// Whether an item stays in the list. It also notes a tool's schema, for later calls.
fn keeps_item(requester: &Requester, list: &List, identity: Option<&str>, item: &Members) -> bool {
    let (label, secrets) = (&requester.reporter.label, &requester.reporter.secrets);
    let Some(name) = identity else {
        log::warn!("{label}: leaving out one of its {}, which has no name or address", list.member);
        return false;
    };
    if list == List::TOOLS && requester.options.excludes_tool(name) {
        return false;
    }
    let (has_headers, validates) = (requester.connector.transport.has_headers(), requester.options.validate_output);
    if list != List::TOOLS || !(has_headers || validates) {
        return true;
    }
    if let Err(reason) = requester.memory.schemas.learn(name, item, validates)
        && has_headers
    {
        log::warn!("{label}: leaving out the tool {}, for an invalid x-mcp-header: {reason}", secrets.quote(name));
        return false;
    }
    true
}
