//! Turns text as people type it into text that ioquake3's rules read as they meant it.
//!
//! | Typed, outside quotes and comments | Becomes |
//! |---|---|
//! | a `#` that starts a comment, and the rest of its line | nothing |
//! | a URL, or a word with bytes outside ASCII | that word in quotes |
//! | curly double quotes | straight ones |
//! | a space of another width, or of none | a plain space, or nothing |
//! | `=` between a setting's name and its value | nothing |
//!
//! Line ends stay where they are, so line numbers hold. Text that a mod sends is not tidied, since
//! mods are written against ioquake3 alone.

use q3_base::{BString, ByteSlice, Words};

const SET_COMMANDS: [&str; 4] = ["set", "seta", "sets", "setu"];
/// The commands whose arguments are prose.
const SPEECH: [&str; 6] = ["say", "tell", "sayto", "cp", "bigtext", "quit"];

/// Whether `word` is `set` or one of its kin.
pub fn is_set_command(word: &[u8]) -> bool {
    SET_COMMANDS.iter().any(|name| word.eq_ignore_ascii_case(name.as_bytes()))
}

pub(super) fn is_speech(word: &[u8]) -> bool {
    SPEECH.iter().any(|name| word.eq_ignore_ascii_case(name.as_bytes()))
}

/// Splits one line that an operator typed. A `;` in it is ordinary text.
pub fn operator_words(line: &[u8]) -> Words {
    without_equals(Words::parse(Tidier::run(line, false)))
}

/// Tidies text that may hold many commands.
pub(super) fn text(text: &[u8]) -> Vec<u8> {
    Tidier::run(text, true)
}

/// `words` with `set NAME=VALUE`, `set NAME = VALUE` or `NAME = VALUE` put in the usual form.
pub fn without_equals(words: Words) -> Words {
    let is_set = is_set_command(words.get(0));
    let (name, next) = (words.get(is_set.into()), usize::from(is_set) + 1);
    let (name, value, next) = match name.split_once_str("=") {
        Some((name @ [_, ..], value)) if is_set => (name, value, next),
        _ if is_speech(name) || words.is("echo") => return words,
        _ if words.get(next) == "=" && words.len() > next + 1 => {
            (name.as_bytes(), &b""[..], next + 1)
        }
        _ => return words,
    };
    // `set NAME=` sets it to nothing.
    let value = Some(value).filter(|value| !value.is_empty() || next == words.len());
    let head = is_set.then(|| words.get(0).as_bytes()).into_iter().chain([name]).chain(value);
    Words::from_words(head.chain((next..words.len()).map(|index| words.get(index).as_bytes())))
}

/// A character that is not what it looks like.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lookalike {
    Quote,
    Space,
    Nothing,
}

/// The first character's length, and what it stands for. A byte that is not UTF-8 is taken for
/// Windows-1252, unless it is among other such bytes and so is more likely a Cyrillic letter.
fn first_character(before: Option<&u8>, text: &[u8]) -> (usize, Option<Lookalike>) {
    let (character, length) = bstr::decode_utf8(text);
    let stands_alone = before.into_iter().chain(text.get(1)).all(u8::is_ascii);
    match (character, text.first()) {
        (Some('\u{201c}'..='\u{201f}'), _) => (length, Some(Lookalike::Quote)),
        (Some('\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}'), _) => {
            (length, Some(Lookalike::Space))
        }
        (Some('\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}'), _) => {
            (length, Some(Lookalike::Nothing))
        }
        (Some(_), _) => (length, None),
        (None, Some(0x84 | 0x93 | 0x94)) => (1, Some(Lookalike::Quote)),
        (None, Some(0xa0)) if stands_alone => (1, Some(Lookalike::Space)),
        (None, _) => (1, None),
    }
}

struct Tidier<'a> {
    rest: &'a [u8],
    tidied: Vec<u8>,
    /// Whether `;` ends a command.
    splits: bool,
    /// The command's first word, how many it has so far, and what the last one was.
    name: BString,
    count: usize,
    last: Last,
    /// Whether a curly quote has been found open in this line. None after it can close either.
    has_open_curly: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    Quoted,
    Number,
    Word,
}

impl<'a> Tidier<'a> {
    fn run(text: &'a [u8], splits: bool) -> Vec<u8> {
        let (tidied, name) = (Vec::with_capacity(text.len()), BString::default());
        let mut tidier = Self {
            rest: text,
            tidied,
            splits,
            name,
            count: 0,
            last: Last::Word,
            has_open_curly: false,
        };
        while !tidier.rest.is_empty() {
            tidier.step();
        }
        tidier.tidied
    }

