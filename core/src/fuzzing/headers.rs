use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderValue};

use crate::base::challenge::Challenge;
use crate::base::json::{JsonObject, Members};
use crate::memory::{Schemas, mirrored_headers};
use crate::transport::http::headers::{checked, encoded};

/// Any text survives as a header's value and as a challenge's parameter. A tool with its `arguments` beside its
/// `inputSchema` gives only `Mcp-Param` headers.
pub fn headers(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    assert_eq!(decoded(&encoded(&text)), text);
    if let Some((name, value)) = text.split_once(':') {
        let accepted = checked(&[(name.into(), value.into())]).unwrap_or_default();
        assert!(accepted.values().flat_map(HeaderValue::as_bytes).all(|byte| !b"\r\n\0".contains(byte)));
    }

    assert!(Challenge::parse(&text).scopes.iter().all(|scope| !scope.is_empty() && !scope.contains(' ')));
    let quoted = text.replace('\\', r"\\").replace('"', "\\\"");
    let challenge = Challenge::parse(&format!("Basic realm=\"{quoted}\", Bearer resource_metadata=\"{quoted}\""));
    assert_eq!(challenge, Challenge { metadata_url: Some(text.to_string()), ..Challenge::default() });

    let (Ok(tool), schemas) = (JsonObject::from_text(text, ""), Schemas::default()) else { return };
    let verdict = schemas.learn("tool", &Members::of(tool.as_str()), false);
    let Some(mirrors) = schemas.get("tool").and_then(|known| known.mirrors) else { return };
    assert_eq!(verdict, Ok(()));
    for (name, value) in &mirrored_headers(&mirrors, tool.get("arguments").unwrap_or("{}"), &HeaderMap::new()) {
        assert!(name.as_str().starts_with("mcp-param-"));
        assert_eq!(&encoded(&decoded(value)), value);
    }
}

/// As a server reads it.
fn decoded(value: &HeaderValue) -> String {
    let text = value.to_str().unwrap().trim();
    match text.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(inside) => String::from_utf8(BASE64_STANDARD.decode(inside).unwrap()).unwrap(),
        None => text.into(),
    }
}
