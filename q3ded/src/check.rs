//! `--check`: the server's own check, and then what a start would get wrong in the program's
//! settings. It holds no port and writes nothing, so it can run beside a live server.

use std::io;
use std::path::{Path, PathBuf};

use q3_base::ByteSlice;
use q3_cvar::Cvars;
use q3_server::Server;
use q3_server::settings::{COM_BASEGAME, FS_GAME, FS_HOMEPATH};
use q3_tv::Role;
use tracing::{info, warn};

use crate::clock::SystemClock;
use crate::console::Pipe;
use crate::network::Plan;
use crate::request::Request;
use crate::settings::COM_PIPEFILE;
use crate::{Failure, admin, http, log, rehearsal, tv};

/// Reports every problem, and says whether there was none.
pub fn run(request: &Request) -> Result<bool, Failure> {
    let found_by_server = Server::check(crate::startup(request, SystemClock::start())?)?;
    let cvars = rehearsal::settings(request)?;
    let folder = game_home(&cvars);
    let plan = Plan::from_settings(&cvars);
    let for_viewers = tv::viewers_plan(&request.role, &plan, &cvars);
    let plans = (request.role == Role::Game).then_some(&plan).into_iter().chain(&for_viewers);
    for address in plans.flat_map(|it| &it.listeners).filter_map(|it| it.address().ok()) {
        info!("The server would listen on UDP {address}");
    }
    let mut own = plan.problems();
    own.extend(http::problems(&cvars));
    own.extend(admin::problems(&cvars));
    own.extend(tv::problems(&request.role, &cvars));
    own.extend(Pipe::problem(&folder, cvars.get(COM_PIPEFILE)));
    own.extend(log::Options::from_settings(&cvars, &folder).file.and_then(|file| file.problem()));
    for problem in &own {
        warn!("{problem}");
    }
    let problems = found_by_server + own.len();
    info!("Problems found: {problems}");
    Ok(problems == 0)
}

fn game_home(cvars: &Cvars) -> PathBuf {
    let game = Some(cvars.get(FS_GAME)).filter(|name| !name.is_empty());
    let game = game.unwrap_or(cvars.get(COM_BASEGAME));
    cvars.get(FS_HOMEPATH).to_path_lossy().join(game.to_path_lossy())
}

/// Fails if the system would refuse to write `path`, or to make it and the folders above it.
pub fn may_write(path: &Path) -> io::Result<()> {
    let Some(existing) = path.ancestors().find(|it| it.exists()) else { return Ok(()) };
    if existing != path && !existing.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    #[cfg(unix)]
    nix::unistd::access(existing, nix::unistd::AccessFlags::W_OK)?;
    Ok(())
}
