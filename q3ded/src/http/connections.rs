//! Listening, and deciding which connections are served.

use std::collections::HashMap;
use std::future::poll_fn;
use std::io::{self, ErrorKind, Write};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::Poll;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use socket2::{Domain, Socket, Type};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{Id, JoinSet};
use tracing::{debug, error, info};

use super::stall::Impatient;
use super::{Limits, Site, routes};

/// Bounds a request's head, and what is buffered of an answer.
const BUFFER_BYTES: usize = 16 * 1024;
/// Connections that the system holds until they are accepted.
const BACKLOG: i32 = 128;
/// Accepting fails when descriptors have run out, and would fail again at once.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);
const BUSY: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\n\
    retry-after: 5\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";

/// Serves `site` until the task is aborted, which ends its connections too.
pub async fn serve(addresses: Vec<SocketAddr>, site: Arc<Site>) {
    let listeners = addresses.iter().map(|&it| listen(it).map_err(|cause| (it, cause)));
    let listeners = match listeners.collect::<Result<Vec<_>, _>>() {
        Ok(listeners) => listeners,
        Err((address, cause)) => {
            let advice = "the game goes on without HTTP; choose another sv_httpPort";
            return error!("cannot listen on TCP {address}: {}; {advice}", explain(&cause));
        }
    };
    addresses.iter().for_each(|address| info!("Serving HTTP on {address}"));
    site.is_listening.store(true, Ordering::Relaxed);

    let (router, mut connections) = (routes::router(Arc::clone(&site)), Connections::default());
    loop {
        tokio::select! {
            biased;
            Some(ended) = connections.tasks.join_next_with_id() => {
                connections.sources.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
            }
            accepted = accept(&listeners) => match accepted {
                Ok((stream, from)) => connections.take(stream, from.ip(), &site, &router),
                Err(cause) => {
                    debug!("cannot accept an HTTP connection: {cause}");
                    tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
                }
            },
        }
    }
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

async fn accept(listeners: &[TcpListener]) -> io::Result<(TcpStream, SocketAddr)> {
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
    fn take(&mut self, stream: TcpStream, from: IpAddr, site: &Site, router: &Router) {
        let (limits, source) = (site.latest().limits, source_of(from));
        let from_source = self.sources.values().filter(|&&other| other == source).count();
        if self.sources.len() < limits.connections && from_source < limits.connections_per_source {
            let task = self.tasks.spawn(converse(stream, router.clone(), limits));
            self.sources.insert(task.id(), source);
        } else {
            site.refused_connections.fetch_add(1, Ordering::Relaxed);
            // A courtesy that costs no task: the peer may see only that the connection closed.
            let _ = stream.into_std().and_then(|mut stream| stream.write(BUSY));
        }
    }
}

/// One customer has a whole /64 of IPv6 addresses.
fn source_of(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(_) => address,
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
    }
}

async fn converse(stream: TcpStream, router: Router, limits: Limits) {
    let _ = stream.set_nodelay(true);
    let mut http = http1::Builder::new();
    // The time to send a head runs between requests as well.
    http.timer(TokioTimer::new()).header_read_timeout(limits.idle).max_buf_size(BUFFER_BYTES);
    let stream = TokioIo::new(Impatient::new(stream, limits.idle));
    if let Err(cause) = http.serve_connection(stream, TowerToHyperService::new(router)).await {
        debug!("an HTTP connection ended: {cause}");
    }
}
