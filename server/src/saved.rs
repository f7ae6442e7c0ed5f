//! The configs that the server runs and writes by itself.

use std::time::Duration;

use q3_base::BString;
use q3_base::text::Escaped;
use q3_cvar::{Flags, Origin, Scope};
use q3_fs::{Error, Place};

use crate::{Life, Server};

const GAME_CONFIG: &str = "q3config_server.cfg";
const HOST_CONFIG: &str = "q3ded_host.cfg";
/// A mod that changes a saved cvar in every frame must not cause a write in every frame.
const MIN_INTERVAL: Duration = Duration::from_secs(2);

/// What is known about the saved configs.
#[derive(Default)]
pub struct Saved {
    /// What the game's and the host's file hold, so that an unchanged one is not written again.
    on_disk: [Option<BString>; 2],
    has_changes: bool,
    next_write: Duration,
}

impl Saved {
    /// Whether there are changes to write.
    pub fn is_behind(&self) -> bool {
        self.has_changes
    }
}

impl Server {
    /// Runs `default.cfg`, the saved settings and `autoexec.cfg`.
    pub(crate) fn run_automatic_configs(&mut self) {
        // This one ships in a pk3, so it gets no more rights than a mod.
        let defaults = self.files.read("default.cfg");
        self.run_config_now("default.cfg", defaults, &Origin::GAME);
        let (host, game) =
            (self.files.home().read(Place::Root, HOST_CONFIG), self.files.read_loose(GAME_CONFIG));
        self.saved.on_disk = [&game, &host].map(|text| text.as_deref().ok().map(BString::from));
        self.run_config_now(HOST_CONFIG, host, &Origin::CONSOLE);
        self.run_config_now(GAME_CONFIG, game, &Origin::CONSOLE);
        // Those files are full of clients' and mods' cvars, which are nobody's typos.
        self.console.advice.forget_suspects();
        let autoexec = self.files.read_loose("autoexec.cfg");
        self.run_config_now("autoexec.cfg", autoexec, &Origin::CONSOLE);
    }

    pub(crate) fn save_settings_if_due(&mut self) {
        self.saved.has_changes |= self.cvars.take_changed(Flags::ARCHIVE);
        if self.saved.has_changes && self.now >= self.saved.next_write {
            self.save_settings();
        }
    }

    /// Writes the saved configs that are out of date.
    pub(crate) fn save_settings(&mut self) {
        (self.saved.has_changes, self.saved.next_write) = (false, self.now + MIN_INTERVAL);
        let files =
            [(Scope::Game, Place::Game, GAME_CONFIG), (Scope::Host, Place::Root, HOST_CONFIG)];
        for (index, (scope, place, name)) in files.into_iter().enumerate() {
            let saved = self.cvars.saved(scope);
            let is_current = match &self.saved.on_disk[index] {
                Some(text) => *text == saved.text,
                None => {
                    !saved.text.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"seta"))
                }
            };
            if is_current {
                continue;
            }
            for cvar in &saved.skipped {
                let cvar = Escaped(cvar);
                self.console.output.warn(format_args!(
                    "{cvar} is not saved: its value is too long, or holds a quote or a line break"
                ));
            }
            if self.write_file(place, name.as_bytes(), &saved.text) {
                self.saved.on_disk[index] = Some(saved.text);
            }
        }
    }

    /// Replaces a file in the home folder in one step, and says whether that worked.
    pub(crate) fn write_file(&mut self, place: Place, name: &[u8], text: &[u8]) -> bool {
        if self.life == Life::Checking {
            return false;
        }
        let outcome = self.files.home().write_atomic(place, name, text);
        outcome.map_err(|error| self.report_file_error(error)).is_ok()
    }

    /// Logs a failure that the operator has not heard of and can do something about.
    pub(crate) fn report_file_error(&mut self, error: Error) {
        if !matches!(error, Error::UnwritableHome(_) | Error::NotFound(_)) {
            self.console.output.warn(error);
        }
    }
}
