//! Joins administration to the program: the admin port, the webhooks and Agones.
//!
//! This is the game thread's side. It starts and stops tasks on the main thread as the settings
//! change, and while all is off it only compares a number in each round.

use std::sync::Arc;

use q3_admin::{Admin, Hub};
use q3_admin_web::webhook::Webhook;
use q3_admin_web::{Game, LogTail, Plan, Site, Tls, WATCHED_SETTINGS};
use q3_cvar::Cvars;
use q3_server::Server;
use tokio::task::JoinHandle;
use tracing::{error, info, warn};

use crate::http::connections::{self, Limits, Service};
use crate::http::level_shot;
use crate::input::Input;
use crate::log::Log;
use crate::services::Services;

/// Room for many listeners, which behind a proxy all come from one address.
const LIMITS: Limits = Limits {
    connections: 256,
    connections_per_source: 128,
    idle: std::time::Duration::from_secs(30),
};

/// A way to the game thread, through its queue of inputs.
pub fn way_to_game(services: &Services) -> Game {
    let (game, mut jobs) = Game::new();
    services.spawn(|inputs| async move {
        while let Some(job) = jobs.recv().await {
            let _ = inputs.send(Input::Job(job)).await;
        }
    });
    game
}

/// What a start with these settings would get wrong.
pub fn problems(cvars: &Cvars) -> Vec<String> {
    let port =
        Plan::of(cvars).and_then(|plan| plan.and_then(|it| it.tls).map(Tls::load).transpose());
    port.err()
        .map(|problem| stays_shut(&problem))
        .into_iter()
        .chain(Webhook::all(cvars).1)
        .collect()
}

fn stays_shut(problem: &str) -> String {
    format!("the admin port stays shut: {problem}")
}

/// The tasks of administration.
pub struct Administration {
    hub: Arc<Hub>,
    /// The settings' number when they were last followed, and whether there was a token.
    seen: Option<(i32, bool)>,
    /// Whether the settings ask for the port.
    wants_port: bool,
    plan: Option<Plan>,
    /// The task that has the port, or had it last.
    port: Option<JoinHandle<()>>,
    webhooks: Vec<(Webhook, JoinHandle<()>)>,
    /// The latest event as of the last round, after which a new webhook begins.
    last_event: u64,
}

impl Administration {
    /// With everything off.
    pub fn new(server: &mut Server) -> Self {
        let hub =
            server.feature::<Admin>().map(|admin| Arc::clone(admin.hub())).unwrap_or_default();
        let (seen, wants_port, plan, port, webhooks, last_event) = Default::default();
        Self { hub, seen, wants_port, plan, port, webhooks, last_event }
    }

    /// Whether the admin port is open.
    pub fn is_open(&self) -> bool {
        self.plan.is_some()
    }

    /// Follows the settings and the tokens. It is called in every round.
    pub fn follow(&mut self, cvars: &Cvars, services: &Services, log: &Log) {
        let settings = WATCHED_SETTINGS(cvars);
        if self.seen != Some((settings, self.wants_port && self.hub.has_tokens())) {
            self.follow_port(cvars, services, log);
            self.follow_webhooks(cvars, services);
            self.seen = Some((settings, self.wants_port && self.hub.has_tokens()));
        }
        if self.wants_port {
            self.last_event = self.hub.latest();
        }
    }

    fn follow_port(&mut self, cvars: &Cvars, services: &Services, log: &Log) {
        let mut plan =
            Plan::of(cvars).inspect_err(|it| error!("{}", stays_shut(it))).ok().flatten();
        self.wants_port = plan.is_some();
        if plan.take_if(|_| !self.hub.has_tokens()).is_some() {
            warn!(
                "{}",
                stays_shut(
                    "there is no token. Set sv_adminToken, or type: admin token add NAME owner"
                )
            );
        }
        if plan == self.plan && self.port.as_ref().is_none_or(|task| !task.is_finished()) {
            return;
        }
        self.plan = plan.clone();
        let tail = plan.as_ref().map(|_| Arc::<LogTail>::default());
        log.copy_to(tail.clone());
        if let Some(task) = &self.port {
            task.abort();
        }
        let Some((plan, tail)) = plan.zip(tail) else { return };
        let site =
            Site::new(&plan, way_to_game(services), Arc::clone(&self.hub), tail, level_shot::read);
        let previous = self.port.take();
        self.port = Some(services.spawn(|_| async move {
            // The aborted task may not have closed its listener yet.
            if let Some(previous) = previous {
                let _ = previous.await;
            }
            if let Err(problem) = serve(plan, site).await {
                error!("{}", stays_shut(&problem));
            }
        }));
    }

    fn follow_webhooks(&mut self, cvars: &Cvars, services: &Services) {
        let (mut wanted, problems) = Webhook::all(cvars);
        problems.iter().for_each(|problem| warn!("{problem}"));
        if !self.webhooks.is_empty() {
            self.last_event = self.hub.latest();
        }
        self.webhooks
            .extract_if(.., |(hook, _)| !wanted.contains(hook))
            .for_each(|(_, task)| task.abort());
        wanted.retain(|hook| self.webhooks.iter().all(|(running, _)| running != hook));
        for hook in wanted {
            let task =
                services.spawn(|_| hook.clone().serve(Arc::clone(&self.hub), self.last_event));
            self.webhooks.push((hook, task));
        }
    }
}

async fn serve(Plan { address, tls, .. }: Plan, site: Arc<Site>) -> Result<(), String> {
    let tls = tls.map(Tls::load).transpose()?;
    let listeners = connections::listen_on(&[address])?;
    info!("The web console is at http{}://{address}/", if tls.is_some() { "s" } else { "" });
    let service =
        Service { router: site.router(), tls, limits: &|| LIMITS, refused: &Default::default() };
    tokio::join!(connections::serve(listeners, service), site.keep_history());
    Ok(())
}
