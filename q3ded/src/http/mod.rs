//! The web server: pk3 downloads, a status page and metrics.
//!
//! It runs on the main thread and never asks the game thread for anything, so no number of requests
//! can reach a frame. Instead the game thread, in this file, hands over a new [`Published`] twice a
//! second, and at once when the map or a setting changes. While the port is 0 none of it exists.

mod address;
mod connections;
mod download;
mod json;
mod level_shot;
mod metrics;
mod page;
mod routes;
mod stall;
mod text;
mod throttle;

use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use q3_cvar::Cvars;
use q3_fs::Downloads;
use q3_server::settings::{SV_ALLOW_DOWNLOAD, SV_MAP_CHECKSUM, SV_RUNNING, SV_SERVERID};
use q3_server::{Metrics, Report, Server};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use self::level_shot::Picture;
use self::throttle::Throttle;
use crate::services::Services;
use crate::settings::{
    SV_HTTP_CONNECTIONS, SV_HTTP_CONNECTIONS_PER_IP, SV_HTTP_HOST, SV_HTTP_PORT, SV_HTTP_RATE,
    SV_HTTP_TIMEOUT,
};

/// How old the scoreboard and the metrics can be.
const REFRESH: Duration = Duration::from_millis(500);

/// The game as the web server knows it.
struct Published {
    report: Report,
    metrics: Metrics,
    /// When a frame was last seen to have run.
    last_frame: Option<Instant>,
    is_running: bool,
    files: Arc<Files>,
    limits: Limits,
}

/// What a level has to give away.
struct Files {
    downloads: Downloads,
    /// Filled in by another thread, soon after the level starts.
    level_shot: Arc<OnceLock<Picture>>,
    /// Tells browsers one map's picture from another's.
    map_checksum: u32,
}

#[derive(Clone, Copy)]
struct Limits {
    connections: usize,
    connections_per_source: usize,
    idle: Duration,
    bytes_per_second: Option<u64>,
}

impl Limits {
    fn of(cvars: &Cvars) -> Self {
        Self {
            connections: cvars.get(SV_HTTP_CONNECTIONS) as usize,
            connections_per_source: cvars.get(SV_HTTP_CONNECTIONS_PER_IP) as usize,
            idle: Duration::from_secs(cvars.get(SV_HTTP_TIMEOUT) as u64),
            bytes_per_second: Some(cvars.get(SV_HTTP_RATE) as u64 * 1024).filter(|&it| it > 0),
        }
    }
}

/// What all connections share.
struct Site {
    published: watch::Receiver<Arc<Published>>,
    throttle: Throttle,
    is_listening: AtomicBool,
    refused_connections: AtomicU64,
    downloaded_bytes: AtomicU64,
}

impl Site {
    /// The latest news. It is cloned out at once, so the game thread never waits for a reader.
    fn latest(&self) -> Arc<Published> {
        Arc::clone(&self.published.borrow())
    }
}

/// The game thread's side of the web server.
#[derive(Default)]
pub struct Web {
    /// Where the game's sockets are bound.
    hosts: Vec<SocketAddr>,
    /// The port that was last acted on, with these addresses.
    port: Option<u16>,
    open: Option<Open>,
    /// The task that has the port, or had it last.
    task: Option<JoinHandle<()>>,
}

/// A site that has been started.
struct Open {
    site: Arc<Site>,
    publisher: watch::Sender<Arc<Published>>,
    /// This machine's best address for players.
    own_address: Option<IpAddr>,
    seen: Changes,
    next_refresh: Duration,
}

/// How often things had changed when they were last published.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Changes {
    level: [i32; 3],
    limits: [i32; 4],
    address: (i32, bool),
}

impl Changes {
    fn of(cvars: &Cvars, is_listening: bool) -> Self {
        let limits =
            [SV_HTTP_CONNECTIONS, SV_HTTP_CONNECTIONS_PER_IP, SV_HTTP_TIMEOUT, SV_HTTP_RATE];
        Self {
            level: [
                cvars.changes(SV_SERVERID),
                cvars.changes(SV_RUNNING),
                cvars.changes(SV_ALLOW_DOWNLOAD),
            ],
            limits: limits.map(|setting| cvars.changes(setting)),
            address: (cvars.changes(SV_HTTP_HOST), is_listening),
        }
    }
}

