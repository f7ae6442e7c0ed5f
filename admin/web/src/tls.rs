//! The admin port's certificate, which is read again when it is renewed.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tracing::warn;

/// A certificate and its key.
pub struct Tls {
    files: [PathBuf; 2],
    stamps: [Option<SystemTime>; 2],
    acceptor: TlsAcceptor,
}

/// The cryptography, for both ends of TLS.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds for every target with only a C compiler"
)]
pub fn provider() -> Arc<CryptoProvider> {
    ring::default_provider().into()
}

fn stamps(files: &[PathBuf; 2]) -> [Option<SystemTime>; 2] {
    files.each_ref().map(|path| fs::metadata(path).and_then(|it| it.modified()).ok())
}

fn text_of(path: &Path) -> Result<Vec<u8>, String> {
    let bytes =
        fs::read(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
    let text = q3_cvar::decode_text(&bytes).map(|text| text.to_vec());
    text.ok_or_else(|| format!("{} is not a PEM file", path.display()))
}

fn load([certificate, key]: &[PathBuf; 2]) -> Result<TlsAcceptor, String> {
    let chain =
        CertificateDer::pem_slice_iter(&text_of(certificate)?).collect::<Result<Vec<_>, _>>();
    let chain = (chain.ok().filter(|chain| !chain.is_empty()))
        .ok_or_else(|| format!("{} holds no certificate in PEM form", certificate.display()))?;
    let secret = PrivateKeyDer::from_pem_slice(&text_of(key)?).map_err(|_| {
        format!(
            "{} holds no unencrypted private key in PEM form; sv_adminKey names that file",
            key.display()
        )
    })?;
    let config = ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .and_then(|it| it.with_no_client_auth().with_single_cert(chain, secret));
    let explain = |cause| format!("{} and its key cannot be used: {cause}", certificate.display());
    Ok(Arc::new(config.map_err(explain)?).into())
}

impl Tls {
    /// Reads the certificate's file and the key's.
    pub fn load(files: [PathBuf; 2]) -> Result<Self, String> {
        Ok(Self { stamps: stamps(&files), acceptor: load(&files)?, files })
    }

    /// What to greet the next connection with.
    pub fn acceptor(&mut self) -> TlsAcceptor {
        let now = stamps(&self.files);
        if std::mem::replace(&mut self.stamps, now) != now {
            match load(&self.files) {
                Ok(renewed) => self.acceptor = renewed,
                Err(problem) => {
                    warn!("{problem}; the admin port keeps the certificate that it has")
                }
            }
        }
        self.acceptor.clone()
    }
}
