//! Guessing which name a mistyped word was meant to be.

use q3_base::{BStr, ByteSlice};

use crate::{Cvars, Variable};

/// One slip is forgiven for each this many letters.
const LETTERS_PER_SLIP: usize = 4;
/// With more slips than this, a word is more likely some other name.
const MAX_SLIPS: usize = 3;

/// A shorter name, such as `pass`, is part of ordinary commands too.
const MIN_EMBEDDED_LEN: usize = 8;

/// The candidate that `word` is most likely a typo of, if any is close. Case does not count.
pub fn nearest<T: AsRef<[u8]>>(word: &[u8], candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let limit = (word.len() / LETTERS_PER_SLIP).clamp(1, MAX_SLIPS);
    let fold = |text: &[u8]| text.to_ascii_lowercase().to_str_lossy().into_owned();
    let folded = fold(word);
    candidates
        .into_iter()
        .filter(|name| name.as_ref().len().abs_diff(word.len()) <= limit)
        .map(|name| (strsim::osa_distance(&folded, &fold(name.as_ref())), name))
        .filter(|(slips, _)| *slips <= limit)
        .min_by_key(|(slips, _)| *slips)
        .map(|(_, name)| name)
}

impl Cvars {
    /// The declared or registered cvar that `word` is most likely a typo of.
    pub fn nearest_name(&self, word: impl AsRef<[u8]>) -> Option<&BStr> {
        let known = self.variables.iter().flatten().filter(|it| !it.is_user_made());
        nearest(word.as_ref(), known.map(|variable| variable.name()))
    }

    /// The secret setting that `word` nearly names. Such a command must not reach the game, which
    /// would say it to the players. `name=value` counts too, and so do the game's own passwords.
    pub fn nearest_secret(&self, word: impl AsRef<[u8]>) -> Option<&BStr> {
        let word = word.as_ref();
        let name = &word[..word.find_byteset(b"=:").unwrap_or(word.len())];
        let is_secret = |it: &&Variable| it.is_secret() && !it.is_user_made();
        let mut secrets = self.variables.iter().flatten().filter(is_secret).map(Variable::name);
        nearest(name, secrets.clone()).or_else(|| {
            // A missing space or a stray prefix leaves the name whole inside the word.
            let folded = word.to_ascii_lowercase();
            secrets.find(|it| {
                it.len() >= MIN_EMBEDDED_LEN && folded.contains_str(it.to_ascii_lowercase())
            })
        })
    }

    /// Whether nothing knows the cvar `name` but whoever set it. Ask once the game has registered
    /// its cvars: until then those look the same.
    pub fn is_unclaimed(&self, name: impl AsRef<[u8]>) -> bool {
        self.lookup(&name).is_some_and(Variable::is_user_made) && !self.is_ignored(name)
    }
}
