//! Choosing the game's code among the files. Nothing is compiled or loaded here.

use std::path::{Path, PathBuf};

use q3_base::{BYTECODE_NAME, LIBRARY_NAMES, OTHER_WIDTH_LIBRARY_NAMES, X86_LIBRARY_NAMES};
use q3_cvar::Cvars;
use q3_fs::{Error, FileSystem, GameModule, Layout};
use q3_qmm::{Config, Flags, Folders, GameFile, Qmm};
use q3_vm::Platform;
use tracing::info;

use crate::settings::{Engine, QMM_CONFIG, QMM_GAME, QMM_MOD, VM_GAME};

/// A search's result, or else what to tell the operator.
pub type Found<T> = Result<T, String>;

/// A `qmm2.json`, which chooses the game in place of `vm_game`, and the files that it names.
pub type QmmChoice = (Config, Vec<GameFile>);

/// A game's file.
pub enum File {
    Bytecode { name: String, data: Vec<u8>, holder: PathBuf },
    Library(PathBuf),
}

impl File {
    /// The file, if it is a library for this platform.
    pub fn library_for(&self, platform: Platform) -> Option<&Path> {
        let Self::Library(path) = self else { return None };
        is_for(platform, path).then_some(path)
    }
}

/// Looks for the game's file as a server of one platform would.
#[derive(Clone, Copy)]
pub struct Finder<'a> {
    qmm: &'a Qmm,
    cvars: &'a Cvars,
    files: &'a FileSystem,
    /// What a native game is called.
    names: &'static [&'static str],
}

impl<'a> Finder<'a> {
    pub fn new(qmm: &'a Qmm, cvars: &'a Cvars, files: &'a FileSystem) -> Self {
        Self { qmm, cvars, files, names: LIBRARY_NAMES }
    }

    /// The QMM set-up as it is on disk now, if there is one.
    pub fn qmm_choice(&self) -> Found<Option<QmmChoice>> {
        let with_files = |config: Config| Ok((config.game_files_named(self.names)?, config));
        let found = qmm_config(self.qmm, self.cvars, self.files.layout());
        let choice = found.and_then(|it| it.map(with_files).transpose());
        Ok(choice.map_err(|error| error.to_string())?.map(|(files, config)| (config, files)))
    }

    /// The game to run. If there is none, a library of the other width is given instead, so that
    /// its refusal can name it.
    pub fn choose(&self, qmm: Option<&QmmChoice>) -> Found<File> {
        self.choose_by_names(qmm).or_else(|problem| {
            let other = self.choose_for_other_width().ok();
            other.filter(|it| it.library_for(Platform::OTHER_WIDTH).is_some()).ok_or(problem)
        })
    }

    /// The same, by the QMM set-up that is on disk now.
    pub fn game_file(&self) -> Found<File> {
        self.choose(self.qmm_choice()?.as_ref())
    }

    /// What the server of the other width would run.
    pub fn choose_for_other_width(&self) -> Found<File> {
        let other = Self { names: OTHER_WIDTH_LIBRARY_NAMES, ..*self };
        other.choose_by_names(other.qmm_choice()?.as_ref())
    }

    fn choose_by_names(&self, qmm: Option<&QmmChoice>) -> Found<File> {
        let Some((_, files)) = qmm else {
            let missing =
                format!("no pk3 or folder has {BYTECODE_NAME}; for a native game, set vm_game 0");
            let allow_native = self.cvars.get(VM_GAME) == Engine::Native;
            return self.in_search_path(allow_native).unwrap_or(Err(missing));
        };
        files.iter().find_map(|file| self.in_file(file)).unwrap_or_else(|| {
            let files = files.iter().map(ToString::to_string).collect::<Vec<_>>().join(" or ");
            Err(format!("there is no game in {files}; set \"mod\" in qmm2.json to the game's file"))
        })
    }

    /// The mod's 32-bit library, if it has no other game code for the searching server. It runs
    /// whatever `vm_game` says, since the base game's QVM would otherwise take the mod's place.
    pub fn lone_library(&self) -> Option<PathBuf> {
        let (narrow, others): (Vec<_>, Vec<_>) =
            self.files.own_libraries().into_iter().partition(|it| is_for(Platform::X86, it));
        let is_game = |path: &PathBuf| !q3_qmm::is_proxy(path) || renamed(path).is_some();
        let is_alone = self.names == X86_LIBRARY_NAMES || others.is_empty();
        narrow.into_iter().find(|path| is_alone && is_game(path))
    }

    fn in_search_path(&self, allow_native: bool) -> Option<Found<File>> {
        let lone = self.lone_library().map(|path| Ok(GameModule::Native(path)));
        let mut modules = lone.into_iter().chain(self.files.game_modules(self.names, allow_native));
        modules.find_map(|module| match module {
            Ok(GameModule::Native(path)) => behind_proxy(path).map(Ok),
            Ok(GameModule::Bytecode { data, location }) => {
                let name = format!("{BYTECODE_NAME} in {location}");
                Some(Ok(File::Bytecode { name, data, holder: location.holder().into() }))
            }
            Err(error) => Some(Err(error.to_string())),
        })
    }

    fn in_file(&self, file: &GameFile) -> Option<Found<File>> {
        let data = match file {
            GameFile::Library(path) => return behind_proxy(path.clone()).map(Ok),
            GameFile::Searched(name) if name == BYTECODE_NAME => return self.in_search_path(false),
            GameFile::Searched(name) => match self.files.read(name) {
                Err(Error::NotFound(_) | Error::Refused { .. }) => return None,
                read => read.map_err(|error| error.to_string()),
            },
            GameFile::Bytecode(path) => {
                std::fs::read(path).map_err(|error| format!("{file}: {error}"))
            }
        };
        Some(data.map(|data| File::Bytecode {
            name: file.to_string(),
            data,
            holder: PathBuf::new(),
        }))
    }
}

pub fn qmm_config(
    qmm: &Qmm,
    cvars: &Cvars,
    layout: &Layout,
) -> Result<Option<Config>, q3_qmm::Error> {
    let [config, game, game_file] =
        [QMM_CONFIG, QMM_GAME, QMM_MOD].map(|flag| cvars.get(flag).to_string());
    qmm.find_config(qmm_folders(layout), Flags { config, game, game_file })
}

pub fn qmm_folders(layout: &Layout) -> Folders {
    Folders {
        home_path: layout.home_path.clone(),
        base_paths: layout.base_paths.clone(),
        game: String::from_utf8_lossy(layout.current_game()).into(),
        proxy: None,
    }
}

pub fn is_for(platform: Platform, library: &Path) -> bool {
    Platform::of_library(library) == Some(platform)
}

/// `library`, unless it is a QMM proxy posing as the game: then the game that it replaced.
fn behind_proxy(library: PathBuf) -> Option<File> {
    if !q3_qmm::is_proxy(&library) {
        return Some(File::Library(library));
    }
    info!("Passing over {}: it is QMM's proxy, and QMM is built in", library.display());
    renamed(&library).map(File::Library)
}

/// The game that was renamed to make way for this proxy.
fn renamed(proxy: &Path) -> Option<PathBuf> {
    let game = proxy.with_file_name(format!("qmm_{}", proxy.file_name()?.display()));
    game.is_file().then_some(game)
}
