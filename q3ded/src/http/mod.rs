//! The web server: pk3 downloads, a status page and metrics.
//!
//! It runs on the main thread and never asks the game thread for anything, so no number of requests
//! can reach a frame. Instead the game thread, in this file, hands over a new [`Published`] twice a
//! second, and at once on a match event or a change of setting. While the port is 0 none of it exists.

mod address;
mod audience;
pub mod connections;
mod download;
mod json;
pub mod level_shot;
mod metrics;
mod page;
mod routes;
mod stall;
mod throttle;

use std::collections::HashSet;
use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use q3_admin::{Admin, Hub, MatchReport};
use q3_base::BString;
use q3_cvar::Cvars;
use q3_fs::Downloads;
use q3_server::settings::{SV_ALLOW_DOWNLOAD, SV_MAP_CHECKSUM, SV_PRIVATE_PASSWORD, SV_RUNNING};
use q3_server::{MatchEvent, MatchEventKind, Metrics, Report, Server};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tracing::{error, info};

use self::audience::{Audience, Tally};
use self::connections::Service;
use self::level_shot::Picture;
use self::throttle::Throttle;
use crate::network::FIRST_UNPRIVILEGED_PORT;
use crate::services::Services;
use crate::settings::{
    SV_HTTP_CONNECTIONS, SV_HTTP_CONNECTIONS_PER_IP, SV_HTTP_HOST, SV_HTTP_PORT, SV_HTTP_RATE,
    SV_HTTP_TIMEOUT,
};

/// How old the scoreboard and the metrics can be.
const REFRESH: Duration = Duration::from_millis(500);
const RESULTS_SHOWN: usize = 5;

/// The game as the web server knows it.
struct Published {
    report: Report,
    metrics: Metrics,
    tally: Tally,
    /// Who may download, if only those who know a password may play.
    admitted: Option<HashSet<IpAddr>>,
    /// When a frame was last seen to have run.
    last_frame: Option<Instant>,
    is_running: bool,
    uptime: Duration,
    files: Arc<Files>,
    limits: Limits,
}

/// The level's pk3s and its picture.
struct Files {
    downloads: Downloads,
    /// Filled in by another thread, soon after the level starts.
    level_shot: Arc<OnceLock<Picture>>,
    /// Goes into the picture's URL, so that a browser does not show the last map's from its cache.
    map_checksum: u32,
}

#[derive(Clone, Copy)]
struct Limits {
    connections: connections::Limits,
    bytes_per_second: Option<u64>,
}

impl Limits {
    fn of(cvars: &Cvars) -> Self {
        Self {
            connections: connections::Limits {
                connections: cvars.get(SV_HTTP_CONNECTIONS) as usize,
                connections_per_source: cvars.get(SV_HTTP_CONNECTIONS_PER_IP) as usize,
                idle: Duration::from_secs(cvars.get(SV_HTTP_TIMEOUT) as u64),
            },
            bytes_per_second: Some(cvars.get(SV_HTTP_RATE) as u64 * 1024).filter(|&it| it > 0),
        }
    }
}

/// What all connections share.
struct Site {
    published: watch::Receiver<Arc<Published>>,
    /// Has the results of past matches.
    hub: Arc<Hub>,
    throttle: Throttle,
    is_listening: AtomicBool,
    refused_connections: AtomicU64,
    downloaded_bytes: AtomicU64,
}

impl Site {
    /// The game's latest state. The lock is held only for the clone, so the game never waits.
    fn latest(&self) -> Arc<Published> {
        Arc::clone(&self.published.borrow())
    }

    /// The last few matches, newest first.
    fn results(&self) -> Vec<Arc<MatchReport>> {
        self.hub.matches().into_iter().filter(|it| it.is_result()).take(RESULTS_SHOWN).collect()
    }
}

/// What a start with these settings would get wrong.
pub fn problems(cvars: &Cvars) -> Vec<String> {
    let port = cvars.get(SV_HTTP_PORT) as u16;
    if port == 0 {
        return Vec::new();
    }
    let host = address::problem(&cvars.get(SV_HTTP_HOST).to_string(), port);
    let listen = || connections::problem(([127, 0, 0, 1], port).into()).map(with_advice);
    host.into_iter().chain((port < FIRST_UNPRIVILEGED_PORT).then(listen).flatten()).collect()
}

fn with_advice(failure: String) -> String {
    format!("{failure}; the game goes on without HTTP; choose another sv_httpPort")
}

/// Serves `site` until the task is aborted.
async fn serve(addresses: Vec<SocketAddr>, site: Arc<Site>) {
    let listeners = match connections::listen_on(&addresses) {
        Ok(listeners) => listeners,
        Err(failure) => return error!("{}", with_advice(failure)),
    };
    for address in &addresses {
        info!("Serving HTTP on {address}");
    }
    site.is_listening.store(true, Ordering::Relaxed);
    let (router, limits) =
        (routes::router(Arc::clone(&site)), &|| site.latest().limits.connections);
    let service = Service { router, tls: None, limits, refused: &site.refused_connections };
    connections::serve(listeners, service).await;
}

