//! Finds a server's authorization server and its endpoints, starting from the challenge in a 401.

use url::Url;

use super::failure;
use super::web::{Document, Web};
use crate::base::challenge::Challenge;
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::base::target::shown;

const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
const OAUTH_METADATA: &str = "/.well-known/oauth-authorization-server";
const OPENID_METADATA: &str = "/.well-known/openid-configuration";

pub(super) struct Discovered {
    /// The server's resource identifier, spelled as the server advertises it.
    pub resource: String,
    /// The scopes that the resource's metadata lists.
    pub scopes: Vec<String>,
    pub issuer: String,
    /// The authorization server's metadata.
    pub metadata: Document,
    /// Whether nothing was published, so that the endpoints are the defaults of 2025-03-26.
    pub is_assumed: bool,
}

/// `pinned` is the only issuer that the caller accepts, and `known` the one that an earlier login came from.
pub(super) async fn discover(
    web: Web<'_>,
    challenge: &Challenge,
    pinned: Option<&str>,
    known: Option<&str>,
) -> Result<Discovered> {
    let (server, label) = (&web.server.url, web.label());
    let origin = server.origin().ascii_serialization();
    let addresses = match &challenge.metadata_url {
        Some(address) => vec![address.clone()],
        None => resource_metadata_addresses(server),
    };
    let published = first_document(web, addresses, "resource").await?;
    if let (None, Some(address)) = (&published, &challenge.metadata_url) {
        let address = web.quote(&shown(&web.url(address, "metadata address")?));
        return Err(failure(format!("{label} names {address} as its resource metadata, but there is none there")));
    }

    let resource = published.as_ref().and_then(|document| document.text("resource"));
    if let Some(resource) = resource.as_ref().filter(|resource| !covers(resource, server)) {
        let text = format!("the metadata of {label} is for another resource, {}", web.quote(resource));
        return Err(failure(text).adding("If you trust that address, use it as the URL"));
    }
    // A server of 2025-03-26 publishes no resource metadata, and is its own authorization server.
    let listed = published
        .as_ref()
        .map_or_else(|| vec![pinned.unwrap_or(&origin).to_owned()], |document| document.texts("authorization_servers"));
    let find = |wanted: &str| listed.iter().find(|issuer| is_same_issuer(issuer, wanted));
    let issuer = match pinned {
        Some(pinned) => find(pinned),
        None => known.and_then(find).or(listed.first()),
    };
    let issuer = issuer.ok_or_else(|| {
        let wanted = pinned.map_or("any".into(), |pinned| web.quote(pinned));
        failure(format!(
            "{label} lists the authorization servers [{}], and not {wanted}",
            web.quote(&listed.join(", "))
        ))
    })?;

    let issuer_url = web.url(issuer, "authorization server")?;
    let found = first_document(web, issuer_metadata_addresses(&issuer_url), "token_endpoint").await?;
    let is_assumed = found.is_none() && published.is_none() && pinned.is_none();
    let metadata = found.or_else(|| is_assumed.then(|| assumed_metadata(issuer_url))).ok_or_else(|| {
        failure(format!("the authorization server of {label}, {}, publishes no metadata", web.quote(issuer)))
    })?;
    let stated = metadata.text("issuer").unwrap_or_default();
    // If the server named no issuer, we only guessed its origin. The document may then name an issuer at a path below
    // that.
    let is_own =
        published.is_none() && pinned.is_none() && Url::parse(&stated).is_ok_and(|url| url.origin() == server.origin());
    if !is_own && !is_same_issuer(&stated, issuer) {
        let (asked, stated) = (web.quote(issuer), web.quote(&stated));
        return Err(failure(format!(
            "the metadata of the authorization server {asked} names another issuer, \"{stated}\""
        )));
    }
    Ok(Discovered {
        resource: resource.unwrap_or_else(|| if server.path() == "/" { origin } else { shown(server) }),
        scopes: published.map(|document| document.texts("scopes_supported")).unwrap_or_default(),
        issuer: stated,
        metadata,
        is_assumed,
    })
}

