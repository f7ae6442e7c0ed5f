//! The game thread: joins the server to sockets, timers and the console.
//!
//! Each round reads the sockets, takes other threads' requests, lets the server run what is due,
//! and sends what it produced. [`crate::pacing`] decides how to wait for the next round.

use std::future::poll_fn;
use std::io;
use std::task::Poll;
use std::time::Duration;

use q3_base::ByteSlice;
use q3_server::settings::{DEVELOPER, FS_GAME, FS_HOMEPATH};
use q3_server::{Clock, Event, MatchEventKind, Server, Slack};
use tokio::sync::mpsc::Receiver;
use tracing::{error, warn};

use crate::admin::Administration;
use crate::clock::SystemClock;
use crate::console::{self, Pipe};
use crate::http::Web;
use crate::input::{Input, Stop};
use crate::log::{self, Log};
use crate::network::{Interfaces, Network, Plan, Traffic};
use crate::pacing::{Intake, Pacer, Pause, Round, Taken, Timer};
use crate::request::Request;
use crate::services::Services;
use crate::settings::{
    COM_ANSI_COLOR, COM_PIPEFILE, LOG_FORMAT, LOGFILE, OnTerminate, SYS_SIGTERM, TTYCON,
};
use crate::tv::Television;
use crate::{Failure, crash, memory, secrets};

/// Requests taken per round, so that a stream of console lines cannot hold up a frame.
const MAX_INPUTS_PER_ROUND: usize = 16;
/// A vacant server runs its frames on time for this long after a request or an event of the match,
/// so that what follows from it shows at once.
const STAY_AWAKE: Duration = Duration::from_secs(1);

/// What the rest of the program gives the game thread.
pub struct Surroundings {
    pub request: Request,
    pub clock: SystemClock,
    pub log: Log,
    pub services: Services,
    pub inputs: Receiver<Input>,
}

/// A server and everything that it is joined to.
pub struct Host {
    server: Server,
    outside: Surroundings,
    network: Network,
    interfaces: Interfaces,
    timer: Timer,
    pacer: Pacer,
    intake: Intake,
    /// Whether a vacant server's frames are being put off.
    is_dozing: bool,
    /// When there was last a request from another thread, or an event of the match.
    last_stir: Duration,
    pipe: Option<Pipe>,
    web: Web,
    admin: Administration,
    tv: Television,
    seen: Changes,
    draining: bool,
}

/// How often the settings that the host follows had changed when it last looked.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Changes {
    log: [i32; 5],
    pipe: i32,
}

impl Host {
    /// Opens the sockets and the console. Needs a runtime.
    pub fn new(mut server: Server, outside: Surroundings) -> Result<Self, Failure> {
        let mut host = Self {
            admin: Administration::new(&mut server),
            tv: Television::new(outside.request.role.clone(), outside.clock),
            server,
            outside,
            network: Network::default(),
            interfaces: Interfaces::default(),
            timer: Timer::new()?,
            pacer: Pacer::default(),
            intake: Intake::default(),
            is_dozing: false,
            last_stir: Duration::ZERO,
            pipe: None,
            web: Web::default(),
            seen: Changes::default(),
            draining: false,
        };
        host.follow_settings();
        host.open_network(Plan::from_settings(host.server.cvars()))?;
        let cvars = host.server.cvars();
        let file = cvars.get(FS_HOMEPATH).to_path_lossy().join("q3ded_history");
        let history = cvars.get(TTYCON).then_some(file);
        console::start(host.outside.services.inputs(), host.outside.log.clone(), history)?;
        Ok(host)
    }

    /// Serves until the server exits, and says whether it did so in good order.
    pub async fn run(mut self) -> Result<bool, Failure> {
        // The command line runs before any packet is answered.
        let nothing = Taken { heard_until: Duration::MAX, wakers: 0, traffic: Traffic::Nothing };
        let mut round = self.finish_round(self.now(), nothing);
        self.outside.log.end_startup();
        self.settle_network()?;
        self.move_tv()?;
        loop {
            while let Some(event) = self.server.next_event() {
                match event {
                    Event::Resolve { host } => self.outside.services.resolve(host),
                    Event::RestartNetwork => {
                        self.restart_network().and_then(|()| self.move_tv())?
                    }
                    Event::Exit { success } => return Ok(success),
                }
            }
            let first_input = match self.pacer.after(round) {
                Pause::Nap(length) => self.nap(length),
                Pause::Wait => self.wait(round.due).await?,
            };
            round = self.run_round(first_input)?;
        }
    }

    fn now(&self) -> Duration {
        self.outside.clock.now()
    }

    /// A blocking sleep is cheaper than the runtime's timer, and this runtime has no other task.
    fn nap(&mut self, length: Duration) -> Option<Input> {
        std::thread::sleep(length);
        self.network.assume_ready();
        None
    }

    async fn wait(&mut self, due: Option<Duration>) -> io::Result<Option<Input>> {
        if let Some(due) = due {
            self.timer.set(due, self.outside.clock.now())?;
        }
        let woken = poll_fn(|context| {
            let ready = self.network.poll_ready(context) | self.timer.poll_rung(context);
            match self.outside.inputs.poll_recv(context) {
                Poll::Pending if ready => Poll::Ready(None),
                input => input,
            }
        });
        Ok(woken.await)
    }

    fn run_round(&mut self, mut first_input: Option<Input>) -> Result<Round, Failure> {
        if self.is_dozing {
            self.server.make_up_frames();
        }
        let (start, clock) = (self.now(), self.outside.clock);
        let taken = self.intake.take(&mut self.network, &mut self.server, clock);
        for _ in 0..MAX_INPUTS_PER_ROUND {
            let next = first_input.take().or_else(|| self.outside.inputs.try_recv().ok());
            let Some(input) = next else { break };
            self.intake.run(&mut self.server, clock);
            self.last_stir = start;
            self.take(input)?;
        }
        Ok(self.finish_round(start, taken))
    }

