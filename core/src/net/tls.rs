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
use crate::base::error::{Error, Result};
use crate::base::locks::Mutex;
use crate::base::names::{CA_CERTIFICATES, CA_FILE, CLIENT_CERTIFICATE, CLIENT_KEY};
use crate::base::options::Options;
use crate::base::process::PerProcess;
use crate::base::secrets::printable;
use crate::runtime::Job;

pub(super) struct Tls {
    extra_roots: Vec<CertificateDer<'static>>,
    identity: Option<Arc<CertifiedKey>>,
    configs: OnceLock<Configs>,
}

/// By [`Alpn`]. They share one store of sessions to resume, and send no early data.
type Configs = [Arc<ClientConfig>; 2];

/// Which versions of HTTP to offer.
#[derive(Clone, Copy)]
pub(super) enum Alpn {
    Http1,
    Either,
}

/// A key has been checked against its certificate, so equal certificates are one identity.
impl PartialEq for Tls {
    fn eq(&self, other: &Self) -> bool {
        let chains = [self, other].map(|tls| tls.identity.as_ref().map(|identity| &identity.cert));
        self.extra_roots == other.extra_roots && chains[0] == chains[1]
    }
}

impl Tls {
    /// Reads the caller's files now, so that a mistake shows at once. The platform's roots wait for the first use.
    pub fn new(options: &Options) -> Result<Self> {
        let mut extra_roots = Vec::new();
        if let Some(path) = &options.ca_file {
            let source = format!("{CA_FILE} {}", printable(&path.to_string_lossy()));
            extra_roots.extend(usable_roots(&source, read_pem(CA_FILE, "certificate", path)?)?);
        }
        if let Some(text) = &options.ca_certificates {
            extra_roots.extend(usable_roots(CA_CERTIFICATES, parse_pem(CA_CERTIFICATES, "certificate", text)?)?);
        }
        let identity = match (&options.client_certificate, &options.client_key) {
            (None, None) => None,
            (None, Some(_)) => {
                return Err(Error::config(format!("{CLIENT_KEY} is set, but {CLIENT_CERTIFICATE} is not")));
            }
            (Some(certificate), key) => {
                let chain = read_pem(CLIENT_CERTIFICATE, "certificate", certificate)?;
                let (option, path) = key.as_ref().map_or((CLIENT_CERTIFICATE, certificate), |key| (CLIENT_KEY, key));
                let key = read_pem::<PrivateKeyDer>(option, "unencrypted private key", path)?.remove(0);
                let pair = CertifiedKey::from_der(chain, key, &default_provider()).map_err(|cause| {
                    Error::config(format!("the client certificate and its key are not a pair: {cause}"))
                })?;
                Some(Arc::new(pair))
            }
        };
        Ok(Self { extra_roots, identity, configs: OnceLock::new() })
    }

    /// The outer error is the job's.
    pub async fn config(&self, job: &Job, alpn: Alpn) -> Result<std::result::Result<Arc<ClientConfig>, rustls::Error>> {
        if let Some(configs) = self.configs.get() {
            return Ok(Ok(configs[alpn as usize].clone()));
        }
        let (extra_roots, identity) = (self.extra_roots.clone(), self.identity.clone());
        let built = job.offload(move || build_configs(extra_roots, identity)).await?;
        Ok(built.map(|built| self.configs.get_or_init(|| built)[alpn as usize].clone()))
    }
}

/// Reads the platform's roots from its files.
fn build_configs(
    extra_roots: Vec<CertificateDer<'static>>,
    identity: Option<Arc<CertifiedKey>>,
) -> std::result::Result<Configs, rustls::Error> {
    let builder = ClientConfig::builder_with_provider(Arc::new(default_provider()))
        .with_safe_default_protocol_versions()?
        .dangerous() // Only by name: this is how any verifier other than rustls's own is installed.
        .with_custom_certificate_verifier(verifier(extra_roots)?);
    let http1 = match identity {
        Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
        None => builder.with_no_client_auth(),
    };
    let mut either = http1.clone();
    either.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok([http1, either].map(Arc::new))
}

fn verifier(
    extra_roots: Vec<CertificateDer<'static>>,
) -> std::result::Result<Arc<dyn ServerCertVerifier>, rustls::Error> {
    type Built = (Vec<CertificateDer<'static>>, Arc<dyn ServerCertVerifier>);
    /// The latest with extra roots, and the one without. Reading the platform's takes milliseconds and much memory.
    static LATEST: PerProcess<Mutex<[Option<Built>; 2]>> = PerProcess::new();
    let mut latest = LATEST.get().lock();
    let slot = &mut latest[usize::from(extra_roots.is_empty())];
    if let Some((_, verifier)) = slot.as_ref().filter(|(roots, _)| *roots == extra_roots) {
        return Ok(verifier.clone());
    }
    let provider = Arc::new(default_provider());
    let verifier: Arc<dyn ServerCertVerifier> = if extra_roots.is_empty() {
        Arc::new(Verifier::new(provider)?)
    } else {
        let usual = Arc::new(Verifier::new_with_extra_roots(extra_roots.clone(), provider)?);
        Arc::new(AlsoSelfSigned { usual, named: extra_roots.clone() })
    };
    Ok(slot.insert((extra_roots, verifier)).1.clone())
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
fn usable_roots(source: &str, mut roots: Vec<CertificateDer<'static>>) -> Result<Vec<CertificateDer<'static>>> {
    roots.retain(|root| RootCertStore::empty().add(root.clone()).is_ok());
    if roots.is_empty() {
        return Err(Error::config(format!("{source}: it holds no usable certificate")));
    }
    Ok(roots)
}

/// At least one item. No error quotes the file, which may hold a key.
pub(crate) fn read_pem<T: PemObject>(option: &str, item: &str, path: &Path) -> Result<Vec<T>> {
    let name = path.to_string_lossy();
    if name.contains("-----BEGIN") {
        return Err(Error::config(format!("{option} takes the path of a PEM file, not its contents")));
    }
    let source = format!("{option} {}", printable(&name));
    let text = std::fs::read_to_string(path)
        .map_err(|cause| Error::config(format!("{source}: cannot read it as UTF-8 text: {cause}")))?;
    parse_pem(&source, item, &text)
}

/// At least one item. An error starts with `source`, and never quotes the text.
fn parse_pem<T: PemObject>(source: &str, item: &str, text: &str) -> Result<Vec<T>> {
    let failure = |problem: String| Error::config(format!("{source}: {problem}"));
    // Editors add a byte order mark, and pasting adds indentation.
    let lines: Vec<_> = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()).collect();
    match T::pem_slice_iter(lines.join("\n").as_bytes()).collect::<std::result::Result<Vec<_>, _>>() {
        Ok(items) if items.is_empty() => Err(failure(format!("it holds no {item} in PEM form"))),
        Ok(items) => Ok(items),
        Err(_) => Err(failure("its PEM is damaged".into())),
    }
}
