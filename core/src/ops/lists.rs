//! Fetches every page of a list, within the limits.

use super::normalize::normalize;
use super::pages::{Pages, Turn};
use super::{Engine, List, Request};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::{JsonObject, Members};
use crate::base::names::{MAX_LIST_BYTES, MAX_PAGES};
use crate::era::{CallContext, RpcRequest};
use crate::wire::code;

impl Engine {
    pub(super) async fn list(
        &self,
        caller: CallContext<'_>,
        list: &'static List,
        request: &Request,
    ) -> Result<JsonObject> {
        let (label, options) = (&self.reporter.label, &self.options);
        let over_limit =
            |what: String| Error::new(ErrorKind::Limit, format!("{} from {label} has more than {what}", list.method));
        self.connector.connect(caller).await?;
        let mut opening = self.take_opening(request, list.method).map(|page| normalize(list.method, page));
        let mut pages = Pages::new(list, request.options.single_page);
        let (mut params, mut bytes) = (request.params.clone(), 0usize);
        let mut may_start_over = !request.options.single_page;
        for _ in 0..options.max_pages {
            let fetched = match opening.take() {
                Some(page) => Ok(page),
                None => self.fetch(&RpcRequest::new(caller, list.method, &params)).await,
            };
            let page = match fetched {
                // A cursor dies when the list changes, or with its session or process.
                Err(error) if error.code() == Some(code::INVALID_PARAMS) && params.get("cursor").is_some() => {
                    self.memory.fresh.forget(list.method, "");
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
            match pages.add(page, |identity, item| self.admit(list, identity, item)) {
                Turn::Done(result) => return Ok(result),
                Turn::More(cursor) => params.set_raw("cursor", &cursor),
            }
        }
        Err(over_limit(format!("{} pages. Ask for single pages, or raise {MAX_PAGES}", options.max_pages)))
    }

    fn admit(&self, list: &List, identity: Option<&str>, item: &Members) -> bool {
        let (label, secrets) = (&self.reporter.label, &self.reporter.secrets);
        let Some(name) = identity else {
            log::warn!("{label}: leaving out one of its {}, which has no name or address", list.member);
            return false;
        };
        if list == List::TOOLS && self.options.excludes_tool(name) {
            return false;
        }
        let (has_headers, validates) = (self.connector.transport.has_headers(), self.options.validate_output);
        if list != List::TOOLS || !(has_headers || validates) {
            return true;
        }
        let verdict = self.memory.schemas.learn(name, item, validates);
        let warn = |reason: &&str| {
            log::warn!("{label}: leaving out the tool {}, for an invalid x-mcp-header: {reason}", secrets.quote(name))
        };
        !has_headers || verdict.inspect_err(warn).is_ok()
    }
}
