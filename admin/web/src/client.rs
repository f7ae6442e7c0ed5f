//! Sending one JSON request to another server.

use std::error::Error;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CONTENT_TYPE, HOST, RETRY_AFTER, USER_AGENT};
use axum::http::{Method, Request, StatusCode, Uri};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

const PATIENCE: Duration = Duration::from_secs(10);

type Outcome = Result<Answer, Box<dyn Error + Send + Sync>>;

/// Trusts the system's certificates, or those that `SSL_CERT_FILE` names.
static CONNECTOR: LazyLock<TlsConnector> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let builder = ClientConfig::builder_with_provider(crate::tls::provider());
    let builder = builder.with_safe_default_protocol_versions().expect("ring has those versions");
    Arc::new(builder.with_root_certificates(roots).with_no_client_auth()).into()
});

/// What matters of a response.
pub struct Answer {
    pub status: StatusCode,
    pub retry_after: Option<Duration>,
}

/// Sends `json` to `url`, and follows no redirect. An error never holds the URL's path.
pub async fn send(method: Method, url: &Uri, json: String) -> Outcome {
    let exchange = async {
        let (host, is_secure) = (url.host().unwrap_or_default(), url.scheme_str() == Some("https"));
        let request = Request::builder()
            .method(method)
            .uri(url.path_and_query().map_or("/", |it| it.as_str()))
            .header(HOST, url.authority().map_or(host, |it| it.as_str()))
            .header(CONTENT_TYPE, "application/json")
            .header(USER_AGENT, concat!("q3ded/", env!("CARGO_PKG_VERSION")))
            .body(Body::from(json))?;
        let (host, port) = (
            host.trim_matches(['[', ']']),
            url.port_u16().unwrap_or(if is_secure { 443 } else { 80 }),
        );
        let stream = TcpStream::connect((host, port)).await?;
        match is_secure {
            true => {
                converse(
                    CONNECTOR.connect(ServerName::try_from(host.to_owned())?, stream).await?,
                    request,
                )
                .await
            }
            false => converse(stream, request).await,
        }
    };
    tokio::time::timeout(PATIENCE, exchange)
        .await
        .map_err(|_| format!("no answer within {PATIENCE:?}"))?
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, request: Request<Body>) -> Outcome {
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    // The connection must be driven for the answer to come, and may end in the same breath.
    let drive = async {
        let _ = connection.await;
        std::future::pending().await
    };
    let response = tokio::select! {
        response = sender.send_request(request) => response?,
        never = drive => never,
    };
    let seconds = response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
    Ok(Answer {
        status: response.status(),
        retry_after: seconds.and_then(|it| Duration::try_from_secs_f64(it).ok()),
    })
}
