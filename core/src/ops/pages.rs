//! Joins the pages of a list. No I/O.

use std::borrow::Cow;

use foldhash::HashSet;

use crate::base::json::{self, JsonObject, Members};
use crate::wire::{cleaned, is_clean, method};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct List {
    pub method: &'static str,
    /// The result's member that holds the items.
    pub member: &'static str,
    /// The item's member that tells it from the others.
    pub identity: &'static str,
    /// A member that the item's type requires, and what stands in for it.
    required: (&'static str, &'static str),
}

impl List {
    pub const TOOLS: &Self = &Self {
        method: method::LIST_TOOLS,
        member: "tools",
        identity: "name",
        required: ("inputSchema", r#"{"type":"object"}"#),
    };
    pub const PROMPTS: &Self =
        &Self { method: method::LIST_PROMPTS, member: "prompts", identity: "name", required: ("name", "\"\"") };
    pub const RESOURCES: &Self =
        &Self { method: method::LIST_RESOURCES, member: "resources", identity: "uri", required: ("name", "\"\"") };
    pub const TEMPLATES: &Self = &Self {
        method: method::LIST_TEMPLATES,
        member: "resourceTemplates",
        identity: "uriTemplate",
        required: ("name", "\"\""),
    };
}

pub(super) enum NextStep {
    /// The JSON of the cursor to ask for next.
    More(String),
    Done(JsonObject),
}

pub(super) struct Pages {
    list: &'static List,
    is_single: bool,
    identities: HashSet<Box<str>>,
    cursors: HashSet<String>,
    items: String,
    /// The items of the page before, as they were sent.
    previous_items: String,
    /// The first identity that came twice, other than by a page being sent again.
    pub first_repeat: Option<String>,
    /// The first page without its items. Its `ttlMs` and `cacheScope` are the strictest of all the pages.
    frame: Option<JsonObject>,
}

impl Pages {
    pub fn new(list: &'static List, is_single: bool) -> Self {
        Self {
            list,
            is_single,
            identities: HashSet::default(),
            cursors: HashSet::default(),
            items: String::new(),
            previous_items: String::new(),
            first_repeat: None,
            frame: None,
        }
    }

    /// `admit` sees each new item with its identity, or with `None` if it has none, and says whether it stays.
    pub fn add(&mut self, page: JsonObject, mut admit: impl FnMut(Option<&str>, &Members) -> bool) -> NextStep {
        let array = page.get(self.list.member).unwrap_or("[]");
        let known_before = self.identities.len();
        let mut is_untouched = page.get(self.list.member).is_some();
        let is_sent_again = array == self.previous_items;
        let mut kept: Vec<Cow<str>> = Vec::new();
        for item in page.items(self.list.member) {
            let identity = item.as_ref().and_then(|item| item.str(self.list.identity));
            let is_repeat = identity.as_deref().is_some_and(|identity| !self.identities.insert(identity.into()));
            if is_repeat && !is_sent_again && self.first_repeat.is_none() {
                self.first_repeat = identity.as_deref().map(String::from);
            }
            let item = item.unwrap_or_default();
            let text = (!is_repeat && admit(identity.as_deref(), &item)).then(|| self.text_of(&item, array));
            is_untouched &= matches!(text, Some(Cow::Borrowed(_)));
            kept.extend(text);
        }

        // A repeated cursor ends the list only if its page adds nothing. Some servers keep the position themselves and
        // always give the same cursor, while others repeat their last one for ever.
        let added_nothing = self.identities.len() == known_before;
        let cursor = page.get("nextCursor").filter(|cursor| !self.is_single && *cursor != "false");
        let next = cursor.filter(|cursor| self.cursors.insert((*cursor).into()) || !added_nothing).map(String::from);
        let others = || page.raw_members().filter(|(key, _)| key.trim_matches('"') != self.list.member);
        if is_untouched && cursor.is_none() && self.frame.is_none() && others().all(|(key, value)| is_clean(key, value))
        {
            return NextStep::Done(page);
        }

        array.clone_into(&mut self.previous_items);
        for unclosed in kept {
            self.items.extend([if self.items.is_empty() { "[" } else { "," }, &unclosed, "}"]);
        }
        let frame = self.frame.get_or_insert_with(|| cleaned(&Members(others().collect()), 0));
        let life = |result: &JsonObject| result.get("ttlMs").and_then(json::integer).unwrap_or(0);
        if life(&page) < life(frame) {
            frame.set_raw("ttlMs", &life(&page).to_string());
        }
        if page.get_str("cacheScope").as_deref() != Some("public") {
            frame.set_raw("cacheScope", "\"private\"");
        }
        next.map_or_else(|| NextStep::Done(self.finish()), NextStep::More)
    }

    /// The item's JSON without its closing brace.
    fn text_of<'a>(&self, item: &Members, array: &'a str) -> Cow<'a, str> {
        let (required, stand_in) = self.list.required;
        let is_whole = item.get(required).is_some_and(|value| value.as_bytes()[0] == stand_in.as_bytes()[0]);
        match item.extent(array) {
            Some(extent) if is_whole && item.0.iter().all(|(key, value)| is_clean(key, value)) => array[extent].into(),
            _ => {
                let mended = cleaned(item, 0);
                let mended = if is_whole { mended } else { mended.with_raw(required, stand_in) };
                format!("{{{}", mended.inside()).into()
            }
        }
    }

    fn finish(&mut self) -> JsonObject {
        let mut result = self.frame.take().unwrap_or_default();
        if !self.is_single {
            result.remove("nextCursor");
        }
        self.items.push_str(if self.items.is_empty() { "[]" } else { "]" });
        result.with_raw(self.list.member, &self.items)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::base::json::arbitrary::{indexed, parsed};

    fn joined(all: impl IntoIterator<Item = Value>) -> Value {
        let mut pages = Pages::new(List::PROMPTS, false);
        let add = |page| match pages.add(indexed(format!("{page:#}")), |identity, _| identity.is_some()) {
            NextStep::Done(result) => Some(parsed(&result)),
            NextStep::More(_) => None,
        };
        all.into_iter().find_map(add).expect("the list did not end")
    }

    #[test]
    fn a_list_is_as_fresh_and_as_public_as_its_least_generous_page() {
        let page = |life, scope, next: Value| json!({"ttlMs": life, "cacheScope": scope, "nextCursor": next});
        let all = [page(9, "public", json!("")), page(5, "private", json!(2)), page(7, "public", json!(false))];
        assert_eq!(joined(all), json!({"prompts": [], "ttlMs": 5, "cacheScope": "private"}));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn pages_join_in_order_without_repeats_or_odd_items(pages in vec(vec(0..12_u8, 0..5), 1..5)) {
            let item = |n: &u8| match n {
                0 => json!(7),
                1 => json!({"title": "no name"}),
                2 => json!({"name": "2", "title": null}),
                n => json!({"name": n.to_string()}),
            };
            let page = |(at, items): (usize, &Vec<u8>)| {
                let next = (at + 1 < pages.len()).then_some(at);
                json!({"prompts": items.iter().map(item).collect::<Value>(), "nextCursor": next})
            };
            let mut seen = HashSet::default();
            let first_of_each = pages.iter().flatten().filter(|n| **n > 1 && seen.insert(**n));
            let expected: Value = first_of_each.map(|n| json!({"name": n.to_string()})).collect();
            let result = joined(pages.iter().enumerate().map(page));
            prop_assert_eq!((&result["prompts"], result.get("nextCursor")), (&expected, None));
        }
    }
}
