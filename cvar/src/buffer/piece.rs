//! A stretch of text in a script, and how far it has been read.
//!
//! Inserting a config moves nothing, so running one takes time in proportion to its size.

use std::rc::Rc;

use q3_base::{ByteSlice, Words};

use super::{Command, Hint, Origin, syntax, tidy};

/// What a piece costs beyond its text, so that empty ones count too.
const OVERHEAD: usize = 128;

/// How text is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A mod sent it.
    Game,
    /// A person typed it.
    Typed,
    /// It is a file, which counts as typed whoever made it.
    Config,
}

#[derive(Clone, Debug)]
enum Content {
    Text { text: Rc<Vec<u8>>, read: usize, kind: Kind },
    Words(Words),
}

#[derive(Clone, Debug)]
pub struct Piece {
    content: Content,
    pub origin: Origin,
    /// The cvar or the config that it is, in lower case. Empty if it is neither.
    pub name: Rc<[u8]>,
}

impl Piece {
    /// Text that is not a file.
    pub fn text(text: &[u8], origin: Origin) -> Self {
        Self::new(text, if origin.is_mods() { Kind::Game } else { Kind::Typed }, origin)
    }

    pub fn new(text: &[u8], kind: Kind, origin: Origin) -> Self {
        let text = if kind == Kind::Game {
            text.into()
        } else {
            tidy::text(text.trim_end_with(|it| it == '\n'))
        };
        let content = Content::Text { text: Rc::new(text), read: 0, kind };
        Self { content, origin, name: Rc::default() }
    }

    pub fn words(words: Words, origin: Origin) -> Self {
        Self { content: Content::Words(words), origin, name: Rc::default() }
    }

    pub fn named(self, name: &[u8]) -> Self {
        Self { name: name.to_ascii_lowercase().into(), ..self }
    }

    pub fn is_config(&self) -> bool {
        matches!(self.content, Content::Text { kind: Kind::Config, .. })
    }

    pub fn cost(&self) -> usize {
        OVERHEAD
            + match &self.content {
                Content::Text { text, .. } => text.len(),
                Content::Words(words) => words.line().len(),
            }
    }

    /// Adds to a line that the game has left unfinished, and says whether there was one.
    pub fn continue_line(&mut self, more: &[u8]) -> bool {
        match &mut self.content {
            Content::Text { text, kind: Kind::Game, .. }
                if self.name.is_empty() && !text.ends_with(b"\n") =>
            {
                Rc::make_mut(text).extend(more);
                true
            }
            _ => false,
        }
    }

    /// The next command, which may have no words, and whether it was the last.
    pub fn take(&mut self) -> (Command, bool) {
        let mut origin = self.origin.clone();
        let (text, read, kind) = match &mut self.content {
            Content::Words(words) => {
                return (Command { words: words.clone(), origin, hints: vec![] }, true);
            }
            Content::Text { text, read, kind } => (&**text, read, *kind),
        };
        let (before, rest) = text.split_at(*read);
        let (line, mut used) = syntax::first_command(rest);
        let words = Words::parse(line);
        let mut hints = if kind == Kind::Game { Vec::new() } else { Hint::find(&words) };
        if kind == Kind::Config {
            let starts_line = matches!(before, [] | [.., b'\n']);
            if starts_line && line.trim_ascii().is_empty() && rest.get(line.len()) == Some(&b';') {
                used = rest.lines_with_terminator().next().map_or(used, <[u8]>::len);
                hints.push(Hint::LeadingSemicolon);
            }
            origin.heed_mark(line);
            self.origin.advance(rest[..used].iter().filter(|&&byte| byte == b'\n').count());
        }
        *read += used;
        let words = if kind == Kind::Game { words } else { tidy::without_equals(words) };
        (Command { words, origin, hints }, *read == text.len())
    }
}
