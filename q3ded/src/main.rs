//! The q3ded program: everything around the server that touches the system.
//!
//! | Thread | Job |
//! |---|---|
//! | main | [`signals`], [`services`], [`http`], [`admin`] and the feeds of [`tv`], on a tokio runtime; the exit |
//! | game | the [`host`] loop, on a runtime of its own so that no other task can delay a frame |
//! | console | reads standard input |
//! | log, logfile | write the [`log`] |
//! | rehearsal | finds what the configs will set, while the server starts: see [`rehearsal`] |
//! | navigation | waits for the child process that compiles [`navigation`], while there is one |
//! | demos | writes [`demos`], once there are any |
//! | tv | serves viewers, while [`tv`] is on |
//! | admin | writes the audit log and the match reports, once there are any |
//!
//! The other threads reach the game thread only through its queue of [`input`]s.

mod admin;
mod arguments;
mod check;
mod clock;
mod console;
mod crash;
mod demos;
mod detect;
mod environment;
mod handover;
mod health;
mod host;
mod http;
mod input;
mod log;
mod memory;
mod navigation;
mod network;
mod output_file;
mod pacing;
mod rehearsal;
mod request;
mod secrets;
mod services;
mod settings;
mod signals;
mod tv;
#[cfg(target_os = "linux")]
mod watched;

use std::backtrace::Backtrace;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::thread::ScopedJoinHandle;
use std::{env, panic, thread};

use q3_admin_web::agones::Sidecar;
use q3_base::Words;
use q3_cvar::Cvars;
use q3_server::{Feature, Server, Startup};
use q3_tv::Role;
use rand::TryRngCore;
use tokio::runtime;
use tokio::sync::oneshot;
use tracing::{error, info};

