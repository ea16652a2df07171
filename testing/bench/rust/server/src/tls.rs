//! A throwaway authority, and its certificate for 127.0.0.1.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::TlsAcceptor;

use crate::Result;

/// Offers only `protocol`. Writes the authority's certificate to `ca_file`, for clients to trust, and no key.
pub fn acceptor(ca_file: &Path, protocol: &[u8]) -> Result<TlsAcceptor> {
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "Benchmark authority");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
    fs::write(ca_file, authority.pem())?;

    let mut leaf = CertificateParams::new(["127.0.0.1".to_owned()])?;
    leaf.use_authority_key_identifier_extension = true;
    let key = KeyPair::generate()?;
    let chain = vec![leaf.signed_by(&key, &authority)?.der().clone()];
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    #[allow(deprecated, reason = "ring builds quickly, and nothing here is secret")]
    let mut config = ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key.into())?;
    config.alpn_protocols = vec![protocol.to_vec()];
    Ok(Arc::new(config).into())
}
