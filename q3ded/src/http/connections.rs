//! Listening, and deciding which connections are served.

use std::collections::HashMap;
use std::future::poll_fn;
use std::io::{self, ErrorKind, Write};
use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::Poll;
use std::time::Duration;

use axum::Router;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service as _, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use q3_admin_web::Tls;
use q3_server::address::subscriber;
use socket2::{Domain, Socket, Type};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{Id, JoinSet};
use tokio::time::timeout;
use tracing::debug;

use super::stall::Impatient;

/// Bounds a request's head, and what is buffered of an answer.
const BUFFER_BYTES: usize = 16 * 1024;
/// Connections that the system holds until they are accepted.
const BACKLOG: i32 = 128;
/// The pause after `accept` fails. Without it, a lack of descriptors would make a busy loop.
pub const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);
const BUSY: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\n\
    retry-after: 5\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";

/// How many connections a port takes, and how long it waits for one.
#[derive(Clone, Copy)]
pub struct Limits {
    pub connections: usize,
    pub connections_per_source: usize,
    pub idle: Duration,
}

/// What is served on a port.
pub struct Service<'a> {
    /// Each request has its peer's `SocketAddr` as an extension.
    pub router: Router,
    pub tls: Option<Tls>,
    /// Gives the limits that hold now.
    pub limits: &'a (dyn Fn() -> Limits + Sync),
    /// Counts the connections over a limit.
    pub refused: &'a AtomicU64,
}

/// Opens a listener at each address, or says why it cannot.
pub fn listen_on(addresses: &[SocketAddr]) -> Result<Vec<TcpListener>, String> {
    addresses.iter().map(|&it| listen(it).map_err(|cause| failure(it, &cause))).collect()
}

/// Serves until it is dropped, which ends its connections too.
pub async fn serve(listeners: Vec<TcpListener>, mut service: Service<'_>) {
    let mut connections = Connections::default();
    loop {
        tokio::select! {
            biased;
            Some(ended) = connections.tasks.join_next_with_id() => {
                connections.sources.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
            }
            accepted = accept(&listeners) => match accepted {
                Ok((stream, from)) => connections.take(stream, from, &mut service),
                Err(cause) => {
                    debug!("cannot accept an HTTP connection: {cause}");
                    tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
                }
            },
        }
    }
}

/// The error that listening at `address` would give, unless it is that the port is in use now.
pub fn problem(address: SocketAddr) -> Option<String> {
    let cause = std::net::TcpListener::bind(address).err()?;
    let is_denied = cfg!(unix) && cause.kind() == ErrorKind::PermissionDenied;
    is_denied.then(|| failure(address, &cause))
}

fn failure(address: SocketAddr, cause: &io::Error) -> String {
    format!("cannot listen on TCP {address}: {}", explain(cause))
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(true)?;
    }
    // On Unix it lets a restarted server have its port back. On Windows it would share the port.
    socket.set_reuse_address(cfg!(unix))?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    TcpListener::from_std(socket.into())
}

fn explain(cause: &io::Error) -> String {
    match cause.kind() {
        ErrorKind::AddrInUse => "the port is in use".into(),
        ErrorKind::PermissionDenied if cfg!(windows) => "the port is in use or reserved".into(),
        ErrorKind::PermissionDenied => format!("{cause}; ports below 1024 need privileges"),
        _ => cause.to_string(),
    }
}

/// The next connection to any of the listeners.
pub async fn accept(listeners: &[TcpListener]) -> io::Result<(TcpStream, SocketAddr)> {
    poll_fn(|context| {
        let mut polls = listeners.iter().map(|listener| listener.poll_accept(context));
        polls.find(Poll::is_ready).unwrap_or(Poll::Pending)
    })
    .await
}

/// The open connections, and where each comes from.
#[derive(Default)]
struct Connections {
    tasks: JoinSet<()>,
    sources: HashMap<Id, IpAddr>,
}

impl Connections {
    fn take(&mut self, stream: TcpStream, from: SocketAddr, service: &mut Service<'_>) {
        let (limits, source) = ((service.limits)(), subscriber(from.ip()));
        let from_source = self.sources.values().filter(|&&other| other == source).count();
        if self.sources.len() < limits.connections && from_source < limits.connections_per_source {
            let _ = stream.set_nodelay(true);
            let (stream, router) = (Impatient::new(stream, limits.idle), service.router.clone());
            let task = match service.tls.as_mut().map(Tls::acceptor) {
                None => self.tasks.spawn(converse(stream, from, router, limits)),
                Some(acceptor) => self.tasks.spawn(async move {
                    if let Ok(Ok(stream)) = timeout(limits.idle, acceptor.accept(stream)).await {
                        converse(stream, from, router, limits).await;
                    }
                }),
            };
            self.sources.insert(task.id(), source);
        } else {
            service.refused.fetch_add(1, Ordering::Relaxed);
            // One write that does not wait. If it fails, the peer only sees the connection close.
            let _ = stream.into_std().and_then(|mut stream| stream.write(BUSY));
        }
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    from: SocketAddr,
    router: Router,
    limits: Limits,
) {
    let mut http = http1::Builder::new();
    // This timeout also closes a connection that is idle between two requests.
    http.timer(TokioTimer::new()).header_read_timeout(limits.idle).max_buf_size(BUFFER_BYTES);
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: Request<Incoming>| {
        request.extensions_mut().insert(from);
        router.call(request)
    });
    if let Err(cause) = http.serve_connection(TokioIo::new(stream), service).await {
        debug!("an HTTP connection ended: {cause}");
    }
}
