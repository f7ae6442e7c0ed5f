//! Info strings: `\key\value\key\value`. Keys match in any case, and the first match wins.

use std::fmt;

use bstr::{BStr, BString, ByteSlice};

/// The longest userinfo, serverinfo or query reply that clients can store.
pub const MAX_LEN: usize = 1023;
/// The longest systeminfo that clients can store.
pub const MAX_BIG_LEN: usize = 8191;

/// Why a pair was left out of an info string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The key or value holds `\`, `;` or `"`.
    #[error("an info string cannot hold the character {0}")]
    Reserved(char),
    /// The pair does not fit.
    #[error("the info string would be longer than {0} bytes")]
    TooLong(usize),
}

/// The first byte of `text` that no key or value may hold.
pub fn reserved_byte(text: &[u8]) -> Option<u8> {
    text.find_byteset(b"\\;\"").map(|at| text[at])
}

/// An info string with a length limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Info {
    text: BString,
    limit: usize,
}

impl Default for Info {
    fn default() -> Self {
        Self::with_limit(MAX_LEN)
    }
}

impl Info {
    /// An empty string of at most [`MAX_LEN`] bytes.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty string of at most `limit` bytes.
    pub fn with_limit(limit: usize) -> Self {
        Self { text: BString::default(), limit }
    }

    /// Wraps received text as it is. It may grow to [`MAX_LEN`].
    pub fn parse(text: impl AsRef<[u8]>) -> Self {
        Self { text: text.as_ref().into(), limit: MAX_LEN }
    }

    /// The encoded form.
    pub fn as_bytes(&self) -> &[u8] {
        &self.text
    }

    /// The pairs in order. A last key without a value is left out.
    pub fn pairs(&self) -> impl Iterator<Item = (&BStr, &BStr)> {
        let text = self.text.strip_prefix(b"\\").unwrap_or(&self.text);
        let mut parts = text.split(|&byte| byte == b'\\').map(BStr::new);
        std::iter::from_fn(move || Some((parts.next()?, parts.next()?)))
    }

    /// The value of `key`, or the empty string: the format does not tell the two apart.
    pub fn get(&self, key: impl AsRef<[u8]>) -> &BStr {
        let found = self.pairs().find(|(name, _)| name.eq_ignore_ascii_case(key.as_ref()));
        found.map_or(BStr::new(""), |(_, value)| value)
    }

    /// The value of `key`, read as C's `atoi` does.
    pub fn int(&self, key: impl AsRef<[u8]>) -> i32 {
        crate::number::atoi(self.get(key))
    }

    /// Removes every pair with this key, so that a forged duplicate cannot take its place.
    pub fn remove(&mut self, key: impl AsRef<[u8]>) {
        let kept = self.pairs().filter(|(name, _)| !name.eq_ignore_ascii_case(key.as_ref()));
        self.text = kept.flat_map(|(key, value)| encode(key, value)).collect::<Vec<_>>().into();
    }

    /// Replaces `key` with a pair at the front. An empty value only removes the key.
    pub fn set(&mut self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Result<(), Error> {
        let (key, value) = (key.as_ref(), value.as_ref());
        self.remove(key);
        if !value.is_empty() {
            self.check(key, value)?;
            self.text.splice(..0, encode(key, value));
        }
        Ok(())
    }

    /// Adds a pair at the end, even with an empty value. The key must be new.
    pub fn push(&mut self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Result<(), Error> {
        let (key, value) = (key.as_ref(), value.as_ref());
        self.check(key, value)?;
        self.text.extend(encode(key, value));
        Ok(())
    }

    fn check(&self, key: &[u8], value: &[u8]) -> Result<(), Error> {
        if let Some(byte) = reserved_byte(key).or_else(|| reserved_byte(value)) {
            return Err(Error::Reserved(byte.into()));
        }
        if self.text.len() + key.len() + value.len() + 2 > self.limit {
            return Err(Error::TooLong(self.limit));
        }
        Ok(())
    }
}

fn encode(key: &[u8], value: &[u8]) -> Vec<u8> {
    [b"\\", key, b"\\", value].concat()
}

impl fmt::Display for Info {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn set_replaces_every_duplicate() {
        let mut info = Info::parse(r"\ip\forged\name\a\IP\again\dangling");
        info.set("ip", "10.0.0.1").unwrap();
        assert_eq!(info.as_bytes(), br"\ip\10.0.0.1\name\a");
        assert_eq!(info.get("NAME"), "a");
    }

    #[test]
    fn refuses_what_would_break_the_format() {
        let mut info = Info::with_limit(8);
        assert_eq!(info.set("k", "a;b"), Err(Error::Reserved(';')));
        assert_eq!(info.push("key", "abcd"), Err(Error::TooLong(8)));
        assert_eq!(info.push("key", "abc"), Ok(()));
    }
}
