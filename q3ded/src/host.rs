//! The game thread: joins the server to sockets, timers and the console.
//!
//! Each round reads the sockets, takes other threads' requests, lets the server run what is due,
//! and sends what it produced. [`crate::pacing`] decides how to wait for the next round.

use std::future::poll_fn;
use std::io;
use std::task::Poll;
use std::time::Duration;

use q3_base::ByteSlice;
use q3_server::settings::{DEVELOPER, FS_GAME, FS_HOMEPATH, SV_SERVERID};
use q3_server::{Clock, Event, Server};
use tokio::sync::mpsc::Receiver;
use tracing::{error, warn};

use crate::clock::SystemClock;
use crate::console::{self, History, Pipe};
use crate::demos::DemoFiles;
use crate::http::Web;
use crate::input::{Input, Stop};
use crate::log::{self, Colours, Format, Log, LogFile};
use crate::network::{self, Network, Plan, Traffic};
use crate::pacing::{Pacer, Pause, Round, Timer};
use crate::request::Request;
use crate::services::Services;
use crate::settings::{
    COM_ANSI_COLOR, COM_PIPEFILE, LOG_FORMAT, LOGFILE, LogFormat, OnTerminate, SYS_SIGTERM, TTYCON,
};
use crate::{Failure, crash, memory};

/// Requests taken per round, so that a stream of console lines cannot hold up a frame.
const MAX_INPUTS_PER_ROUND: usize = 16;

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
    timer: Timer,
    pacer: Pacer,
    pipe: Option<Pipe>,
    web: Web,
    seen: Changes,
    draining: bool,
}

/// How often the settings that the host follows had changed when it last looked.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Changes {
    log: [i32; 5],
    pipe: i32,
    level: i32,
}

impl Host {
    /// Opens the sockets and the console. Needs a runtime.
    pub fn new(server: Server, outside: Surroundings) -> Result<Self, Failure> {
        let mut host = Self {
            server,
            outside,
            network: Network::default(),
            timer: Timer::new()?,
            pacer: Pacer::default(),
            pipe: None,
            web: Web::default(),
            seen: Changes::default(),
            draining: false,
        };
        host.server.set_demo_store(Box::new(DemoFiles::default()));
        host.follow_settings();
        host.open_network(Plan::from_settings(host.server.cvars(), &host.outside.request))?;
        let cvars = host.server.cvars();
        let file = cvars.get(FS_HOMEPATH).to_path_lossy().join("q3ded_history");
        let history = cvars.get(TTYCON).then(|| History::new(file, cvars));
        console::start(host.outside.services.inputs(), host.outside.log.clone(), history)?;
        Ok(host)
    }

    /// Serves until the server exits, and says whether it did so in good order.
    pub async fn run(mut self) -> Result<bool, Failure> {
        // The command line runs before any packet is answered.
        let mut round = self.finish_round(self.now(), 0, Traffic::Nothing);
        self.outside.log.end_startup();
        loop {
            while let Some(event) = self.server.next_event() {
                match event {
                    Event::Resolve { host } => self.outside.services.resolve(host),
                    Event::RestartNetwork => self.restart_network()?,
                    Event::Exit { success } => return Ok(success),
                }
            }
            let first_input = match self.pacer.after(round) {
                Pause::Nap(length) => self.nap(length),
                Pause::Wait => self.wait(round.due).await?,
            };
            round = self.run_round(first_input);
        }
    }

    fn now(&self) -> Duration {
        self.outside.clock.now()
    }

    /// Blocks, which is cheaper than the runtime's way and harmless: it runs no other task.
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

    fn run_round(&mut self, mut first_input: Option<Input>) -> Round {
        let (start, mut datagrams) = (self.now(), 0);
        let traffic = self.network.receive(|datagram| {
            datagrams += 1;
            self.server.receive(datagram.from, datagram.bytes, start.saturating_sub(datagram.age));
        });
        for _ in 0..MAX_INPUTS_PER_ROUND {
            let next = first_input.take().or_else(|| self.outside.inputs.try_recv().ok());
            let Some(input) = next else { break };
            self.take(input);
        }
        self.finish_round(start, datagrams, traffic)
    }

    fn finish_round(&mut self, start: Duration, datagrams: u32, traffic: Traffic) -> Round {
        let due = self.server.advance();
        let outbox = self.server.outbox();
        if !outbox.is_empty() {
            self.network.send(|| outbox.iter(), start);
            outbox.clear();
        }
        self.follow_settings();
        self.web.follow(&mut self.server, &self.outside.services, start);
        Round { start, end: self.now(), datagrams, traffic, due }
    }

    fn take(&mut self, input: Input) {
        match input {
            Input::Line(line) => self.server.submit(&line),
            Input::Complete { line, reply } => drop(reply.send(self.server.complete(&line))),
            Input::Resolved { host, addresses } => self.server.resolved(&host, addresses),
            Input::Stop { cause, seen } => {
                let _ = seen.send(());
                self.stop(cause);
            }
        }
    }

    fn stop(&mut self, cause: Stop) {
        let drains = self.server.cvars().get(SYS_SIGTERM) == OnTerminate::Drain;
        if cause == Stop::Terminate && drains && !std::mem::replace(&mut self.draining, true) {
            self.server.drain();
        } else {
            self.server.quit("Server quit");
        }
    }

    fn open_network(&mut self, plan: Plan) -> Result<(), Failure> {
        self.server.set_local_networks(network::local_networks());
        self.network = Network::open(plan)?;
        self.network.publish_ports(self.server.cvars_mut());
        self.web.move_to(self.network.addresses());
        Ok(())
    }

    fn restart_network(&mut self) -> Result<(), Failure> {
        Plan::apply_pending_settings(self.server.cvars_mut());
        let old = self.network.close();
        let new = Plan::from_settings(self.server.cvars(), &self.outside.request);
        self.open_network(new).or_else(|failure| {
            error!("{failure}; going back to the old address");
            self.open_network(old)
        })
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
            level: cvars.changes(SV_SERVERID),
        };
        let before = std::mem::replace(&mut self.seen, now);
        if now.log != before.log {
            self.outside.log.configure(self.log_options());
        }
        if now.pipe != before.pipe {
            self.replace_pipe();
        }
        if now.level != before.level {
            crash::note_game(self.server.module_description());
            memory::trim();
        }
    }

    fn log_options(&self) -> log::Options {
        let cvars = self.server.cvars();
        let file = |append| LogFile { path: self.server.game_home().join("qconsole.log"), append };
        log::Options {
            format: match cvars.get(LOG_FORMAT) {
                LogFormat::Plain => Format::Plain,
                LogFormat::Timestamps => Format::Timestamps,
                LogFormat::Json => Format::Json,
            },
            colours: if cvars.get(COM_ANSI_COLOR) { Colours::Ansi } else { Colours::Codes },
            developer: cvars.get(DEVELOPER),
            file: (cvars.get(LOGFILE) > 0).then(|| file(cvars.get(LOGFILE) > 2)),
        }
    }

    fn replace_pipe(&mut self) {
        self.pipe = None;
        let (folder, name) = (self.server.game_home(), self.server.cvars().get(COM_PIPEFILE));
        if !name.is_empty() {
            self.pipe = Pipe::create(&folder, &name.to_path_lossy(), &self.outside.services)
                .inspect_err(|cause| {
                    warn!("com_pipefile: cannot create {name:?} in {}: {cause}", folder.display());
                })
                .ok();
        }
    }
}
