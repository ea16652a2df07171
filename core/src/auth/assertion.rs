//! The JWT with which a client proves that it holds its key (RFC 7523).

use std::path::Path;
use std::time::SystemTime;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::rand::SystemRandom;
use ring::signature::{self, EcdsaKeyPair, Ed25519KeyPair, RsaKeyPair};
use rustls::pki_types::PrivateKeyDer;

use super::consent::random_text;
use super::login::seconds_since_1970;
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::base::names::PRIVATE_KEY_FILE;
use crate::net::read_pem;

const LIFE_SECONDS: u64 = 300;

pub(super) enum Key {
    Rsa(RsaKeyPair),
    Ecdsa(&'static str, EcdsaKeyPair),
    Ed25519(Ed25519KeyPair),
}

impl Key {
    pub fn read(path: &Path) -> Result<Self> {
        let key = read_pem::<PrivateKeyDer>(PRIVATE_KEY_FILE, "unencrypted private key", path)?.remove(0);
        let der = key.secret_der();
        let ecdsa = |name, curve| {
            EcdsaKeyPair::from_pkcs8(curve, der, &SystemRandom::new()).map(|pair| Self::Ecdsa(name, pair))
        };
        (RsaKeyPair::from_pkcs8(der).or_else(|_| RsaKeyPair::from_der(der)).map(Self::Rsa))
            .or_else(|_| ecdsa("ES256", &signature::ECDSA_P256_SHA256_FIXED_SIGNING))
            .or_else(|_| ecdsa("ES384", &signature::ECDSA_P384_SHA384_FIXED_SIGNING))
            .or_else(|_| Ed25519KeyPair::from_pkcs8_maybe_unchecked(der).map(Self::Ed25519))
            .map_err(|_| {
                Error::config(format!(
                    "{PRIVATE_KEY_FILE} must hold an RSA key of 2048 bits or more, or a P-256, P-384 or Ed25519 key in \
                     PKCS #8 form, which `openssl pkcs8 -topk8 -nocrypt` writes"
                ))
            })
    }

    pub fn assertion(&self, client_id: &str, issuer: &str) -> Result<String> {
        let algorithm = match self {
            Self::Rsa(_) => "RS256",
            Self::Ecdsa(name, _) => name,
            Self::Ed25519(_) => "EdDSA",
        };
        let now = seconds_since_1970(SystemTime::now());
        let header = JsonObject::new().with("alg", algorithm).with("typ", "JWT");
        let claims = JsonObject::new().with("iss", client_id).with("sub", client_id).with("aud", issuer);
        let claims = claims.with("iat", now).with("exp", now + LIFE_SECONDS).with("jti", random_text()?);
        let message = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.as_str())).join(".");
        let signature = self
            .sign(message.as_bytes())
            .map_err(|_| Error::config(format!("the key in {PRIVATE_KEY_FILE} cannot sign")))?;
        Ok(format!("{message}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }

    fn sign(&self, message: &[u8]) -> std::result::Result<Vec<u8>, ring::error::Unspecified> {
        match self {
            Self::Rsa(pair) => {
                let mut signature = vec![0; pair.public().modulus_len()];
                pair.sign(&signature::RSA_PKCS1_SHA256, &SystemRandom::new(), message, &mut signature)?;
                Ok(signature)
            }
            Self::Ecdsa(_, pair) => Ok(pair.sign(&SystemRandom::new(), message)?.as_ref().into()),
            Self::Ed25519(pair) => Ok(pair.sign(message).as_ref().into()),
        }
    }
}