/// The game thread's side of the web server.
#[derive(Default)]
pub struct Web {
    /// Where the game's sockets are bound.
    hosts: Vec<SocketAddr>,
    /// The value of `sv_httpPort` when it was last applied. `None` makes the next round apply it.
    port: Option<u16>,
    open: Option<Open>,
    /// The task that has the port, or had it last.
    task: Option<JoinHandle<()>>,
    /// It listens even while the port is 0, so that a port opened later knows who is playing.
    audience: Audience,
    /// The passwords that those who have left were let in with.
    passwords: [BString; 2],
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
    level: (u32, i32),
    players: u32,
    limits: [i32; 4],
    address: (i32, bool),
}

impl Changes {
    fn of(cvars: &Cvars, audience: &Audience, is_listening: bool) -> Self {
        let limits =
            [SV_HTTP_CONNECTIONS, SV_HTTP_CONNECTIONS_PER_IP, SV_HTTP_TIMEOUT, SV_HTTP_RATE];
        Self {
            level: (audience.level_changes, cvars.changes(SV_ALLOW_DOWNLOAD)),
            players: audience.player_changes,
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

    /// Whether the port is set.
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// When the site must next be given the game's state, if there is a site.
    pub fn next_refresh(&self) -> Option<Duration> {
        self.open.as_ref().map(|open| open.next_refresh)
    }

    /// Takes a match event.
    pub fn hear(&mut self, event: &MatchEvent, cvars: &Cvars) {
        if matches!(event.kind, MatchEventKind::Joined { .. }) {
            self.follow_passwords(cvars);
        }
        self.audience.hear(event);
    }

    fn follow_passwords(&mut self, cvars: &Cvars) {
        let game = cvars.value("g_password").map(|value| value.text()).unwrap_or_default();
        if self.passwords != [game, cvars.get(SV_PRIVATE_PASSWORD)] {
            self.passwords = [game, cvars.get(SV_PRIVATE_PASSWORD)].map(BString::from);
            self.audience.forget_absent();
        }
    }

    /// Follows the settings and the match. It is called in every round.
    pub fn follow(&mut self, server: &mut Server, services: &Services, now: Duration) {
        let port = server.cvars().get(SV_HTTP_PORT) as u16;
        if self.port.replace(port) != Some(port) {
            if let Some(task) = &self.task {
                task.abort();
            }
            self.open = None;
            server.set_download_site(None);
            server.feature::<Admin>().into_iter().for_each(|admin| admin.keep_results(port != 0));
            if port != 0 {
                self.start(port, server, services, now);
            }
        }
        if self.open.as_ref().is_some_and(|open| now >= open.next_refresh) {
            self.follow_passwords(server.cvars());
        }
        if let Some(open) = &mut self.open {
            open.refresh(&self.hosts, port, &self.audience, server, services, now);
        }
    }

    fn start(&mut self, port: u16, server: &mut Server, services: &Services, now: Duration) {
        let first = Published::of(server, &self.audience, Files::of(server, services), None, now);
        let (publisher, published) = watch::channel(Arc::new(first));
        let (throttle, is_listening, refused_connections, downloaded_bytes) = Default::default();
        let hub = server.feature::<Admin>().map(|it| Arc::clone(it.hub())).unwrap_or_default();
        let site =
            Site { published, hub, throttle, is_listening, refused_connections, downloaded_bytes };
        let site = Arc::new(site);

        let mut addresses = self.hosts.clone();
        for address in &mut addresses {
            address.set_port(port);
        }
        let (previous, served) = (self.task.take(), Arc::clone(&site));
        self.task = Some(services.spawn(|_| async move {
            // The aborted task may not have closed its listeners yet.
            if let Some(previous) = previous {
                let _ = previous.await;
            }
            serve(addresses, served).await;
        }));
        let (own_address, seen) =
            (address::own(&self.hosts), Changes::of(server.cvars(), &self.audience, false));
        self.open = Some(Open { site, publisher, own_address, seen, next_refresh: Duration::ZERO });
    }
}

impl Open {
    fn refresh(
        &mut self,
        hosts: &[SocketAddr],
        port: u16,
        audience: &Audience,
        server: &mut Server,
        services: &Services,
        now: Duration,
    ) {
        let is_listening = self.site.is_listening.load(Ordering::Relaxed);
        let seen = Changes::of(server.cvars(), audience, is_listening);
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
        self.publisher.send_replace(Arc::new(Published::of(
            server,
            audience,
            files,
            Some(&last),
            now,
        )));
        // The machine may have been given another address since the last map.
        let own = if seen.level == before.level { self.own_address } else { address::own(hosts) };
        let has_moved = std::mem::replace(&mut self.own_address, own) != own;
        if is_listening && (has_moved || seen.address != before.address) {
            let public = server.cvars().get(SV_HTTP_HOST).to_string();
            server.set_download_site(address::site(&public, self.own_address, port));
        }
    }
}

impl Published {
    fn of(
        server: &Server,
        audience: &Audience,
        files: Arc<Files>,
        last: Option<&Self>,
        now: Duration,
    ) -> Self {
        let metrics = server.metrics();
        let last_frame = match last {
            Some(last) if last.metrics.frames != metrics.frames => Some(Instant::now()),
            last => last.and_then(|last| last.last_frame),
        };
        let (limits, is_running) = (Limits::of(server.cvars()), server.cvars().get(SV_RUNNING));
        let (report, tally) = (server.report(), audience.tally);
        let admitted = report.is_private.then(|| audience.admitted(now));
        Self {
            report,
            tally,
            admitted,
            metrics,
            last_frame,
            is_running,
            uptime: now,
            files,
            limits,
        }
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