    fn step(&mut self) {
        match self.rest {
            [b'\n' | b'\r', ..] => {
                self.copy(1);
                (self.count, self.has_open_curly) = (0, false);
            }
            [b';', ..] if self.splits => {
                self.copy(1);
                self.count = 0;
            }
            [0..=b' ', ..] => self.copy(1),
            [b'/', b'/', ..] => self.copy(self.line().len()),
            [b'/', b'*', ..] => {
                self.copy(self.rest.find("*/").map_or(self.rest.len(), |at| at + 2));
                self.count *= usize::from(!self.splits);
            }
            [b'"', ..] => self.straight_quote(),
            [b'#', ..] if self.starts_comment() => self.rest = &self.rest[self.line().len()..],
            _ => match first_character(self.tidied.last(), self.rest) {
                (length, Some(Lookalike::Quote)) if self.curly_quote(length) => {}
                (length, Some(Lookalike::Space | Lookalike::Nothing)) => {
                    self.tidied.push(b' ');
                    self.rest = &self.rest[length..];
                }
                _ => self.bare_word(),
            },
        }
    }

    fn line(&self) -> &'a [u8] {
        &self.rest[..self.rest.find_byteset(b"\r\n").unwrap_or(self.rest.len())]
    }

    fn copy(&mut self, length: usize) {
        self.tidied.extend(self.rest.split_off(..length).unwrap_or_default());
    }

    fn note_word(&mut self, word: &[u8], last: Last) {
        if self.count == 0 {
            self.name = word.into();
        }
        (self.count, self.last) = (self.count + 1, last);
    }

    /// Whether the `#` here begins a comment, and not a word such as `#ctf` or `#1`.
    fn starts_comment(&self) -> bool {
        let after = self.rest.iter().find(|&&byte| byte != b'#');
        let stands_alone = after.is_none_or(|&byte| byte <= b' ');
        let has_value = self.count > if is_set_command(&self.name) { 2 } else { 1 };
        match self.last {
            _ if self.count == 0 => true,
            last if is_speech(&self.name) => stands_alone && last == Last::Quoted,
            _ if self.name.eq_ignore_ascii_case(b"echo") => stands_alone && has_value,
            Last::Quoted => stands_alone || has_value,
            Last::Number => {
                stands_alone
                    || has_value && after.is_some_and(u8::is_ascii_alphabetic) && self.count <= 3
            }
            Last::Word => stands_alone,
        }
    }

    fn straight_quote(&mut self) {
        let inside = &self.rest[1..];
        let length = inside.find_byteset(b"\"\r\n").unwrap_or(inside.len());
        if inside.get(length) == Some(&b'"') {
            self.note_word(&inside[..length], Last::Quoted);
            self.copy(length + 2);
        } else if !self.curly_quote(1) {
            self.copy(length + 1);
        }
    }

    /// Takes what follows an opening quote of `length` bytes, if any kind of quote closes it.
    fn curly_quote(&mut self, length: usize) -> bool {
        let (inside, mut at) = (&self.rest[length..], 0);
        while !self.has_open_curly && !matches!(inside[at..], [] | [b'\r' | b'\n', ..]) {
            let (length, kind) = first_character(None, &inside[at..]);
            if kind == Some(Lookalike::Quote) || inside[at] == b'"' {
                self.tidied.extend([b"\"", &inside[..at], b"\""].concat());
                self.note_word(&inside[..at], Last::Quoted);
                self.rest = &inside[at + length..];
                return true;
            }
            at += length;
        }
        self.has_open_curly = true;
        false
    }

    fn bare_word(&mut self) {
        let (mut word, mut is_url) = (Vec::new(), false);
        loop {
            let follows_scheme = word.last().is_some_and(u8::is_ascii_alphanumeric);
            match self.rest {
                [] | [0..=b' ' | b'"', ..] => break,
                [b';', ..] if self.splits => break,
                [b'/', b'/' | b'*', ..] if !is_url => break,
                [b':', b'/', b'/', next, ..] if follows_scheme => {
                    is_url |= !matches!(next, 0..=b' ' | b'"' | b';')
                }
                _ => {}
            }
            let (length, kind) = first_character(word.last(), self.rest);
            match kind {
                Some(Lookalike::Space) => break,
                Some(Lookalike::Quote) if word.ends_with(b"=") => break,
                Some(Lookalike::Nothing) => {}
                _ => word.extend(&self.rest[..length]),
            }
            self.rest = &self.rest[length..];
        }
        let quote = if is_url || !word.is_ascii() { "\"" } else { "" };
        self.tidied.extend([quote.as_bytes(), &word, quote.as_bytes()].concat());
        let is_number = word.iter().all(|byte| byte.is_ascii_digit() || b".-".contains(byte));
        self.note_word(&word, if is_number { Last::Number } else { Last::Word });
    }
}
