//! Who the client is: a secret or a key, and the issuer that they belong to.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use mcpdual_fixtures::{CLIENT_ID, CLIENT_SECRET, FIXED_TOKEN};
use ring::rand::SystemRandom;
use ring::signature::{self, EcdsaKeyPair, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use serde_json::json;

use super::*;
use crate::support::echo;

fn machine() -> Auth {
    Auth::client_credentials(CLIENT_ID).client_secret(CLIENT_SECRET)
}

#[test]
fn client_credentials_need_no_person_and_send_the_secret_as_the_issuer_wants() {
    for (method, is_posted) in [("client_secret_basic", false), ("client_secret_post", true)] {
        let server = editing(ISSUER_METADATA, move |it| it["token_endpoint_auth_methods_supported"] = json!([method]));
        let client = client(&server, machine());
        assert_works(&client);
        server.auth().expire_tokens();
        assert_works(&client);
        let sent = requests_to(&server, TOKEN);
        assert_eq!(sent.iter().map(|it| it.body.contains(CLIENT_SECRET)).collect::<Vec<_>>(), [is_posted; 2]);
    }
}

#[test]
fn a_mistyped_secret_does_not_cost_the_stored_login() {
    let (server, logins) = (protected(), Logins::new());
    let with_secret = |secret| logins.auth().client_id(CLIENT_ID).client_secret(secret);
    logged_in(&server, with_secret(CLIENT_SECRET));
    server.auth().expire_tokens();
    assert_fails(echo(&client(&server, with_secret("mistyped")), "hi"), ErrorKind::Auth, "invalid_client");
    assert_works(&client(&server, with_secret(CLIENT_SECRET)));
    assert_eq!(server.auth().counts().registrations, 0);
}

/// Writes a new key, and returns the name of its algorithm with its public half.
fn write_key(path: &Path, is_ecdsa: bool) -> (&'static str, UnparsedPublicKey<Vec<u8>>) {
    let (random, curve) = (SystemRandom::new(), &signature::ECDSA_P256_SHA256_FIXED_SIGNING);
    let der =
        if is_ecdsa { EcdsaKeyPair::generate_pkcs8(curve, &random) } else { Ed25519KeyPair::generate_pkcs8(&random) };
    let (der, label) = (der.unwrap(), "PRIVATE KEY-----");
    std::fs::write(path, format!("-----BEGIN {label}\n{}\n-----END {label}\n", BASE64_STANDARD.encode(&der))).unwrap();
    if is_ecdsa {
        let public = EcdsaKeyPair::from_pkcs8(curve, der.as_ref(), &random).unwrap().public_key().as_ref().into();
        return ("ES256", UnparsedPublicKey::new(&signature::ECDSA_P256_SHA256_FIXED, public));
    }
    let public = Ed25519KeyPair::from_pkcs8(der.as_ref()).unwrap().public_key().as_ref().into();
    ("EdDSA", UnparsedPublicKey::new(&signature::ED25519, public))
}

#[test]
fn the_key_in_the_options_signs_a_jwt_for_the_issuer() {
    let server = editing(TOKEN, |tokens| *tokens = json!({"access_token": FIXED_TOKEN}));
    let logins = Logins::new();
    // The second key replaces the one that the stored login was made with.
    for is_ecdsa in [true, false] {
        let path = logins.folder.path().join(format!("{is_ecdsa}.pem"));
        let (algorithm, key) = write_key(&path, is_ecdsa);
        assert_works(&client(&server, Auth::client_credentials("robot").private_key_file(path).file(&logins.path)));

        let form = requests_to(&server, TOKEN).pop().unwrap().body;
        let jwt = parameter(&format!("form:?{form}"), "client_assertion");
        let parts: Vec<_> = jwt.split('.').map(|part| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap()).collect();
        let [header, claims] = [0, 1].map(|part| serde_json::from_slice::<Value>(&parts[part]).unwrap());
        assert_eq!(header["alg"], algorithm);
        assert_eq!(json!([claims["iss"], claims["sub"], claims["aud"]]), json!(["robot", "robot", server.origin()]));
        key.verify(jwt.rsplit_once('.').unwrap().0.as_bytes(), &parts[2]).unwrap();
        logins.edit(&server, |login| login["renewAt"] = json!(1));
    }
}

#[test]
fn a_secret_is_never_offered_to_another_issuer() {
    let (other, issuers) = (protected(), Arc::new(Mutex::new(None)));
    let listed = issuers.clone();
    let server = editing(RESOURCE_METADATA, move |it| {
        listed.lock().unwrap().iter().for_each(|issuer: &String| it["authorization_servers"] = json!([issuer]));
    });
    let bound = client(&server, machine());
    assert_works(&bound);
    *issuers.lock().unwrap() = Some(other.origin());
    assert_fails(bound.login().wait(), ErrorKind::Auth, "has moved from the authorization server");
    let pinned = client(&server, machine().issuer(server.origin()));
    assert_fails(pinned.list_tools().wait(), ErrorKind::Auth, "lists the authorization servers");
    assert!(other.wire().with_verb("POST").is_empty());
}

#[test]
fn a_metadata_document_is_used_only_where_the_issuer_takes_one() {
    const DOCUMENT: &str = "https://app.invalid/client.json";
    for is_taken in [true, false] {
        let server = editing(ISSUER_METADATA, move |it| it["client_id_metadata_document_supported"] = json!(is_taken));
        let page = client(&server, Auth::oauth().client_metadata_url(DOCUMENT)).begin_login().wait().unwrap().url;
        assert_eq!(parameter(&page, "client_id") == DOCUMENT, is_taken);
        assert_eq!(server.auth().counts().registrations, u64::from(!is_taken));
    }
}
