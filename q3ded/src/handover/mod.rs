//! Hands over to `q3ded32` when the game or a plugin is a 32-bit library.
//!
//! This comes before anything else of a start: no signal has a handler yet, no config has run, no
//! socket is open and no file is written. So `q3ded32` starts as if the operator had named it.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::env::{self, consts::EXE_SUFFIX};
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use q3_base::Words;
use q3_cvar::{Cvars, Source};
use q3_server::{Server, Width};
use q3_vm::Platform;
use tracing::{error, info};

use crate::clock::SystemClock;
use crate::log::{self, Log};
use crate::request::Request;
use crate::{environment, settings};

/// Returns only if this program is to carry on, having said why if it should have handed over. A
/// mistake in the request is left for the start itself to report.
pub fn if_needed(commands: &[Words], log: &Log) {
    if !Platform::X86.needs_q3ded32() {
        return;
    }
    let Ok(environment) = environment::settings(env::vars_os().filter(can_be_read_twice)) else {
        return;
    };
    let request = Request { commands: commands.to_vec(), environment, ..Request::default() };
    match log::muted(|| crate::startup(&request, SystemClock::start()).map(Server::width)) {
        Ok(Width::Needs32(library)) => {
            let obstacle = hand_over(&library, &request, log);
            error!("{} is a 32-bit library, and {obstacle}", library.display());
        }
        Ok(Width::Mixed { needs_32, needs_64 }) => error!(
            "{} is a 32-bit library and {} is a 64-bit one, and one server cannot load both; \
             install the 32-bit build of the second, or the 64-bit build of the first",
            needs_32.display(),
            needs_64.display()
        ),
        Ok(Width::Ours) | Err(_) => {}
    }
}

/// A secret may come through a pipe, which must stay full for whichever program serves.
fn can_be_read_twice((name, value): &(OsString, OsString)) -> bool {
    let names_file = name.to_ascii_uppercase().as_encoded_bytes().ends_with(b"_FILE");
    !names_file || fs::metadata(value).is_ok_and(|file| file.is_file())
}

/// Returns only on failure, with the cause and the remedy.
fn hand_over(library: &Path, request: &Request, log: &Log) -> String {
    const INSTALL: &str = "copy it from q3ded's package, or build it with scripts/build32";
    let program = match env::current_exe() {
        Ok(own) => own.with_file_name(format!("q3ded32{EXE_SUFFIX}")),
        Err(cause) => return format!("q3ded cannot find its own folder ({cause}); start q3ded32"),
    };
    let shown = program.display();
    if !program.is_file() {
        return format!("{shown}, which runs those, is missing; {INSTALL}");
    }
    // A copy of this program would hand over to itself for ever.
    if Platform::of_library(&program) == Some(Platform::OURS) {
        return format!("{shown} is not a 32-bit program; {INSTALL}");
    }
    log.configure(log_options(request));
    info!("Handing over to {shown}, since {} is a 32-bit library", library.display());
    log.flush();
    format!("{shown} does not start: {}", system::replace_with(&program))
}

/// The console's format as the command line and the environment give it.
fn log_options(request: &Request) -> log::Options {
    let mut cvars = Cvars::new(&[&settings::TABLE, &q3_server::settings::TABLE]);
    for name in settings::TABLE.declarations.iter().map(|declaration| declaration.name) {
        if let Some(value) = request.text(name) {
            let _ = cvars.set_named(name, value, Source::CommandLine);
        }
    }
    log::Options { file: None, ..log::Options::from_settings(&cvars, Path::new("")) }
}
