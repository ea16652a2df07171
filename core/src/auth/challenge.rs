//! What a server's `WWW-Authenticate` header asks for.

use http_auth::parser::ChallengeParser;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Challenge {
    pub metadata_url: Option<String>,
    pub scopes: Vec<String>,
    /// Whether the token is good, but not for this.
    pub lacks_scope: bool,
}

impl Challenge {
    /// Empty if there is no bearer challenge that can be read. Discovery then tries the well-known addresses.
    pub fn parse(header: &str) -> Self {
        let mut challenges = ChallengeParser::new(header).map_while(Result::ok);
        let Some(bearer) = challenges.find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer")) else {
            return Self::default();
        };
        let get = |wanted: &str| {
            bearer
                .params
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
                .map(|(_, value)| value.to_unescaped())
        };
        Self {
            metadata_url: get("resource_metadata"),
            scopes: union([&[get("scope").unwrap_or_default()][..]]),
            lacks_scope: get("error").is_some_and(|error| error == "insufficient_scope"),
        }
    }
}

/// Each scope once, in order of first mention.
pub(super) fn union<'a>(lists: impl IntoIterator<Item = &'a [String]>) -> Vec<String> {
    let mut seen = foldhash::HashSet::default();
    let scopes = lists.into_iter().flatten().flat_map(|scopes| scopes.split_whitespace());
    scopes.filter(|scope| seen.insert(*scope)).map(String::from).collect()
}
