//! Finds what the configs will set, before they run.
//!
//! `+exec server.cfg` sets the port and loads a map in one go, yet the sockets and the log must be
//! open before that map. So the command line first runs on a second server, which is in the mode of
//! `--check` and so loads and writes nothing. `--health` finds the port in the same way.

use q3_cvar::{Cvars, Source};
use q3_server::Server;

use crate::clock::SystemClock;
use crate::request::Request;
use crate::{Failure, log, settings};

/// The settings as they will be once the command line has run. Nothing is logged, since the real
/// server reports the same mistakes.
pub fn settings(request: &Request) -> Result<Cvars, Failure> {
    log::muted(|| Ok(Server::rehearse(crate::startup(request, SystemClock::start())?)?))
}

/// Gives `cvars` the program's own settings from `rehearsed`, ahead of the configs that hold them.
pub fn adopt(cvars: &mut Cvars, rehearsed: &Cvars, request: &Request) {
    for name in settings::TABLE.declarations.iter().map(|declaration| declaration.name) {
        let is_chosen = rehearsed.lookup(name).is_some_and(|variable| variable.is_chosen());
        if let Some(value) = rehearsed.value(name)
            && is_chosen
            && request.variable(name).is_none()
        {
            let _ = cvars.set_named(name, value.text(), Source::Config);
        }
    }
}
