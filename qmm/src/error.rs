//! Why a level cannot start with plugins, and why one plugin cannot be loaded.

use std::env::consts::DLL_SUFFIX;
use std::path::PathBuf;

use crate::plugin::Interface;

/// A set-up with which no level can start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The config or the command line names another game.
    #[error("the QMM game code {0:?} belongs to another engine; use \"auto\" or \"Q3A\"")]
    OtherEngine(String),
    /// The config that was asked for cannot be used.
    #[error("the QMM config {name:?} {cause}")]
    Config {
        /// Its name as it was given.
        name: String,
        /// What is wrong with it.
        cause: PathError,
    },
    /// The game that was asked for cannot be used.
    #[error("the QMM mod {name:?} {cause}")]
    Game {
        /// Its name as it was given.
        name: String,
        /// What is wrong with it.
        cause: PathError,
    },
}

/// Why a name leads to no file that may be used. Each message continues a sentence about the name.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message describes it")]
pub enum PathError {
    #[error("was not found; looked for {}", list(.0))]
    NotFound(Vec<PathBuf>),
    #[error("leads out of the home path and the base path; give it as an absolute path")]
    LeavesRoot,
    #[error(
        "is the file {}, and a mod could write a file with such a name; \
         rename it to end in {DLL_SUFFIX}", .0.display()
    )]
    WritableLibrary(PathBuf),
    #[error(
        "is the file {}, which a mod could write; \
         name it qmm2.json, or move it out of the home path", .0.display()
    )]
    WritableConfig(PathBuf),
}

fn list(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" and ")
}

/// Why a file did not become a plugin.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PluginError {
    #[error(
        "it is a library for {found}, and this server runs on {wanted}; \
         install the plugin's build for {wanted}"
    )]
    WrongPlatform { found: String, wanted: String },
    #[error("the file is cut short; copy it again")]
    CutShort,
    #[error("the system cannot load it: {0}")]
    Refused(String),
    #[error("it does not export {0}, which every QMM plugin must")]
    MissingExport(&'static str),
    #[error("its QMM_Query gave no description")]
    NoInfo,
    #[error(
        "it is built for plugin interface {0}, and this server supports {supported}; \
         use a release of the plugin for QMM 2.0 to 2.6", supported = Interface::SUPPORTED
    )]
    Unsupported(Interface),
    #[error("it is already loaded")]
    Duplicate,
    #[error("it declined to attach; check that it is built for Q3A")]
    Declined,
}
