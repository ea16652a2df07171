//! One server's part of one of the group's lists. No I/O.

use foldhash::HashMap;

use super::names;
use crate::base::json::{self, JsonObject};
use crate::ops::List;

/// The `_meta` keys with which an item says where it comes from.
const SERVER: &str = "mcpdual/server";
const NAME: &str = "mcpdual/name";
/// Repeats a list's `leftOut` in its `_meta`, which survives being passed on as an MCP result.
const LEFT_OUT: &str = "mcpdual/leftOut";

#[derive(Default)]
pub(super) struct Listing {
    /// The items' JSON as the group shows it, with commas between.
    pub items: String,
    /// Maps each name, URI or template, as the group shows it, to the one that the server uses.
    pub own: HashMap<String, String>,
}

impl Listing {
    pub fn new(list: &List, result: &JsonObject, server: &str, prefix: &str) -> Self {
        let items = json::elements(result.get(list.member).unwrap_or("[]"));
        let items: Vec<_> = items.into_iter().filter_map(|item| JsonObject::from_text(item, "").ok()).collect();
        let own: Vec<_> =
            items.iter().map(|item| item.get_str(list.identity).unwrap_or_default().into_owned()).collect();
        let is_renamed = list.identity == "name";
        let shown = if is_renamed {
            names::prefixed(prefix, &own.iter().map(String::as_str).collect::<Vec<_>>())
        } else {
            own.clone()
        };
        let marked = items.into_iter().zip(&own).zip(&shown).map(|((item, own), shown)| {
            let meta = item.get("_meta").and_then(|meta| JsonObject::from_text(meta, "").ok()).unwrap_or_default();
            let meta = meta.with(SERVER, server).with_some(NAME, is_renamed.then_some(own));
            item.with(list.identity, shown).with_raw("_meta", meta.as_str()).to_string()
        });
        Self { items: marked.collect::<Vec<_>>().join(","), own: shown.into_iter().zip(own).collect() }
    }
}

pub(super) fn merged<'a>(
    list: &List,
    listings: impl Iterator<Item = &'a Listing>,
    left_out: &JsonObject,
) -> JsonObject {
    let items: Vec<_> = listings.map(|listing| listing.items.as_str()).filter(|items| !items.is_empty()).collect();
    let result = JsonObject::new().with("resultType", "complete").with("ttlMs", 0).with("cacheScope", "private");
    let result = result.with_raw(list.member, &format!("[{}]", items.join(",")));
    let result = result.with_raw("leftOut", left_out.as_str());
    match left_out.len() {
        0 => result,
        _ => result.with_raw("_meta", JsonObject::new().with_raw(LEFT_OUT, left_out.as_str()).as_str()),
    }
}

/// Whether `uri` has the literal parts of an RFC 6570 template, in order.
pub(super) fn fits_template(template: &str, uri: &str) -> bool {
    let mut literals = template.split('{').map(|part| part.rsplit('}').next().unwrap_or_default());
    let rest = uri.strip_prefix(literals.next().unwrap_or_default());
    let Some(last) = literals.next_back() else { return rest == Some("") };
    let rest = literals.fold(rest, |rest, literal| Some(rest?.split_once(literal)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
}