use crate::arguments::Flags;
use crate::clock::SystemClock;
use crate::host::{Host, Surroundings};
use crate::log::Log;
use crate::network::Plan;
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
    #[error(transparent)]
    Tv(#[from] tv::TvError),
    #[error("the system refused a thread, a timer or another resource: {0}")]
    System(#[from] io::Error),
    #[error("the game did not stop within {:?}, so it is stuck; exiting", signals::PATIENCE)]
    Stuck,
}

fn main() -> ExitCode {
    let (flags, commands) = arguments::parse(env::args_os().skip(1)).unwrap_or_else(|it| it.exit());
    if let [length, checksum] = flags.compile_piped_map[..] {
        return navigation::child::run(length, checksum);
    }
    if flags.compile_aas.is_none() {
        memory::use_one_heap();
    }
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
    if success {
        log.end_in_order();
    }
    console::terminal::restore();
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Does what the flags ask, and says whether that went well.
fn run(flags: &Flags, commands: Vec<Words>, log: &Log) -> Result<bool, Failure> {
    if let Some(text) = flags.generated_text()? {
        return Ok(io::stdout().write_all(&text).is_ok());
    }
    if let Some(file) = &flags.export_demo {
        return Ok(tv::export::run(file, flags));
    }
    let commands: Vec<_> = commands.into_iter().map(q3_cvar::without_equals).collect();
    let role = tv::role(flags)?;
    if !flags.health && role == Role::Game {
        handover::if_needed(&commands, log);
    }
    let request = Request { commands, environment: environment::settings(env::vars_os())?, role };
    if flags.health {
        info!("{}", health::check(request)?);
        Ok(true)
    } else if let Some(map) = &flags.compile_aas {
        let (out, force) = (flags.out.as_deref(), flags.force);
        Ok(navigation::command::Order { map, out, force, request: &request }.run())
    } else if flags.check {
        check::run(&request)
    } else {
        serve(request, log.clone())
    }
}

fn startup(request: &Request, clock: SystemClock) -> io::Result<Startup> {
    let detection = detect::detect(request, &detect::GameFolders::usual());
    let mut seed = [0; 32];
    rand::rngs::OsRng.try_fill_bytes(&mut seed).map_err(io::Error::other)?;
    let mut cvars = Cvars::new(&[&settings::TABLE]);
    Plan::unlatch_settings(&mut cvars, request);
    Ok(Startup {
        cvars,
        defaults: detection.defaults,
        searched: detection.searched,
        environment: request.environment.clone(),
        commands: request.commands.clone(),
        seed,
        clock: Box::new(clock),
        is_attended: io::stdin().is_terminal(),
        features: features(&request.role),
        #[allow(unsafe_code)]
        // SAFETY: only files that the operator has installed are loaded. A mod cannot write a
        // library, and none comes from a pk3.
        trust: unsafe { q3_vm::NativeTrust::grant() },
    })
}

fn features(role: &Role) -> Vec<Box<dyn Feature>> {
    let bans = q3_bans::Bans::default();
    let admin = q3_admin::Admin::new(bans.register());
    let store = |is_own_name| admin.watch_demos(Box::new(demos::DemoFiles::new(is_own_name)));
    let demos = q3_demos::Demos::new(store(q3_demos::is_demo_name));
    let tv = q3_tv::Tv::new(role.clone(), store(q3_tv::file::is_match_name));
    let navigation = navigation::AutoCompile::default();
    let sight = q3_sight::AntiWallhack::new(memory::trim);
    vec![
        Box::new(bans),
        Box::new(navigation),
        Box::new(demos),
        Box::new(tv),
        Box::new(admin),
        Box::new(sight),
    ]
}

fn serve(request: Request, log: Log) -> Result<bool, Failure> {
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let (sender, inputs) = input::queue();
    let services = Services::new(runtime.handle().clone(), sender.clone());
    let mut sidecar = Sidecar::from_environment().map(|it| (it, admin::way_to_game(&services)));
    let outside =
        Surroundings { request, clock: SystemClock::start(), log: log.clone(), services, inputs };
    let outcome = runtime.block_on(async {
        let signals = Signals::install()?;
        let (finished, outcome) = oneshot::channel();
        let game = thread::Builder::new().name("game".into()).stack_size(GAME_STACK_BYTES);
        game.spawn(move || finished.send(play(outside)))?;
        let report = async {
            match &mut sidecar {
                Some((sidecar, game)) => sidecar.report(game).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            never = report => match never {},
            // There is no outcome after a panic, which has been logged.
            outcome = outcome => outcome.unwrap_or(Ok(false)),
            () = signals::forward(signals, sender, log) => Err(Failure::Stuck),
        }
    });
    if let Some((sidecar, _)) = &mut sidecar {
        runtime.block_on(sidecar.shut_down());
    }
    // A name look-up cannot be cancelled, and is not worth waiting for.
    runtime.shutdown_background();
    outcome
}

/// The game thread.
fn play(outside: Surroundings) -> Result<bool, Failure> {
    crash::install()?;
    let server = start_server(&outside.request, outside.clock)?;
    let runtime = runtime::Builder::new_current_thread().enable_io().build()?;
    runtime.block_on(async { Host::new(server, outside)?.run().await })
}

/// A server whose command line has yet to run, but which already has the program's own settings.
fn start_server(request: &Request, clock: SystemClock) -> Result<Server, Failure> {
    thread::scope(|scope| {
        let rehearse = || {
            let thread = thread::Builder::new().name("rehearsal".into());
            thread.stack_size(GAME_STACK_BYTES).spawn_scoped(scope, || rehearsal::settings(request))
        };
        let rehearsing = request.has_late_settings().then(rehearse).transpose()?;
        let mut server = Server::start(startup(request, clock)?)?;
        if let Some(Ok(Ok(rehearsed))) = rehearsing.map(ScopedJoinHandle::join) {
            rehearsal::adopt(server.cvars_mut(), &rehearsed, request);
        }
        Ok(server)
    })
}

fn log_panics(log: Log) {
    panic::set_hook(Box::new(move |panic| {
        error!("q3ded has a bug: {panic}\n{}", Backtrace::force_capture());
        log.flush();
        console::terminal::restore();
    }));
}
