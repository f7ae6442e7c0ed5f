//! Whether a set-up needs the 32-bit server. One process cannot load libraries of both widths.

use std::path::{Path, PathBuf};

use q3_base::X86_LIBRARY_NAMES;
use q3_cvar::Cvars;
use q3_fs::{FileSystem, Layout};
use q3_qmm::{Config, GameFile, Qmm};
use q3_vm::Platform;

use super::find::{File, Finder, is_for, qmm_config};

/// Which server can load the game and all the plugins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Width {
    /// No library asks for another server than this.
    Ours,
    /// Only the 32-bit one, because of this library.
    Needs32(PathBuf),
    /// Neither.
    Mixed {
        /// A library that is there only for 32 bits.
        needs_32: PathBuf,
        /// One that is there only for this server.
        needs_64: PathBuf,
    },
}

impl Width {
    /// Looks at the files without writing or running any. A set-up that is wrong in another way
    /// gives [`Self::Ours`], so that the start reports it.
    pub(crate) fn of(cvars: &Cvars, layout: Layout) -> Self {
        let qmm = Qmm::default();
        let Ok(config) = qmm_config(&qmm, cvars, &layout) else { return Self::Ours };
        let plugins = config.as_ref().map(Config::plugin_files).unwrap_or_default();
        let plugin_for = |wanted, other| {
            let lacking = plugins.iter().filter(|files| !files.iter().any(|it| is_for(other, it)));
            lacking.flatten().find(|file| is_for(wanted, file)).cloned()
        };
        let narrow_plugin = plugin_for(Platform::X86, Platform::OURS);
        // Indexing the pk3s can take long, and few servers have any 32-bit library.
        if narrow_plugin.is_none() && !has_x86_game(&layout, config.as_ref()) {
            return Self::Ours;
        }

        let Ok(files) = FileSystem::survey(layout) else { return Self::Ours };
        let finder = Finder::new(&qmm, cvars, &files);
        let game = finder.game_file().ok();
        let game_for = |platform| game.as_ref()?.library_for(platform).map(PathBuf::from);
        let Some(needs_32) = game_for(Platform::X86).or(narrow_plugin) else { return Self::Ours };
        let wide_game = game_for(Platform::OURS).filter(|game| !has_x86_twin(&finder, game));
        match wide_game.or_else(|| plugin_for(Platform::OURS, Platform::X86)) {
            Some(needs_64) => Self::Mixed { needs_32, needs_64 },
            None => Self::Needs32(needs_32),
        }
    }
}

/// Whether any file that could be chosen as the game is a 32-bit library.
fn has_x86_game(layout: &Layout, config: Option<&Config>) -> bool {
    let named =
        config.and_then(|it| it.game_files_named(X86_LIBRARY_NAMES).ok()).into_iter().flatten();
    let named = named.filter_map(|file| match file {
        GameFile::Library(path) => Some(path),
        GameFile::Searched(_) | GameFile::Bytecode(_) => None,
    });
    named.chain(layout.libraries(X86_LIBRARY_NAMES)).any(|path| is_for(Platform::X86, &path))
}

/// Whether the 32-bit server would run a build of its own from the same folder.
fn has_x86_twin(finder: &Finder<'_>, game: &Path) -> bool {
    let is_twin =
        |twin: File| twin.library_for(Platform::X86).map(Path::parent) == Some(game.parent());
    finder.choose_for_other_width().is_ok_and(is_twin)
}
