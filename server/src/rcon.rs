//! The remote console.
//!
//! The right password is never rate-limited. Wrong ones make their source wait longer and longer,
//! and while it waits even the right one is ignored, so that guessing faster gains nothing.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use q3_base::text::Escaped;
use q3_base::{BStr, ByteSlice, Words};
use q3_cvar::Flags;
use q3_net::connectionless::Reply;
use q3_net::limits::MAX_PRINT;
use subtle::ConstantTimeEq;
use tracing::info;

use crate::Server;
use crate::rate::{Allowance, PerSource, Rate};
use crate::settings::{RCON_PASSWORD, RCON_PASSWORD2};

/// Mistakes that cost nothing.
const FREE_TRIES: u32 = 5;
/// The wait doubles from a second up to this, and mistakes are forgotten after twice as long.
const MAX_WAIT: Duration = Duration::from_mins(4);
/// Guesses from all sources together. Beyond it, only those who have been right before are heard.
const ALL_GUESSES: Rate = Rate::per_second(10, 50);

#[derive(Clone, Default)]
struct Record {
    mistakes: u32,
    ignored_until: Duration,
}

/// Slows down those who guess passwords.
pub struct Guard {
    guessers: PerSource<Record>,
    /// Apart from the guessers, so that a flood of those cannot push an operator out.
    operators: PerSource<bool>,
    all_guesses: Allowance,
}

impl Guard {
    /// With a secret key for its tables.
    pub fn new(key: [u8; 16]) -> Self {
        Self {
            guessers: PerSource::new(key),
            operators: PerSource::new(key),
            all_guesses: Allowance::default(),
        }
    }

    fn hears(&self, source: IpAddr, now: Duration) -> bool {
        self.guessers.get(source).is_none_or(|record| now >= record.ignored_until)
            && (self.all_guesses.is_available(ALL_GUESSES, now)
                || self.operators.get(source) == Some(&true))
    }

    fn note_mistake(&mut self, source: IpAddr, now: Duration) {
        self.all_guesses.take(ALL_GUESSES, now);
        let record = self.guessers.entry(source);
        let is_forgiven = now > record.ignored_until + MAX_WAIT * 2;
        record.mistakes = if is_forgiven { 1 } else { record.mistakes.saturating_add(1) };
        let doublings = record.mistakes.checked_sub(FREE_TRIES);
        let wait = doublings
            .map_or(Duration::ZERO, |doublings| Duration::from_secs(1 << doublings.min(16)));
        record.ignored_until = now + wait.min(MAX_WAIT);
    }
}

/// Takes a time that depends only on the guess, so it does not give away even the length.
fn is_right(password: &[u8], guess: &[u8]) -> bool {
    let pairs = password.iter().cycle().zip(guess);
    let same = pairs.fold(password.len().ct_eq(&guess.len()), |same, (a, b)| same & a.ct_eq(b));
    !password.is_empty() && bool::from(same)
}

impl Server {
    pub(crate) fn answer_rcon(&mut self, from: SocketAddr, password: &[u8], command: &[u8]) {
        let source = from.ip();
        let is_exempt = self.gate.limits.is_exempt(source, &self.cvars);
        if !is_exempt && !self.rcon_guard.hears(source, self.now) {
            self.metrics.drops.rcon += 1;
            return;
        }
        let passwords = [RCON_PASSWORD, RCON_PASSWORD2].map(|setting| self.cvars.get(setting));
        let output = if passwords.iter().any(|known| is_right(known, password)) {
            *self.rcon_guard.operators.entry(source) = true;
            info!("Rcon from {source}: {}", Escaped(&self.without_secrets(command)));
            self.run_command(command)
        } else {
            // The command is not logged: after an unquoted password it holds the rest of that.
            info!("Bad rcon from {source}");
            let is_unset = passwords.iter().all(|known| known.is_empty());
            if !is_exempt {
                self.rcon_guard.note_mistake(source, self.now);
            }
            (if is_unset { "No rconpassword set on the server.\n" } else { "Bad rconpassword.\n" })
                .into()
        };
        self.send_output(from, &output);
    }

    /// Sends at least one packet, ending each at a line break if it can.
    fn send_output(&mut self, to: SocketAddr, mut output: &[u8]) {
        loop {
            let line_end = || output[..MAX_PRINT].rfind_byte(b'\n').map_or(MAX_PRINT, |at| at + 1);
            let packet;
            (packet, output) =
                output.split_at(if output.len() > MAX_PRINT { line_end() } else { output.len() });
            self.outbox.reply(to, Reply::Print(packet.as_bstr()));
            if output.is_empty() {
                return;
            }
        }
    }

    /// A command for the log: cut after the name of a secret setting, or a near miss of one.
    fn without_secrets(&self, command: &[u8]) -> Vec<u8> {
        let words = Words::parse(command);
        let is_secret = |word: &BStr| {
            self.cvars.lookup(word).is_some_and(|variable| variable.flags().contains(Flags::SECRET))
                || self.cvars.nearest_secret(word).is_some()
        };
        match (0..words.len().min(2)).find(|&index| is_secret(words.get(index))) {
            Some(index) => {
                let name = words.get(index).split_str("=").next().unwrap_or_default();
                let verb = if index == 1 { words.get(0).as_bytes() } else { b"" };
                [verb, b" ", name, b" ********"].concat().trim_ascii_start().into()
            }
            None => command.into(),
        }
    }
}