impl Web {
    /// Serves on the addresses of these sockets from now on.
    pub fn move_to(&mut self, sockets: &[SocketAddr]) {
        if self.hosts != sockets {
            (self.hosts, self.port) = (sockets.into(), None);
        }
    }

    /// Follows the settings and the match. It is called in every round.
    pub fn follow(&mut self, server: &mut Server, services: &Services, now: Duration) {
        let port = server.cvars().get(SV_HTTP_PORT) as u16;
        if self.port.replace(port) != Some(port) {
            self.task.iter().for_each(JoinHandle::abort);
            self.open = None;
            server.set_download_site(None);
            server.time_frames(port != 0);
            if port != 0 {
                self.start(port, server, services);
            }
        }
        if let Some(open) = &mut self.open {
            open.refresh(port, server, services, now);
        }
    }

    fn start(&mut self, port: u16, server: &Server, services: &Services) {
        let first = Published::of(server, Files::of(server, services), None);
        let (publisher, published) = watch::channel(Arc::new(first));
        let (throttle, is_listening, refused_connections, downloaded_bytes) = Default::default();
        let site =
            Site { published, throttle, is_listening, refused_connections, downloaded_bytes };
        let site = Arc::new(site);

        let mut addresses = self.hosts.clone();
        addresses.iter_mut().for_each(|address| address.set_port(port));
        let (previous, served) = (self.task.take(), Arc::clone(&site));
        self.task = Some(services.spawn(|_| async move {
            // It may still have the port.
            if let Some(previous) = previous {
                let _ = previous.await;
            }
            connections::serve(addresses, served).await;
        }));
        let (own_address, seen) = (address::own(&self.hosts), Changes::of(server.cvars(), false));
        self.open = Some(Open { site, publisher, own_address, seen, next_refresh: Duration::ZERO });
    }
}

impl Open {
    fn refresh(&mut self, port: u16, server: &mut Server, services: &Services, now: Duration) {
        let is_listening = self.site.is_listening.load(Ordering::Relaxed);
        let seen = Changes::of(server.cvars(), is_listening);
        let before = std::mem::replace(&mut self.seen, seen);
        if seen == before && now < self.next_refresh {
            return;
        }
        self.next_refresh = now + REFRESH;
        let last = self.site.latest();
        let files = match seen.level == before.level {
            true => Arc::clone(&last.files),
            false => Files::of(server, services),
        };
        self.publisher.send_replace(Arc::new(Published::of(server, files, Some(&last))));
        if is_listening && seen.address != before.address {
            let public = server.cvars().get(SV_HTTP_HOST).to_string();
            server.set_download_site(address::site(&public, self.own_address, port));
        }
    }
}

impl Published {
    fn of(server: &Server, files: Arc<Files>, last: Option<&Self>) -> Self {
        let metrics = server.metrics();
        let last_frame = match last {
            Some(last) if last.metrics.frames != metrics.frames => Some(Instant::now()),
            last => last.and_then(|last| last.last_frame),
        };
        let (limits, is_running) = (Limits::of(server.cvars()), server.cvars().get(SV_RUNNING));
        Self { report: server.report(), metrics, last_frame, is_running, files, limits }
    }
}

impl Files {
    fn of(server: &Server, services: &Services) -> Arc<Self> {
        let level_shot = Arc::default();
        if let Some((extension, file)) = server.level_shot() {
            services.spawn(|_| level_shot::load(extension, file, Arc::clone(&level_shot)));
        }
        let map_checksum = q3_base::number::atoi(server.cvars().get(SV_MAP_CHECKSUM)) as u32;
        Arc::new(Self { downloads: server.web_downloads(), level_shot, map_checksum })
    }

    /// Where the page finds the picture. It is relative, so it works behind a reverse proxy.
    fn level_shot_url(&self) -> Option<String> {
        self.level_shot.get().map(|_| format!("levelshot?{:08x}", self.map_checksum))
    }
}