    fn finish_round(&mut self, start: Duration, taken: Taken) -> Round {
        let due = self.server.advance_having_heard(taken.heard_until);
        let outbox = self.server.outbox();
        if !outbox.is_empty() {
            self.network.send(|| outbox.iter(), start);
            outbox.clear();
        }
        self.follow_settings();
        self.follow_match();
        self.web.follow(&mut self.server, &self.outside.services, start);
        self.admin.follow(self.server.cvars(), &self.outside.services, &self.outside.log);
        self.tv.follow(&mut self.server, &self.outside.services);
        self.server.time_frames(self.web.is_open() || self.admin.is_open());
        let (end, due) = (self.now(), self.put_off(start, due));
        Round { start, end, datagrams: taken.wakers, traffic: taken.traffic, due }
    }

    /// When the next round must be, given that the server has something `due`.
    fn put_off(&mut self, now: Duration, due: Option<Duration>) -> Option<Duration> {
        let slack = self.server.slack();
        let is_watched = self.admin.is_open() || now < self.last_stir + STAY_AWAKE;
        self.is_dozing = slack == Slack::Vacant && !is_watched;
        let doze_until = self.web.next_refresh().unwrap_or(now + Slack::MAX_VACANCY);
        let due = due.map(|due| if self.is_dozing { due.max(doze_until) } else { due });
        due.into_iter().chain(self.intake.plan(&mut self.network, slack)).min()
    }

    fn take(&mut self, input: Input) -> Result<(), Failure> {
        match input {
            Input::Line(line) => self.server.submit(&line),
            Input::Complete { line, reply } => drop(reply.send(self.server.complete(&line))),
            Input::Vet { line, reply } => {
                let _ = reply.send(!secrets::may_reveal(line.as_bytes(), self.server.cvars()));
            }
            Input::Resolved { host, addresses } => self.server.resolved(&host, addresses),
            Input::Job(job) => job.run(&mut self.server),
            Input::Tv(news) => self.tv.hear(news, &mut self.server)?,
            Input::Stop { cause, seen } => {
                let _ = seen.send(());
                self.stop(cause);
            }
        }
        Ok(())
    }

    fn stop(&mut self, cause: Stop) {
        let drains = self.server.cvars().get(SYS_SIGTERM) == OnTerminate::Drain;
        // A drain that an earlier signal began may have been cancelled since.
        let is_repeated = self.draining && self.server.is_draining();
        if cause == Stop::Terminate && drains && !is_repeated {
            self.draining = true;
            self.server.submit(b"drain");
        } else {
            self.server.quit("Server quit");
        }
    }

    fn open_network(&mut self, plan: Plan) -> Result<(), Failure> {
        self.server.set_local_networks(self.interfaces.refresh());
        if self.tv.stands_alone() {
            return Ok(());
        }
        self.network = Network::open(plan)?;
        self.network.publish_ports(self.server.cvars_mut());
        self.web.move_to(self.network.addresses());
        Ok(())
    }

    /// Ends the time in which configs change the network's settings at once. The sockets move only
    /// if the rehearsal missed a change, such as one that `vstr` made.
    fn settle_network(&mut self) -> Result<(), Failure> {
        Plan::latch_settings(self.server.cvars_mut());
        let wanted = Plan::from_settings(self.server.cvars());
        if self.network.satisfies(&wanted) {
            self.network.publish_ports(self.server.cvars_mut());
            return Ok(());
        }
        self.network.close();
        self.open_network(wanted)
    }

    fn restart_network(&mut self) -> Result<(), Failure> {
        Plan::apply_pending_settings(self.server.cvars_mut());
        let old = self.network.close();
        let new = Plan::from_settings(self.server.cvars());
        self.open_network(new).or_else(|failure| {
            error!("{failure}; going back to the old address");
            self.open_network(old)
        })
    }

    fn move_tv(&mut self) -> Result<(), Failure> {
        self.tv.move_to(self.server.cvars(), self.interfaces.networks())?;
        self.tv.follow(&mut self.server, &self.outside.services);
        Ok(())
    }

    fn follow_settings(&mut self) {
        let cvars = self.server.cvars();
        let now = Changes {
            log: [
                cvars.changes(LOG_FORMAT),
                cvars.changes(COM_ANSI_COLOR),
                cvars.changes(DEVELOPER),
                cvars.changes(LOGFILE),
                cvars.changes(FS_GAME),
            ],
            pipe: cvars.changes(COM_PIPEFILE),
        };
        let before = std::mem::replace(&mut self.seen, now);
        if now.log != before.log {
            self.outside
                .log
                .configure(log::Options::from_settings(cvars, &self.server.game_home()));
        }
        if now.pipe != before.pipe {
            self.replace_pipe();
        }
    }

    fn follow_match(&mut self) {
        let mut has_new_level = false;
        while let Some(event) = self.server.next_match_event() {
            has_new_level |= matches!(event.kind, MatchEventKind::LevelStarted { .. });
            self.last_stir = event.at;
            self.web.hear(&event, self.server.cvars());
        }
        if has_new_level {
            crash::note_game(self.server.module_description());
            self.server.set_local_networks(self.interfaces.refresh());
            memory::trim();
        }
    }

    fn replace_pipe(&mut self) {
        self.pipe = None;
        let (folder, name) = (self.server.game_home(), self.server.cvars().get(COM_PIPEFILE));
        if !name.is_empty() {
            let pipe = Pipe::create(&folder, name, &self.outside.services);
            self.pipe = pipe.inspect_err(|failure| warn!("{failure}")).ok();
        }
    }
}
