//! TLS settings: the platform's roots, optional extra ones, and an optional client certificate.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{AlertDescription, ClientConfig, RootCertStore};
use rustls_platform_verifier::Verifier;

use super::trust::AlsoSelfSigned;
use crate::api::Options;
use crate::error::{Error, Result};
use crate::secrets::printable;

pub(super) struct Tls {
    extra_roots: Vec<CertificateDer<'static>>,
    identity: Option<Arc<SingleCertAndKey>>,
    config: OnceLock<Arc<ClientConfig>>,
}

impl Tls {
    /// Reads the caller's files now, so that a mistake shows at once. The platform's roots wait for the first use.
    pub fn new(options: &Options) -> Result<Self> {
        let extra_roots = options.ca_file.as_deref().map(read_roots).transpose()?;
        let identity = match (&options.client_certificate, &options.client_key) {
            (None, None) => None,
            (None, Some(_)) => return Err(Error::config("client_key is set, but client_certificate is not")),
            (Some(certificate), key) => {
                let chain = read_pem("client_certificate", "certificate", certificate)?;
                let (option, path) =
                    key.as_ref().map_or(("client_certificate", certificate), |key| ("client_key", key));
                let key = read_pem::<PrivateKeyDer>(option, "unencrypted private key", path)?.remove(0);
                let pair = CertifiedKey::from_der(chain, key, &default_provider()).map_err(|cause| {
                    Error::config(format!("the client certificate and its key are not a pair: {cause}"))
                })?;
                Some(Arc::new(pair.into()))
            }
        };
        Ok(Self { extra_roots: extra_roots.unwrap_or_default(), identity, config: OnceLock::new() })
    }

    pub fn config(&self) -> std::result::Result<Arc<ClientConfig>, rustls::Error> {
        if let Some(config) = self.config.get() {
            return Ok(config.clone());
        }
        let builder = ClientConfig::builder_with_provider(Arc::new(default_provider()))
            .with_safe_default_protocol_versions()?
            .dangerous() // Only by name: this is how any verifier other than rustls's own is installed.
            .with_custom_certificate_verifier(self.verifier()?);
        let config = match &self.identity {
            Some(identity) => builder.with_client_cert_resolver(identity.clone()),
            None => builder.with_no_client_auth(),
        };
        Ok(self.config.get_or_init(|| Arc::new(config)).clone())
    }

    fn verifier(&self) -> std::result::Result<Arc<dyn ServerCertVerifier>, rustls::Error> {
        /// Reading the platform's roots takes milliseconds and much memory, so clients share them.
        static PLATFORM: OnceLock<Arc<Verifier>> = OnceLock::new();
        let provider = Arc::new(default_provider());
        if !self.extra_roots.is_empty() {
            let usual = Arc::new(Verifier::new_with_extra_roots(self.extra_roots.clone(), provider)?);
            return Ok(Arc::new(AlsoSelfSigned { usual, named: self.extra_roots.clone() }));
        }
        if let Some(verifier) = PLATFORM.get() {
            return Ok(verifier.clone());
        }
        let verifier = Arc::new(Verifier::new(provider)?);
        Ok(PLATFORM.get_or_init(|| verifier).clone())
    }
}

/// ring has no post-quantum key exchange, which is why rustls deprecates it. It builds in seconds with any C compiler,
/// and that matters to those who install from source.
#[allow(deprecated)]
fn default_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Whether an error is an alert that only ends a handshake, so that the server has read no request.
pub(super) fn refuses_our_certificate(error: &rustls::Error) -> bool {
    use AlertDescription::*;
    const ALERTS: [AlertDescription; 9] = [
        BadCertificate,
        CertificateExpired,
        CertificateRequired,
        CertificateRevoked,
        CertificateUnknown,
        DecryptError,
        HandshakeFailure,
        UnknownCA,
        UnsupportedCertificate,
    ];
    matches!(error, rustls::Error::AlertReceived(alert) if ALERTS.contains(alert))
}

/// Bundles often hold an odd certificate or two, which are left out.
fn read_roots(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let mut roots: Vec<CertificateDer> = read_pem("ca_file", "certificate", path)?;
    roots.retain(|root| RootCertStore::empty().add(root.clone()).is_ok());
    if roots.is_empty() {
        let name = path.to_string_lossy();
        return Err(Error::config(format!("ca_file {}: it holds no usable certificate", printable(&name))));
    }
    Ok(roots)
}

/// At least one item. No error quotes the file, which may hold a key.
pub(crate) fn read_pem<T: PemObject>(option: &str, item: &str, path: &Path) -> Result<Vec<T>> {
    let name = path.to_string_lossy();
    if name.contains("-----BEGIN") {
        return Err(Error::config(format!("{option} takes the path of a PEM file, not its contents")));
    }
    let failure = |problem: String| Error::config(format!("{option} {}: {problem}", printable(&name)));
    let text =
        std::fs::read_to_string(path).map_err(|cause| failure(format!("cannot read it as UTF-8 text: {cause}")))?;
    // Editors add a byte order mark, and pasting adds indentation.
    let lines: Vec<_> = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()).collect();
    match T::pem_slice_iter(lines.join("\n").as_bytes()).collect::<std::result::Result<Vec<_>, _>>() {
        Ok(items) if items.is_empty() => Err(failure(format!("it holds no {item} in PEM form"))),
        Ok(items) => Ok(items),
        Err(_) => Err(failure("its PEM is damaged".into())),
    }
}
