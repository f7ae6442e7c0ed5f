//! A server's files and command line, before it starts.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use q3_abi::CalendarTime;
use q3_base::{BString, Words};
use q3_cvar::Cvars;
use q3_server::{Calendar, Clock, Feature, Server, StartError, Startup};
use q3_testkit::{BASEOA, OPENARENA, qagame_qvm, write_pk3};
use q3_tv::{Role, Tv};
use tempfile::TempDir;

use crate::{Arena, Log, Shelf};

/// The mod folder that holds the bytecode of [`Setup::qvm`].
pub const QVM_MOD: &str = "qvm";

/// A library has one set of globals in a process, so only one test at a time can run it.
static NATIVE_GAME: Mutex<()> = Mutex::new(());

/// A clock that stands still until it is set. It starts at midnight on 1 January 2030.
#[derive(Clone, Default)]
pub(crate) struct SimulatedClock(pub Rc<Cell<Duration>>);

impl Clock for SimulatedClock {
    fn now(&self) -> Duration {
        self.0.get()
    }

    /// Every month has 28 days, which keeps dates valid and in order.
    fn calendar(&self) -> Calendar {
        let seconds = self.now().as_secs() as i32;
        let days = seconds / 86_400;
        let local = CalendarTime {
            second: seconds % 60,
            minute: seconds / 60 % 60,
            hour: seconds / 3600 % 24,
            day: days % 28 + 1,
            month: days / 28 % 12,
            year: 130 + days / (28 * 12),
            ..CalendarTime::default()
        };
        Calendar { unix: 1_893_456_000 + i64::from(seconds), local }
    }
}

/// A server that is about to start on OpenArena's data, with a home folder of its own.
pub struct Setup {
    /// Where its demos go.
    pub shelf: Shelf,
    pub(crate) home: TempDir,
    pub(crate) clock: SimulatedClock,
    pub(crate) _native_game: Option<MutexGuard<'static, ()>>,
    role: Role,
    game: &'static str,
    commands: Vec<Words>,
    environment: Vec<(String, BString)>,
    features: Cell<Vec<Box<dyn Feature>>>,
    seed: u8,
    time_limit: Duration,
}

impl Setup {
    /// With ioquake3's game as bytecode. A slow machine must not make that look like a runaway.
    pub fn qvm() -> Self {
        Self { time_limit: Duration::from_mins(10), ..Self::with_bytecode(&qagame_qvm()) }
    }

    /// With this QVM as the game.
    pub fn with_bytecode(image: &[u8]) -> Self {
        Self::new(QVM_MOD).set("fs_game", QVM_MOD).pk3("game.pk3", &[("vm/qagame.qvm", image)])
    }

    /// With OpenArena's own game, which Debian ships as a library for this machine.
    pub fn native() -> Self {
        let lock = NATIVE_GAME.lock().unwrap_or_else(PoisonError::into_inner);
        Self { _native_game: Some(lock), ..Self::new(BASEOA) }
    }

    /// With nothing but the files that are added to it.
    pub fn without_data() -> Self {
        let setup = Self::new(BASEOA);
        let home = setup.home().display().to_string();
        setup.set("fs_basepath", home)
    }

    fn new(game: &'static str) -> Self {
        let home = tempfile::tempdir().expect("a temporary folder");
        let (shelf, clock, commands, environment, features) = Default::default();
        let time_limit = q3_vm::limits::TIME_LIMIT;
        Self {
            shelf,
            home,
            clock,
            _native_game: None,
            role: Role::Game,
            game,
            commands,
            environment,
            features,
            seed: 1,
            time_limit,
        }
    }

    /// Adds `+set name value`.
    pub fn set(mut self, name: &str, value: impl ToString) -> Self {
        self.commands.push(Words::from_words(["set", name, &value.to_string()]));
        self
    }

    /// Adds a `+` command.
    pub fn command(mut self, line: &str) -> Self {
        self.commands.push(Words::parse(line));
        self
    }

    /// Adds the environment variable `Q3_<name>`.
    pub fn environment(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Adds a feature, after the usual ones.
    pub fn feature(mut self, feature: impl Feature + 'static) -> Self {
        self.features.get_mut().push(Box::new(feature));
        self
    }

    /// Makes it a relay or a replay.
    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Chooses another run of chance.
    pub fn seed(self, seed: u8) -> Self {
        Self { seed, ..self }
    }

    /// Writes a file into the game's folder.
    pub fn file(self, name: &str, data: impl AsRef<[u8]>) -> Self {
        let path = self.game_folder().join(name);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a writable folder");
        fs::write(path, data).expect("a writable file");
        self
    }

    /// Writes a pk3 into the game's folder.
    pub fn pk3(self, name: &str, files: &[(&str, &[u8])]) -> Self {
        write_pk3(&self.game_folder().join(name), files);
        self
    }

    /// Puts ioquake3's bytecode into another game's folder, so that it runs on every platform.
    pub fn with_game_in(self, folder: &str) -> Self {
        self.pk3(&format!("../{folder}/zz-game.pk3"), &[("vm/qagame.qvm", &qagame_qvm())])
    }

    /// The home folder.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// The game's folder in that.
    pub fn game_folder(&self) -> PathBuf {
        self.home().join(self.game)
    }

    /// Starts the server and runs its command line.
    pub fn start(self) -> Arena {
        self.try_start().unwrap_or_else(|error| panic!("the server did not start: {error}"))
    }

    /// The same, for a server that may refuse to.
    pub fn try_start(self) -> Result<Arena, StartError> {
        let log = Log::begin();
        let mut server = Server::start(self.startup())?;
        server.set_game_time_limit(self.time_limit);
        Ok(Arena::new(server, self, log))
    }

    /// Runs `--check`, and gives the problems that it logged.
    pub fn check(&self) -> Vec<String> {
        let log = Log::begin();
        let count = Server::check(self.startup()).expect("game data");
        assert_eq!(count, log.problems().len());
        log.problems()
    }

    fn startup(&self) -> Startup {
        let home = self.home().to_str().expect("a UTF-8 path");
        // The masters are empty so that no test can reach one by mistake.
        let defaults = [
            ("fs_basepath", OPENARENA),
            ("fs_homepath", home),
            ("com_basegame", BASEOA),
            ("sv_master1", ""),
            ("sv_master2", ""),
        ];
        let bans = q3_bans::Bans::default();
        let admin = q3_admin::Admin::new(bans.register());
        let demos = q3_demos::Demos::new(admin.watch_demos(Box::new(self.shelf.clone())));
        let tv = Tv::new(self.role.clone(), admin.watch_demos(Box::new(self.shelf.clone())));
        let usual: [Box<dyn Feature>; 4] =
            [Box::new(bans), Box::new(demos), Box::new(tv), Box::new(admin)];
        Startup {
            features: usual.into_iter().chain(self.features.take()).collect(),
            cvars: Cvars::new(&[]),
            defaults: defaults.map(|(name, value)| (name.into(), value.into())).into(),
            searched: Vec::new(),
            environment: self.environment.clone(),
            commands: self.commands.clone(),
            seed: [self.seed; 32],
            is_attended: true,
            clock: Box::new(self.clock.clone()),
            trust: q3_vm::testing::TRUST,
        }
    }
}
