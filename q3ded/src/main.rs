//! The q3ded program: everything around the server that touches the system.
//!
//! | Thread | Job |
//! |---|---|
//! | main | [`signals`], [`services`] and [`http`], on a tokio runtime; the exit |
//! | game | the [`host`] loop, on a runtime of its own so that no other task can delay a frame |
//! | console | reads standard input |
//! | log, logfile | write the [`log`] |
//! | demos | writes [`demos`], once there are any |
//!
//! The other threads reach the game thread only through its queue of [`input`]s.

mod arguments;
mod clock;
mod console;
mod crash;
mod demos;
mod detect;
mod environment;
mod health;
mod host;
mod http;
mod input;
mod log;
mod memory;
mod network;
mod pacing;
mod request;
mod services;
mod settings;
mod signals;
#[cfg(target_os = "linux")]
mod watched;

use std::backtrace::Backtrace;
use std::io::{self, Write};
use std::process::ExitCode;
use std::{env, panic, thread};

use q3_base::Words;
use q3_cvar::Cvars;
use q3_server::{Server, Startup};
use rand::TryRngCore;
use tokio::runtime;
use tokio::sync::oneshot;
use tracing::{error, info};

use crate::arguments::Flags;
use crate::clock::SystemClock;
use crate::host::{Host, Surroundings};
use crate::log::Log;
use crate::request::Request;
use crate::services::Services;
use crate::signals::Signals;

/// What native modules are used to from a main thread on Linux. Windows would give 1 MiB.
const GAME_STACK_BYTES: usize = 8 << 20;

/// Why the program cannot go on.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Environment(#[from] environment::EnvironmentError),
    #[error(transparent)]
    Health(#[from] health::HealthError),
    #[error(transparent)]
    Start(#[from] q3_server::StartError),
    #[error(transparent)]
    Bind(#[from] network::BindError),
    #[error("the system refused a thread, a timer or another resource: {0}")]
    System(#[from] io::Error),
    #[error("the game did not stop within {:?}, so it is stuck; exiting", signals::PATIENCE)]
    Stuck,
}

fn main() -> ExitCode {
    memory::use_one_heap();
    let (flags, commands) = arguments::parse(env::args_os().skip(1)).unwrap_or_else(|it| it.exit());
    let log = match Log::install() {
        Ok(log) => log,
        Err(cause) => {
            eprintln!("ERROR: {}", Failure::System(cause));
            return ExitCode::FAILURE;
        }
    };
    log_panics(log.clone());
    let success = run(&flags, commands, &log).unwrap_or_else(|failure| {
        error!("{failure}");
        false
    });
    log.flush();
    console::terminal::restore();
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Does what the flags ask, and says whether that went well.
fn run(flags: &Flags, commands: Vec<Words>, log: &Log) -> Result<bool, Failure> {
    if let Some(text) = flags.generated_text()? {
        return Ok(io::stdout().write_all(&text).is_ok());
    }
    let request = Request { commands, environment: environment::settings(env::vars_os())? };
    if flags.health {
        info!("{}", health::check(&request)?);
        Ok(true)
    } else if flags.check {
        let problems = Server::check(startup(&request, SystemClock::start())?)?;
        info!("Problems found: {problems}");
        Ok(problems == 0)
    } else {
        serve(request, log.clone())
    }
}

fn startup(request: &Request, clock: SystemClock) -> io::Result<Startup> {
    let detection = detect::detect(request, &detect::Places::usual());
    let mut seed = [0; 32];
    rand::rngs::OsRng.try_fill_bytes(&mut seed).map_err(io::Error::other)?;
    Ok(Startup {
        cvars: Cvars::new(&[&settings::TABLE]),
        defaults: detection.defaults,
        searched: detection.searched,
        environment: request.environment.clone(),
        commands: request.commands.clone(),
        seed,
        clock: Box::new(clock),
    })
}

fn serve(request: Request, log: Log) -> Result<bool, Failure> {
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let (sender, inputs) = input::queue();
    let services = Services::new(runtime.handle().clone(), sender.clone());
    let outside = Surroundings { request, clock: SystemClock::start(), log, services, inputs };
    let outcome = runtime.block_on(async {
        let signals = Signals::install()?;
        let (finished, outcome) = oneshot::channel();
        let game = thread::Builder::new().name("game".into()).stack_size(GAME_STACK_BYTES);
        game.spawn(move || finished.send(play(outside)))?;
        tokio::select! {
            // There is no outcome after a panic, which has been logged.
            outcome = outcome => outcome.unwrap_or(Ok(false)),
            () = signals::forward(signals, sender) => Err(Failure::Stuck),
        }
    });
    // A name look-up cannot be cancelled, and is not worth waiting for.
    runtime.shutdown_background();
    outcome
}

/// The game thread.
fn play(outside: Surroundings) -> Result<bool, Failure> {
    crash::install()?;
    let server = Server::start(startup(&outside.request, outside.clock)?)?;
    let runtime = runtime::Builder::new_current_thread().enable_io().build()?;
    runtime.block_on(async { Host::new(server, outside)?.run().await })
}

fn log_panics(log: Log) {
    panic::set_hook(Box::new(move |panic| {
        error!("q3ded has a bug: {panic}\n{}", Backtrace::force_capture());
        log.flush();
        console::terminal::restore();
    }));
}
