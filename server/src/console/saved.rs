//! The configs that the server writes by itself.

use std::time::Duration;

use q3_base::BString;
use q3_base::text::Escaped;
use q3_cvar::{Flags, Scope};
use q3_fs::HomeFolder;

use crate::env::Env;

/// The saved settings of one game, in its folder.
pub const GAME_CONFIG: &str = "q3config_server.cfg";
/// Those that all games share, in the home folder.
pub const HOST_CONFIG: &str = "q3ded_host.cfg";
/// A mod that changes a saved cvar in every frame must not cause a write in every frame.
const MIN_INTERVAL: Duration = Duration::from_secs(2);

/// What is known about the saved configs.
#[derive(Default)]
pub struct Saved {
    /// What the game's and the host's file hold, so that an unchanged one is not written again.
    on_disk: [Option<BString>; 2],
    has_changes: bool,
    next_write: Duration,
    /// Whether the last write failed. That is said once, and tried again until it works.
    is_failing: bool,
}

impl Saved {
    /// Whether there are changes to write.
    pub fn is_behind(&self) -> bool {
        self.has_changes
    }

    /// Notes what the game's and the host's file hold.
    pub fn note_read(&mut self, texts: [Option<&[u8]>; 2]) {
        self.on_disk = texts.map(|text| text.map(BString::from));
    }

    /// Saves if a setting has changed, and the last write was long enough ago.
    pub fn save_if_due(&mut self, env: &mut Env) {
        self.has_changes |= env.cvars.take_changed(Flags::ARCHIVE);
        if self.has_changes && env.now >= self.next_write {
            self.save(env);
        }
    }

    /// Writes the saved configs that are out of date.
    pub fn save(&mut self, env: &mut Env) {
        (self.has_changes, self.next_write) = (false, env.now + MIN_INTERVAL);
        let was_failing = std::mem::take(&mut self.is_failing);
        let files = [
            (Scope::Game, HomeFolder::Game, GAME_CONFIG),
            (Scope::Host, HomeFolder::Root, HOST_CONFIG),
        ];
        for (index, (scope, folder, name)) in files.into_iter().enumerate() {
            let saved = env.cvars.saved(scope);
            let is_current = match &self.on_disk[index] {
                Some(text) => *text == saved.text,
                None => {
                    !saved.text.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"seta"))
                }
            };
            if is_current {
                continue;
            }
            for cvar in saved.skipped.iter().filter(|_| !was_failing) {
                let cvar = Escaped(cvar);
                env.output.warn(format_args!(
                    "{cvar} is not saved: its value is too long, or holds a quote or a line break"
                ));
            }
            match env.files.home().write_atomic(folder, name, &saved.text) {
                Ok(()) => self.on_disk[index] = Some(saved.text),
                Err(error) => {
                    (self.has_changes, self.is_failing) = (env.files.home().is_writable(), true);
                    if !was_failing {
                        env.report_file_error(error);
                    }
                }
            }
        }
    }
}
