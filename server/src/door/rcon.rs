//! The remote console.
//!
//! The right password is never rate-limited. Wrong ones make their source wait longer and longer,
//! and while it waits even the right one is ignored, so that guessing faster gains nothing. Two
//! things keep that from locking an admin out. A wrong password that is only repeated is no new
//! guess, and a socket that has given the right one is heard until it gives a wrong one.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use q3_base::ByteSlice;
use q3_base::text::Escaped;
use q3_cvar::{Cvars, names_a_password};
use q3_net::connectionless::Reply;
use q3_net::limits::MAX_PRINT;
use siphasher::sip::SipHasher13;
use subtle::ConstantTimeEq;
use tracing::info;

use super::Door;
use crate::env::Env;
use crate::outputs::Outputs;
use crate::outside::Outbox;
use crate::rate::{Allowance, PerSource, Rate};
use crate::settings::{RCON_PASSWORD, RCON_PASSWORD2};

/// Mistakes that cost nothing.
const FREE_TRIES: u32 = 5;
/// The wait doubles from a second up to this, and mistakes are forgotten after twice as long.
const MAX_WAIT: Duration = Duration::from_mins(4);
/// Guesses from all sources together. Beyond it, only those who have been right before are heard.
const ALL_GUESSES: Rate = Rate::per_second(10, 50);

const REPEATS: Rate = Rate::per_second(1, 4);

#[derive(Clone, Default)]
struct Record {
    mistakes: u32,
    ignored_until: Duration,
    /// Keyed hashes of its latest wrong passwords, the newest first.
    known_wrong: [u64; 4],
    /// Limits the answers to those.
    repeats: Allowance,
}

/// Slows down those who guess passwords.
pub struct Guard {
    guessers: PerSource<Record>,
    /// Apart from the guessers, so that a flood of those cannot push an operator out.
    /// Each has the latest ports from which the right password came.
    operators: PerSource<Option<[u16; 4]>>,
    hasher: SipHasher13,
    all_guesses: Allowance,
}

impl Guard {
    /// With a secret key for its tables.
    pub fn new(key: [u8; 16]) -> Self {
        Self {
            guessers: PerSource::new(key),
            operators: PerSource::new(key),
            hasher: SipHasher13::new_with_key(&key),
            all_guesses: Allowance::default(),
        }
    }

    fn hears(&self, from: SocketAddr, now: Duration) -> bool {
        let ports = self.operators.get(from.ip()).copied().flatten();
        from.port() != 0 && ports.is_some_and(|ports| ports.contains(&from.port()))
            || self.guessers.get(from.ip()).is_none_or(|record| now >= record.ignored_until)
                && (self.all_guesses.is_available(ALL_GUESSES, now) || ports.is_some())
    }

    fn note_right(&mut self, from: SocketAddr) {
        let ports = self.operators.entry(from.ip()).get_or_insert_default();
        if !ports.contains(&from.port()) {
            ports.rotate_right(1);
            ports[0] = from.port();
        }
    }

    /// Whether to answer a wrong password, if it has been judged before.
    fn answers_repeat(&mut self, source: IpAddr, password: &[u8], now: Duration) -> Option<bool> {
        let (hash, record) = (self.hasher.hash(password), self.guessers.entry(source));
        record.known_wrong.contains(&hash).then(|| record.repeats.take(REPEATS, now))
    }

    /// Gives the time for which the source will now be ignored.
    fn note_mistake(&mut self, from: SocketAddr, password: &[u8], now: Duration) -> Duration {
        self.all_guesses.take(ALL_GUESSES, now);
        if self.operators.get(from.ip()).is_some() {
            let ports = self.operators.entry(from.ip()).iter_mut().flatten();
            ports.filter(|port| **port == from.port()).for_each(|port| *port = 0);
        }
        let record = self.guessers.entry(from.ip());
        record.known_wrong.rotate_right(1);
        record.known_wrong[0] = self.hasher.hash(password);
        let is_forgiven = now > record.ignored_until + MAX_WAIT * 2;
        record.mistakes = if is_forgiven { 1 } else { record.mistakes.saturating_add(1) };
        let doublings = record.mistakes.checked_sub(FREE_TRIES);
        let wait = doublings
            .map_or(Duration::ZERO, |doublings| Duration::from_secs(1 << doublings.min(16)));
        record.ignored_until = now + wait.min(MAX_WAIT);
        wait.min(MAX_WAIT)
    }
}

