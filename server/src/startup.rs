//! Starting a server: paths, the automatic configs, the environment and the command line.
//!
//! Each of these wins over the one before: `default.cfg`, the host's saved settings, the game's
//! saved settings, `autoexec.cfg`, the environment, `+set`. The other `+` commands run afterwards.

use std::collections::VecDeque;
use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

use q3_base::{BStr, BString, ByteSlice, Words};
use q3_cvar::{Cvars, Origin, Source, accept_all};
use q3_fs::{FileSystem, Layout};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::console::{Console, is_assignment};
use crate::settings::{
    self, COM_BASEGAME, COM_LEGACYPROTOCOL, COM_PROTOCOL, FS_BASEGAME, FS_BASEPATH, FS_CDPATH,
    FS_GAME, FS_GOGPATH, FS_HOMEPATH, FS_STEAMPATH, PROTOCOL, RCON_PASSWORD, VERSION,
};
use crate::{Event, Life, Server, Startup, admission, level, rcon};

/// Why a server could not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// A game folder has an impossible name.
    #[error(transparent)]
    Files(#[from] q3_fs::Error),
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
        let mut server = Self::new(startup, Life::Checking)?;
        server.check_commands();
        Ok(server.console.output.problems)
    }

    fn new(startup: Startup, life: Life) -> Result<Self, StartError> {
        let Startup { mut cvars, defaults, searched, environment, commands, seed, clock } = startup;
        cvars.declare(&settings::TABLE);
        let version = format!("Q3 q3ded {} {OS}-{ARCH}", env!("CARGO_PKG_VERSION"));
        cvars.set_default(VERSION, version);
        let mut console = Console::default();
        for (name, value) in &defaults {
            if let Err(refusal) = cvars.set_default_named(name, value) {
                console.output.warn(refusal);
            }
        }
        // The paths are needed before any config can be read. Mistakes are reported further down.
        for (name, value) in &environment {
            let _ = cvars.set_named(name, value, Source::Environment);
        }
        for words in commands.iter().filter(|words| is_assignment(words)) {
            cvars.execute(words, Source::CommandLine, &accept_all);
        }

        let files = FileSystem::open(layout(&cvars, cvars.get(FS_GAME)))?;
        let (now, mut random) = (clock.now(), StdRng::from_seed(seed));
        let mut server = Self {
            life,
            clock,
            now,
            cvars,
            files,
            console,
            saved: Default::default(),
            level: level::Stage::new(random.random()),
            recovery: Default::default(),
            game_depth: 0,
            game_time_limit: q3_vm::limits::TIME_LIMIT,
            plugins: Default::default(),
            next_frame: now,
            clients: Default::default(),
            link_settings: Default::default(),
            next_fragment: None,
            downloads: Default::default(),
            gate: admission::Gate::new(&mut random),
            rcon_guard: rcon::Guard::new(random.random()),
            masters: Default::default(),
            local_networks: Vec::new(),
            demo_store: None,
            download_site: None,
            metrics: Default::default(),
            times_frames: false,
            incoming: Vec::new(),
            writer: Default::default(),
            outbox: Default::default(),
            events: VecDeque::new(),
            random,
        };
        server.require_game_data(searched)?;
        server.configure(&environment, commands);
        Ok(server)
    }

    fn require_game_data(&mut self, mut searched: Vec<PathBuf>) -> Result<(), StartError> {
        self.report_file_warnings();
        if self.files.has_game_data() {
            return Ok(());
        }
        searched.extend(self.files.folders_searched().map(Path::to_owned));
        Err(StartError::NoGameData(searched))
    }

    fn configure(&mut self, environment: &[(String, BString)], commands: Vec<Words>) {
        self.run_automatic_configs();
        for (name, value) in environment {
            self.set_from_environment(name, value);
        }
        self.console.assignments =
            commands.iter().filter(|it| is_assignment(it)).cloned().collect();
        self.run_assignments();
        self.name_game(&self.cvars.get(FS_GAME).to_owned());
        self.cvars.finish_startup();

        let legacy = self.cvars.get(COM_LEGACYPROTOCOL);
        let advertised = if legacy > 0 { legacy } else { self.cvars.get(COM_PROTOCOL) };
        self.cvars.set_default(PROTOCOL, advertised.to_string());
        let _ = self.cvars.set_named(
            "//trap_GetValue",
            crate::game::EXTENSION_CALL.to_string(),
            Source::Engine,
        );
        self.follow_list_settings();
        // As in ioquake3, `+set` has had its turn, so a later `+exec` can still change its value.
        for words in commands.into_iter().filter(|words| !words.is("set")) {
            self.console.queue_from_command_line(words);
        }
    }

    fn run_assignments(&mut self) {
        for words in self.console.assignments.clone() {
            self.run_cvar_command(&words, &Origin::COMMAND_LINE);
        }
    }

    fn name_game(&mut self, game: &[u8]) {
        // Clients would take the base game's own name for a mod's.
        let is_base = game.eq_ignore_ascii_case(self.cvars.get(COM_BASEGAME));
        self.cvars.set(FS_GAME, if is_base { b"" } else { game });
        self.report_mistyped_mod();
    }

    /// Stops the match, and starts over as if the process had been started with the mod `game`.
    pub(crate) fn change_game(&mut self, game: &BStr) -> Result<(), q3_fs::Error> {
        let files = FileSystem::open(layout(&self.cvars, game))?;
        self.stop(b"Game directory changed");
        self.save_settings();
        self.files = files;
        self.report_file_warnings();

        // Whoever asked by rcon must still be able to load a map.
        let password = self.cvars.get(RCON_PASSWORD).to_owned();
        self.cvars.forget_game();
        self.cvars.restart(Source::Console);
        self.cvars.set(RCON_PASSWORD, &password);
        self.name_game(game);

        // The new game's configs run before whatever follows this command.
        let following = std::mem::take(&mut self.console.buffer);
        self.run_automatic_configs();
        self.console.buffer.follow_with(following);
        let names_password_or_game = |words: &Words| {
            [&b"rconPassword"[..], b"fs_game"]
                .iter()
                .any(|it| words.get(1).eq_ignore_ascii_case(it))
        };
        self.console.assignments.retain(|words| !names_password_or_game(words));
        self.run_assignments();
        self.gate.lists = Default::default();
        self.follow_list_settings();
        self.events.push_back(Event::RestartNetwork);
        Ok(())
    }

    /// Logs what the file system has come across.
    pub(crate) fn report_file_warnings(&mut self) {
        self.files
            .take_warnings()
            .into_iter()
            .for_each(|warning| self.console.output.warn(warning));
    }
}

/// The folders that the settings name, with `game` as the mod.
fn layout(cvars: &Cvars, game: &BStr) -> Layout {
    let path = |text: &BStr| text.to_path_lossy().into_owned();
    let base_paths =
        [FS_BASEPATH, FS_STEAMPATH, FS_GOGPATH, FS_CDPATH].map(|setting| cvars.get(setting));
    Layout {
        base_paths: base_paths.into_iter().filter(|text| !text.is_empty()).map(path).collect(),
        home_path: path(cvars.get(FS_HOMEPATH)),
        base_game: cvars.get(COM_BASEGAME).into(),
        extra_base_game: cvars.get(FS_BASEGAME).into(),
        game: game.into(),
    }
}
