//! What a server's `WWW-Authenticate` header asks for.
//!
//! A strict parser would lose the whole challenge to an accent in a description, a URL without quotes, or a
//! `Negotiate` token before it.

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Challenge {
    pub metadata_url: Option<String>,
    pub scopes: Vec<String>,
    /// Whether the token is good, but not for this.
    pub lacks_scope: bool,
}

impl Challenge {
    /// Empty if there is no bearer challenge that can be read. Discovery then tries the well-known addresses.
    pub fn parse(header: &str) -> Self {
        let parameters = bearer_parameters(header);
        let get = |wanted: &str| {
            parameters.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.clone())
        };
        Self {
            metadata_url: get("resource_metadata"),
            scopes: union([&[get("scope").unwrap_or_default()][..]]),
            lacks_scope: get("error").is_some_and(|error| error == "insufficient_scope"),
        }
    }
}

const SPACES: [char; 2] = [' ', '\t'];
const SEPARATORS: [char; 3] = [' ', '\t', ','];

/// Those of the first bearer challenge. A word with no `=` after it is a scheme, and starts the next challenge.
fn bearer_parameters(mut rest: &str) -> Vec<(&str, String)> {
    let (mut parameters, mut is_bearer) = (Vec::new(), false);
    while !rest.is_empty() {
        rest = rest.trim_start_matches(SEPARATORS);
        let (word, after) = rest.split_at(rest.find(|c| c == '=' || SEPARATORS.contains(&c)).unwrap_or(rest.len()));
        match after.trim_start_matches(SPACES).strip_prefix('=') {
            Some(after) => {
                let (value, after) = split_value(after.trim_start_matches(SPACES));
                parameters.extend(is_bearer.then_some((word, value)));
                rest = after;
            }
            None if is_bearer => break,
            None => (is_bearer, rest) = (word.eq_ignore_ascii_case("bearer"), after),
        }
    }
    parameters
}

/// The value at the start of `text`, quoted or not, and what follows it.
fn split_value(text: &str) -> (String, &str) {
    let Some(quoted) = text.strip_prefix('"') else {
        let (value, rest) = text.split_at(text.find(SEPARATORS).unwrap_or(text.len()));
        return (value.into(), rest);
    };
    let (mut value, mut chars) = (String::new(), quoted.chars());
    while let Some(c) = chars.next().filter(|c| *c != '"') {
        value.extend(if c == '\\' { chars.next() } else { Some(c) });
    }
    (value, chars.as_str())
}

/// Each scope once, in order of first mention.
pub(crate) fn union<'a>(lists: impl IntoIterator<Item = &'a [String]>) -> Vec<String> {
    let mut seen = foldhash::HashSet::default();
    let scopes = lists.into_iter().flatten().flat_map(|scopes| scopes.split_whitespace());
    scopes.filter(|scope| seen.insert(*scope)).map(String::from).collect()
}

#[test]
fn the_first_bearer_challenge_counts() {
    for (header, metadata_url, scopes, lacks_scope) in [
        ("", None, "", false),
        ("Bearer", None, "", false),
        (r#"bearer Resource_Metadata="a\"b,c", SCOPE = "x  y x""#, Some("a\"b,c"), "x y", false),
        (r#"Bearer error=insufficient_scope scope="x""#, None, "x", true),
        ("Bearer resource_metadata=https://a.invalid/m?k=v,scope=x", Some("https://a.invalid/m?k=v"), "x", false),
        (r#"Negotiate YQ==, Bearer error_description="expiré", scope="x""#, None, "x", false),
        (r#"Basic realm="Bearer scope=no", Bearer scope=x, DPoP error="insufficient_scope""#, None, "x", false),
        (r#"DPoP scope="no", resource_metadata="no""#, None, "", false),
        (r#"Bearer scope="x\"#, None, "x", false),
    ] {
        let found = Challenge::parse(header);
        let found = (found.metadata_url.as_deref(), &*found.scopes.join(" "), found.lacks_scope);
        assert_eq!(found, (metadata_url, scopes, lacks_scope), "{header}");
    }
}