/// Takes a time that depends only on the guess, so it does not give away even the length.
fn is_right(password: &[u8], guess: &[u8]) -> bool {
    let pairs = password.iter().cycle().zip(guess);
    let same = pairs.fold(password.len().ct_eq(&guess.len()), |same, (a, b)| same & a.ct_eq(b));
    !password.is_empty() && bool::from(same)
}

impl Door {
    /// Whether an rcon command may run. If not, its sender has been given whatever answer is due.
    pub(super) fn approves_rcon(
        &mut self,
        env: &Env,
        outputs: &mut Outputs,
        from: SocketAddr,
        password: &[u8],
        command: &[u8],
    ) -> bool {
        let source = from.ip();
        let is_exempt = self.limits.is_exempt(source, &env.cvars);
        if !is_exempt && !self.rcon_guard.hears(from, env.now) {
            outputs.metrics.drops.rcon += 1;
            return false;
        }
        let passwords = [RCON_PASSWORD, RCON_PASSWORD2].map(|setting| env.cvars.get(setting));
        if passwords.iter().any(|known| is_right(known, password)) {
            self.rcon_guard.note_right(from);
            let secret = first_secret(&env.cvars, command);
            let (shown, mask) = secret.map_or((command, ""), |end| (&command[..end], " ********"));
            info!("Rcon from {source}: {}{mask}", Escaped(shown));
            // The rest would be arguments of the first command, which may say them to the players.
            let is_chained =
                secret.is_some() && shown.split_str("\"").step_by(2).any(|it| it.contains(&b';'));
            if is_chained {
                let answer =
                    b"rcon runs one command, so ; is ordinary text. Send a password on its own.\n";
                send_output(&mut outputs.outbox, from, answer);
            }
            return !is_chained;
        }
        // The command is not logged: after an unquoted password it holds the rest of that.
        match (!is_exempt).then(|| self.rcon_guard.answers_repeat(source, password, env.now)) {
            Some(Some(false)) => {
                outputs.metrics.drops.rcon += 1;
                return false;
            }
            Some(None) => match self.rcon_guard.note_mistake(from, password, env.now).as_secs() {
                0 => info!("Bad rcon from {source}"),
                wait => info!("Bad rcon from {source}, which is now ignored for {wait} s"),
            },
            Some(Some(true)) | None => info!("Bad rcon from {source}"),
        }
        let answer = match passwords.iter().all(|known| known.is_empty()) {
            true => "No rconpassword set on the server.\n",
            false => "Bad rconpassword.\n",
        };
        send_output(&mut outputs.outbox, from, answer.as_bytes());
        false
    }
}

/// Sends at least one packet, ending each at a line break if it can.
pub fn send_output(outbox: &mut Outbox, to: SocketAddr, mut output: &[u8]) {
    loop {
        let line_end = || output[..MAX_PRINT].rfind_byte(b'\n').map_or(MAX_PRINT, |at| at + 1);
        let packet;
        (packet, output) =
            output.split_at(if output.len() > MAX_PRINT { line_end() } else { output.len() });
        outbox.reply(to, Reply::Print(packet.as_bstr()));
        if output.is_empty() {
            return;
        }
    }
}

/// Where the first word ends that names a password setting or nearly does, if more follows it.
fn first_secret(cvars: &Cvars, command: &[u8]) -> Option<usize> {
    // A mod's password may not have been registered, but a plain word in chat is not a setting.
    let is_secret = |word: &[u8]| {
        let is_plain = ["pass", "password", "secret", "token"]
            .iter()
            .any(|it| word.eq_ignore_ascii_case(it.as_bytes()));
        match cvars.lookup(word) {
            Some(variable) => variable.is_secret(),
            None => !is_plain && (names_a_password(word) || cvars.nearest_secret(word).is_some()),
        }
    };
    let mut end = 0;
    command.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').find_map(|word| {
        end += word.len() + 1;
        (end < command.trim_ascii_end().len() && is_secret(word)).then_some(end - 1)
    })
}
