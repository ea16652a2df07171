//! Drops the nulls that some servers write for a field which they mean to leave out.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::base::json::{self, JsonObject, Members};

/// The protocol's optional fields. Null in one of these is dropped; in an unknown field it is data, and stays.
const OPTIONAL: &str = "_meta annotations arguments audience blob completions description destructiveHint \
    experimental extensions hasMore icons idempotentHint inputRequests inputSchema instructions isError lastModified \
    listChanged logging message mimeType mode nextCursor openWorldHint outputSchema priority prompts readOnlyHint \
    requestState required resources size sizes subscribe text theme title tools total websiteUrl";
/// The fields that hold more of the protocol's own structures, as opposed to schemas and a tool's data.
const STRUCTURAL: &str = "annotations arguments capabilities completion content contents icons messages prompts \
    resource resources tools";
const CONTENT_TYPES: [&str; 5] = ["\"text\"", "\"image\"", "\"audio\"", "\"resource\"", "\"resource_link\""];
const DEEPEST: usize = 5;

static NULL: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("null"));

fn is_in(names: &str, key: &str) -> bool {
    names.split(' ').any(|name| name == key)
}

pub(crate) fn without_nulls(object: JsonObject) -> JsonObject {
    if object.raw_members().all(|(key, value)| is_clean(key, value)) { object } else { cleaned(&object.members(), 0) }
}

/// Whether a member is sure to need no change. `key` is still quoted.
pub(crate) fn is_clean(key: &str, value: &str) -> bool {
    match value.as_bytes()[0] {
        b'n' => !is_in(OPTIONAL, key.trim_matches('"')),
        b'{' | b'[' => {
            key == "\"structuredContent\""
                || key.ends_with("Schema\"")
                || !has_null_member(value)
                || !is_in(STRUCTURAL, key.trim_matches('"'))
        }
        _ => true,
    }
}

/// A quick search for a null member. It skips "null" in prose, and in JSON inside a string, whose quotes are escaped.
fn has_null_member(json: &str) -> bool {
    NULL.find_iter(json.as_bytes()).any(|at| {
        let before_colon = json.as_bytes()[..at].trim_ascii_end().strip_suffix(b":").map(<[u8]>::trim_ascii_end);
        before_colon.is_some_and(|key| key.ends_with(b"\"") && !key.ends_with(b"\\\""))
    })
}

pub(crate) fn cleaned(members: &Members, depth: usize) -> JsonObject {
    let is_ours = depth == 0 || members.get("type").is_none_or(|kind| CONTENT_TYPES.contains(&kind));
    let clean = |value: &str| match value.starts_with('{') {
        true => cleaned(&Members::of(value), depth + 1).to_string(),
        false => value.to_owned(),
    };
    let mut object = JsonObject::new();
    for ((key, value), (quoted_key, _)) in members.iter().zip(&members.0) {
        match value.as_bytes()[0] {
            _ if !is_ours || depth == DEEPEST || is_clean(quoted_key, value) => object.push_raw(&key, value),
            b'n' => {}
            b'{' => object.push_raw(&key, &clean(value)),
            _ => object.push_raw(
                &key,
                &format!("[{}]", json::elements(value).into_iter().map(clean).collect::<Vec<_>>().join(",")),
            ),
        }
    }
    object
}
