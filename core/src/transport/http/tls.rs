//! TLS settings: the platform's roots, optional extra ones, and an optional client certificate.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustls::ClientConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls_platform_verifier::Verifier;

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
        let extra_roots =
            options.ca_file.as_deref().map(|path| read_pem("ca_file", "certificate", path)).transpose()?;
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

    fn verifier(&self) -> std::result::Result<Arc<Verifier>, rustls::Error> {
        /// Reading the platform's roots takes milliseconds and much memory, so clients share them.
        static PLATFORM: OnceLock<Arc<Verifier>> = OnceLock::new();
        let provider = Arc::new(default_provider());
        if !self.extra_roots.is_empty() {
            return Verifier::new_with_extra_roots(self.extra_roots.clone(), provider).map(Arc::new);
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
