//! Telling which settings hold passwords, and keeping those out of text that is shown or stored.

use q3_base::{ByteSlice, Words};
use q3_cvar::{Cvars, Flags, Variable};

/// Stands for a secret. It says nothing of the length.
pub const MASK: &str = "********";
/// Mods and plugins do not declare their secrets, so these parts of a name have to give them away.
/// The short ones also catch typing mistakes.
const SECRET_WORDS: [&str; 11] =
    ["pass", "pasw", "psw", "pss", "pw", "rcon", "secret", "token", "key", "login", "auth"];
/// A shorter value would be found in harmless text, so it is masked only beside its name.
const MIN_LEN: usize = 4;

/// Whether `text` holds a word that the names of secrets usually have.
pub fn sounds_secret(text: &[u8]) -> bool {
    let text = text.to_ascii_lowercase();
    SECRET_WORDS.iter().any(|word| text.contains_str(word))
}

/// Whether a setting is declared a secret, or is a mod's and may be one.
pub fn is_secret(variable: &Variable) -> bool {
    let is_known = variable.declaration().is_some() || variable.flags().contains(Flags::SERVERINFO);
    variable.is_secret() || !is_known && sounds_secret(variable.name())
}

/// The secrets that are set.
pub struct Secrets(Vec<(String, String)>);

impl Secrets {
    /// Those in `cvars` now.
    pub fn of(cvars: &Cvars) -> Self {
        let set = cvars.iter().filter(|(it, _)| is_secret(it));
        let pairs =
            set.map(|(it, value)| (it.name().to_string().to_lowercase(), value.text().to_string()));
        let mut pairs: Vec<_> =
            pairs.filter(|(_, value)| !["", "0", "1"].contains(&&**value)).collect();
        // One secret may be a part of another.
        pairs.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        Self(pairs)
    }

    /// `text` with each of them masked.
    pub fn mask(&self, text: &str) -> String {
        let mask_line = |line: &str| {
            self.0.iter().fold(line.to_owned(), |line, (name, value)| match value.len() {
                MIN_LEN.. => line.replace(value, MASK),
                _ if line.to_lowercase().contains(name) => {
                    line.replace(&format!("\"{value}"), &format!("\"{MASK}"))
                }
                _ => line,
            })
        };
        text.split_inclusive('\n').map(mask_line).collect()
    }

    /// Console text with them masked, and cut after a name that sounds like a secret's, since what
    /// follows may be its next value.
    pub fn mask_commands(&self, text: &str) -> String {
        let words = Words::parse(text.replace(['"', ';'], " "));
        let names = (0..words.len().saturating_sub(1)).map(|index| words.get(index));
        let is_name = |word: &&q3_base::BStr| {
            let word = word.to_ascii_lowercase();
            word.contains_str("webhook")
                || word.contains_str("pass")
                || word.contains(&b'_') && sounds_secret(&word)
                || self.0.iter().any(|(name, _)| name.as_bytes() == word)
        };
        let end =
            { names }.find(is_name).and_then(|name| Some(text.as_bytes().find(name)? + name.len()));
        match end.and_then(|end| text.get(..end)) {
            Some(start) => format!("{} {MASK}", self.mask(start)),
            None => self.mask(text),
        }
    }
}
