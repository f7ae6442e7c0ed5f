//! Why a level cannot start with plugins, and why one plugin cannot be loaded.

use std::env::consts::DLL_SUFFIX;
use std::path::PathBuf;

use crate::interface::Interface;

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
    #[error("it is {}", .0.explain("plugin"))]
    WrongPlatform(q3_vm::Platform),
    #[error(transparent)]
    Library(q3_vm::LibraryError),
    #[error("it does not export {0}, which every QMM plugin must")]
    MissingExport(&'static str),
    #[error("its QMM_Query gave no description")]
    NoInfo,
    #[error("its QMM_Query gave no place for the helpers or the variables, as interface 6 must")]
    NoStructs,
    #[error(
        "it is built for plugin interface {0}, and this server supports {supported}; {remedy}",
        supported = Interface::SUPPORTED, remedy = .0.remedy()
    )]
    Unsupported(Interface),
    #[error("it does not allow loading by command; list it in qmm2.json, and restart the map")]
    NotByCommand,
    #[error("it is already loaded")]
    Duplicate,
    #[error("it declined to attach; check that it is built for {0}")]
    Declined(&'static str),
}
