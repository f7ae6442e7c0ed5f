use q3_abi::syscalls::ConsoleCalls;
use q3_abi::{Buffer, CalendarTime, CvarCopy, EntityFlags, GameError, Place, Result};
use q3_base::text::{Escaped, cut};
use q3_base::{BString, Words, info};
use q3_cvar::{Command, Flags, Origin, Refusal, Source};

use crate::commands;
use crate::env::Output;
use crate::level::info::serverinfo;
use crate::live::Live;
use crate::match_event::MatchEventKind;
use crate::parts::Parts;

/// The syscall that looks up extensions. Games find its number in the cvar `//trap_GetValue`.
pub const EXTENSION_CALL: i32 = 700;
const DESCRIBE_CALL: u32 = 582;

/// Twice what the C engines print at once. A string without its NUL can run on for megabytes.
const MAX_MESSAGE_LEN: usize = 16 << 10;
/// Games format an error in this much, and it must fit in `com_errorMessage` once escaped.
const MAX_ERROR_LEN: usize = 1024;

/// When the game wants its console text run.
const NOW: i32 = 0;
const NEXT: i32 = 1;
const LAST: i32 = 2;

fn report_refusal(output: &mut Output, refusal: Refusal) {
    output.warn_once(format_args!("the game was refused: {refusal}"));
}

impl ConsoleCalls for Live<'_> {
    fn print(&mut self, mut text: BString) -> Result {
        let Parts { env, outputs, .. } = &mut *self.parts;
        text.truncate(MAX_MESSAGE_LEN);
        env.output.print(&text);
        outputs.match_events.push(env.now, MatchEventKind::Printed { text });
        Ok(())
    }

    fn error(&mut self, text: BString) -> Result {
        Err(GameError::new(Escaped(cut(text.trim_ascii(), MAX_ERROR_LEN))))
    }

    fn milliseconds(&mut self) -> Result<i32> {
        Ok(self.parts.game_clock.read(self.parts.env.clock.now()).as_millis() as i32 & i32::MAX)
    }

    fn cvar_register(
        &mut self,
        copy: Option<Place<'_, CvarCopy>>,
        name: BString,
        default: BString,
        flags: i32,
    ) -> Result {
        match (self.parts.env.cvars.register(&name, &default, flags), copy) {
            (Ok(first), Some(copy)) => copy.set(first),
            (Ok(_), None) => {}
            (Err(refusal), _) => report_refusal(&mut self.parts.env.output, refusal),
        }
        Ok(())
    }

    fn cvar_update(&mut self, copy: Place<'_, CvarCopy>) -> Result {
        if self
            .parts
            .env
            .cvars
            .is_stale(copy.field(|c| &c.handle).get(), copy.field(|c| &c.changes).get())
            && let Some(fresh) = self.parts.env.cvars.refresh(&copy.get())
        {
            copy.set(fresh);
        }
        Ok(())
    }

    fn cvar_set(&mut self, name: BString, value: Option<BString>) -> Result {
        let written = match value {
            Some(value) => self.parts.env.cvars.set_named(name, value, Source::Game),
            None => self.parts.env.cvars.reset(name, Source::Game),
        };
        if let Err(refusal) = written {
            report_refusal(&mut self.parts.env.output, refusal);
        }
        Ok(())
    }

    fn cvar_int(&mut self, name: BString) -> Result<i32> {
        Ok(self.parts.env.cvars.value_for_game(&name).map_or(0, |value| value.int()))
    }

    fn cvar_text(&mut self, name: BString, out: Buffer<'_>) -> Result {
        out.set_text(self.parts.env.cvars.value_for_game(&name).map_or(b"", |value| value.text()));
        Ok(())
    }

    fn word_count(&mut self) -> Result<i32> {
        Ok(self.parts.console.current.len() as i32)
    }

    fn word(&mut self, index: i32, out: Buffer<'_>) -> Result {
        out.set_text(self.parts.console.current.get(usize::try_from(index).unwrap_or(usize::MAX)));
        Ok(())
    }

    fn console_text(&mut self, when: i32, text: Option<BString>) -> Result {
        let text = text.unwrap_or_default();
        let queued = match when {
            // Empty text asks for the whole buffer, which runs as soon as the game has returned.
            NOW => {
                let words = Words::parse(&text);
                let command = Command { words, origin: Origin::GAME, hints: Vec::new() };
                return commands::execute_within_game(self, &command);
            }
            NEXT => self.parts.console.buffer.insert(&text, &Origin::GAME),
            LAST => self.parts.console.buffer.append(&text, Origin::GAME),
            _ => {
                return Err(GameError::new(format_args!(
                    "it asked for console text to run at time {when}, which is not 0, 1 or 2"
                )));
            }
        };
        queued.map_err(GameError::new)
    }

    fn serverinfo(&mut self, out: Buffer<'_>) -> Result {
        // Bots ask for it many times a second, to learn the map's name.
        let published = self.level.serverinfo.as_ref();
        match published.filter(|_| !self.parts.env.cvars.has_changed(Flags::SERVERINFO)) {
            Some(info) => out.set_text(info.as_bytes()),
            None => out.set_text(serverinfo(&self.parts.env, info::MAX_LEN).info.as_bytes()),
        }
        Ok(())
    }

    fn real_time(&mut self, out: Option<Place<'_, CalendarTime>>) -> Result<i32> {
        let calendar = self.parts.env.clock.calendar();
        if let Some(out) = out {
            out.set(calendar.local);
        }
        Ok(calendar.unix as i32)
    }

    fn cvar_describe(&mut self, name: BString, help: BString) -> Result {
        self.parts.env.cvars.describe(&name, &help);
        Ok(())
    }

    fn extension(&mut self, out: Buffer<'_>, key: BString) -> Result<bool> {
        let value = match key.to_ascii_lowercase().as_slice() {
            b"svf_self_portal2_q3e" => EntityFlags::SELF_PORTAL.bits(),
            b"trap_cvar_setdescription_q3e" => DESCRIBE_CALL,
            _ => return Ok(false),
        };
        out.set_text(value.to_string().as_bytes());
        Ok(true)
    }
}