/// The first document that has `key`. If none has and an address failed temporarily, that is an error, since it may
/// have had one.
async fn first_document(web: Web<'_>, addresses: Vec<String>, key: &str) -> Result<Option<Document>> {
    let mut fault = None;
    for address in addresses {
        let document = web.get(web.url(&address, "metadata address")?).await?;
        if document.is_success() && document.text(key).is_some() {
            return Ok(Some(document));
        }
        if document.is_passing_fault() {
            fault = Some(web.refused("a request for metadata", &document));
        }
    }
    fault.map_or(Ok(None), Err)
}

fn resource_metadata_addresses(server: &Url) -> Vec<String> {
    let root = format!("{}{RESOURCE_METADATA}", server.origin().ascii_serialization());
    let mut addresses = vec![format!("{root}{}", server.path().trim_end_matches('/')), root];
    addresses.dedup();
    addresses
}

fn issuer_metadata_addresses(issuer: &Url) -> Vec<String> {
    let (origin, path) = (issuer.origin().ascii_serialization(), issuer.path().trim_end_matches('/'));
    let mut addresses = vec![
        format!("{origin}{OAUTH_METADATA}{path}"),
        format!("{origin}{OPENID_METADATA}{path}"),
        format!("{origin}{path}{OPENID_METADATA}"),
    ];
    addresses.dedup();
    addresses
}

fn assumed_metadata(url: Url) -> Document {
    let origin = url.origin().ascii_serialization();
    let json = JsonObject::new()
        .with("authorization_endpoint", format!("{origin}/authorize"))
        .with("token_endpoint", format!("{origin}/token"))
        .with("registration_endpoint", format!("{origin}/register"))
        .with("code_challenge_methods_supported", ["S256"])
        .with("issuer", origin);
    Document { url, status: 200, json }
}

/// Whether a token for `resource` is one for `server`: the same origin, and its path or one above it.
fn covers(resource: &str, server: &Url) -> bool {
    Url::parse(resource).is_ok_and(|resource| {
        let below = server.path().strip_prefix(resource.path().trim_end_matches('/'));
        resource.origin() == server.origin() && below.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    })
}

/// Servers write an issuer with and without a final slash. Both have the same metadata address.
pub(super) fn is_same_issuer(one: &str, other: &str) -> bool {
    one.strip_suffix('/').unwrap_or(one) == other.strip_suffix('/').unwrap_or(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_covers_its_own_path_and_those_below() {
        let server = "https://a.invalid/team/mcp?key=1".parse().unwrap();
        for resource in ["https://a.invalid", "https://A.invalid:443/team/", "https://a.invalid/team/mcp/"] {
            assert!(covers(resource, &server), "{resource}");
        }
        for resource in
            ["", "http://a.invalid", "https://a.invalid:1", "https://a.invalid/te", "https://a.invalid/team/mcp/b"]
        {
            assert!(!covers(resource, &server), "{resource}");
        }
    }

    #[test]
    fn metadata_is_looked_for_in_the_specified_order() {
        let paths = |addresses: Vec<String>| addresses.join(" ").replace("https://a.invalid", "");
        let [root, below] = ["https://a.invalid", "https://a.invalid/t/"].map(|url| url.parse().unwrap());
        assert_eq!(paths(resource_metadata_addresses(&below)), format!("{RESOURCE_METADATA}/t {RESOURCE_METADATA}"));
        assert_eq!(paths(issuer_metadata_addresses(&root)), format!("{OAUTH_METADATA} {OPENID_METADATA}"));
        let expected = format!("{OAUTH_METADATA}/t {OPENID_METADATA}/t /t{OPENID_METADATA}");
        assert_eq!(paths(issuer_metadata_addresses(&below)), expected);
    }
}
