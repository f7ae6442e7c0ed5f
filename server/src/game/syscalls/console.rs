use q3_abi::syscalls::ConsoleCalls;
use q3_abi::{Buffer, CalendarTime, CvarCopy, EntityFlags, GameError, Place, Result};
use q3_base::text::{Escaped, cut};
use q3_base::{BString, Words, info};
use q3_cvar::{Command, Flags, Origin, Refusal, Source};

use crate::Server;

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

impl Server {
    /// A mod that is refused once tends to try again in every frame.
    fn report_refusal(&mut self, refusal: Refusal) {
        let message = format!("the game was refused: {refusal}");
        if self.console.advice.is_news(message.clone().into_bytes()) {
            self.console.output.warn(message);
        }
    }
}

impl ConsoleCalls for Server {
    fn print(&mut self, text: BString) -> Result {
        self.console.output.print(cut(&text, MAX_MESSAGE_LEN));
        Ok(())
    }

    fn error(&mut self, text: BString) -> Result {
        Err(GameError::new(Escaped(cut(text.trim_ascii(), MAX_ERROR_LEN))))
    }

    fn milliseconds(&mut self) -> Result<i32> {
        Ok(self.clock.now().as_millis() as i32 & i32::MAX)
    }

    fn cvar_register(
        &mut self,
        copy: Option<Place<'_, CvarCopy>>,
        name: BString,
        default: BString,
        flags: i32,
    ) -> Result {
        match self.cvars.register(&name, &default, flags) {
            Ok(first) => copy.into_iter().for_each(|copy| copy.set(first)),
            Err(refusal) => self.report_refusal(refusal),
        }
        Ok(())
    }

    fn cvar_update(&mut self, copy: Place<'_, CvarCopy>) -> Result {
        if self.cvars.is_stale(copy.field(|c| &c.handle).get(), copy.field(|c| &c.changes).get())
            && let Some(fresh) = self.cvars.refresh(&copy.get())
        {
            copy.set(fresh);
        }
        Ok(())
    }

    fn cvar_set(&mut self, name: BString, value: Option<BString>) -> Result {
        let written = match value {
            Some(value) => self.cvars.set_named(name, value, Source::Game),
            None => self.cvars.reset(name, Source::Game),
        };
        written.err().into_iter().for_each(|refusal| self.report_refusal(refusal));
        Ok(())
    }

    fn cvar_int(&mut self, name: BString) -> Result<i32> {
        Ok(self.cvars.value_for_game(&name).map_or(0, |value| value.int()))
    }

    fn cvar_text(&mut self, name: BString, out: Buffer<'_>) -> Result {
        out.set_text(self.cvars.value_for_game(&name).map_or(b"", |value| value.text()));
        Ok(())
    }

    fn word_count(&mut self) -> Result<i32> {
        Ok(self.console.current.len() as i32)
    }

    fn word(&mut self, index: i32, out: Buffer<'_>) -> Result {
        out.set_text(self.console.current.get(usize::try_from(index).unwrap_or(usize::MAX)));
        Ok(())
    }

    fn console_text(&mut self, when: i32, text: Option<BString>) -> Result {
        let text = text.unwrap_or_default();
        let queued = match when {
            // Empty text asks for the whole buffer, which runs as soon as the game has returned.
            NOW => {
                return self.execute(&Command {
                    words: Words::parse(&text),
                    origin: Origin::GAME,
                    hints: Vec::new(),
                });
            }
            NEXT => self.console.buffer.insert(&text, &Origin::GAME),
            LAST => self.console.buffer.append(&text, Origin::GAME),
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
        let published = self.level.get()?.serverinfo.as_ref();
        match published.filter(|_| !self.cvars.has_changed(Flags::SERVERINFO)) {
            Some(info) => out.set_text(info.as_bytes()),
            None => out.set_text(Server::serverinfo(self, info::MAX_LEN).info.as_bytes()),
        }
        Ok(())
    }

    fn real_time(&mut self, out: Option<Place<'_, CalendarTime>>) -> Result<i32> {
        let calendar = self.clock.calendar();
        out.into_iter().for_each(|out| out.set(calendar.local));
        Ok(calendar.unix as i32)
    }

    fn cvar_describe(&mut self, name: BString, help: BString) -> Result {
        self.cvars.describe(&name, &help);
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
