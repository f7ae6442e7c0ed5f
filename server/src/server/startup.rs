//! Starting a server.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

use q3_base::{BString, Words};
use q3_cvar::{Cvars, Source, accept_all};
use q3_vm::NativeTrust;

use super::Server;
use crate::console::is_assignment;
use crate::door::Door;
use crate::drain::Drain;
use crate::env::{Env, Life, Output};
use crate::feature::{Feature, Features};
use crate::game::Width;
use crate::outside::Clock;
use crate::parts::Parts;
use crate::settings::{self, FS_GAME, VERSION};
use crate::stage::{self, Stage};

/// All that a server starts from.
pub struct Startup {
    /// The settings of the program around the server. Table number 0 is the server's own.
    pub cvars: Cvars,
    /// Values that replace declared defaults, such as the paths of the game that was detected.
    pub defaults: Vec<(String, BString)>,
    /// The folders in which the program looked for a game, to be named if there is no data.
    pub searched: Vec<PathBuf>,
    /// Settings from the environment, named in any case. They win over configs.
    pub environment: Vec<(String, BString)>,
    /// The `+` commands of the command line.
    pub commands: Vec<Words>,
    /// The root of all randomness, challenges included, so it must be secret.
    pub seed: [u8; 32],
    /// The time.
    pub clock: Box<dyn Clock>,
    /// The permission to load native games and plugins.
    pub trust: NativeTrust,
    /// Whether someone is at a terminal. If not, a start that can come to nothing is a failure.
    pub is_attended: bool,
    /// What is added to the server. Where two veto, the first decides.
    pub features: Vec<Box<dyn Feature>>,
}

/// Why a server could not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The mod is not installed, or a game folder has an impossible name.
    #[error("{0}")]
    Folder(String),
    /// There are no pk3s or maps.
    #[error(
        "no game data found. These folders were searched:\n{}\
         Copy pak0.pk3 to pak8.pk3 from your Quake III Arena into a baseq3 folder in one of them, \
         or name the folder that holds baseq3 with +set fs_basepath FOLDER. \
         For a free game, install OpenArena (on Debian and Ubuntu: apt install openarena-server).",
        .0.iter().map(|folder| format!("    {}\n", folder.display())).collect::<String>()
    )]
    NoGameData(Vec<PathBuf>),
}

impl Server {
    /// Runs the automatic configs and queues the command line, for [`Self::advance`] to run.
    pub fn start(startup: Startup) -> Result<Self, StartError> {
        Self::new(startup, Life::Serving)
    }

    /// Runs the command line without loading a map or saving anything, and counts the problems.
    pub fn check(startup: Startup) -> Result<usize, StartError> {
        let Self { mut parts, mut stage, .. } = Self::new(startup, Life::Checking)?;
        stage.check(&mut parts);
        Ok(parts.env.output.problems)
    }

    /// The settings as the command line would leave them. No map is loaded, and nothing is saved.
    pub fn rehearse(startup: Startup) -> Result<Cvars, StartError> {
        let Self { mut parts, mut stage, .. } = Self::new(startup, Life::Rehearsing)?;
        stage.run_all(&mut parts);
        Ok(parts.env.cvars)
    }

    /// Whether this start needs the 32-bit server. No config is run, since none can change the
    /// folders or the QMM set-up, and nothing is written.
    pub fn width(mut startup: Startup) -> Width {
        set_first_values(&mut startup, &mut Output::default());
        let cvars = &startup.cvars;
        Width::of(cvars, stage::layout(cvars, cvars.get(FS_GAME)))
    }

    fn new(mut startup: Startup, life: Life) -> Result<Self, StartError> {
        let mut output = Output::default();
        set_first_values(&mut startup, &mut output);
        let Startup { cvars, mut searched, clock, mut features, .. } = startup;
        let files = stage::open_files(&cvars, cvars.get(FS_GAME)).map_err(StartError::Folder)?;
        let mut env = Env { output, life, ..Env::new(cvars, files, clock, startup.seed) };
        env.report_file_warnings();
        if !env.files.has_game_data() {
            searched.extend(env.files.folders_searched().map(Path::to_owned));
            return Err(StartError::NoGameData(searched));
        }

        if life == Life::Serving {
            env.files.home().clear_drafts();
            env.files.forget_deleted_mod_files();
        }
        features.push(Box::new(Drain::default()));
        let (stage, door) = (Stage::new(&mut env, startup.trust), Door::new(&mut env));
        let (outputs, console, clients, game_clock) = Default::default();
        let features = Features(features);
        let mut parts = Parts { env, outputs, console, clients, door, features, game_clock };
        parts.console.is_attended = startup.is_attended;
        stage::configure(&mut parts, &startup.environment, startup.commands);
        Ok(Self { parts, stage, incoming: Vec::new() })
    }
}

/// Declares the settings, and gives them the values that are known before any config can be read.
/// The paths are among those.
fn set_first_values(startup: &mut Startup, output: &mut Output) {
    let cvars = &mut startup.cvars;
    cvars.declare(&settings::TABLE);
    for table in startup.features.iter().filter_map(|feature| feature.settings()) {
        cvars.declare(table);
    }
    // Browsers look for the `Q3`, and ExcessivePlus for a point release after it.
    cvars.set_default(VERSION, format!("Q3 1.32 q3ded {} {OS}-{ARCH}", env!("CARGO_PKG_VERSION")));
    for (name, value) in &startup.defaults {
        if let Err(refusal) = cvars.set_default_named(name, value) {
            output.warn(refusal);
        }
    }
    // These are set again after the configs, and their mistakes are reported then.
    for (name, value) in &startup.environment {
        let _ = cvars.set_named(name, value, Source::Environment);
    }
    for words in startup.commands.iter().filter(|words| is_assignment(words)) {
        cvars.execute(words, Source::CommandLine, &accept_all);
    }
}
