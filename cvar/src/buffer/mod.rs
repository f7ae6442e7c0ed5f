//! The queue of console commands.
//!
//! It holds pieces of text, each with its origin and a read position, so inserting a config moves
//! nothing and running one is linear in its size. `exec` and `vstr` insert at the front, and what
//! they insert is one level deeper than the command that asked. A script that calls itself is
//! stopped by its depth, or by the total that it has inserted. A `wait` lets the server run, so it
//! forgives both, and a loop that waits can go on for ever.

mod decode;
mod hints;
mod origin;
mod syntax;

use std::collections::VecDeque;

use q3_base::{ByteSlice, Words};

pub use decode::config as decode_text;
pub use hints::Hint;
pub use origin::Origin;
use syntax::Dialect;
pub use syntax::operator_words;

/// What may be queued at once, and what one command may expand to between waits. The largest real
/// configs are a hundredth of this.
const MAX_BYTES: usize = 16 << 20;
/// What a piece costs beyond its text, so that empty ones count too.
const PIECE_COST: usize = 128;
/// Real configs nest a few levels, but a chain of `vstr`s goes one deeper with each link.
const MAX_DEPTH: u16 = 256;
/// The rest waits for the next frame, so that a game that keeps adding commands cannot stop the
/// server. A config of a megabyte still runs at once.
const MAX_COMMANDS_PER_FRAME: u32 = 100_000;

/// Why text was not queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BufferError {
    /// Too much is queued.
    #[error("the command buffer is full: it holds {} MiB at most", MAX_BYTES >> 20)]
    Full,
    /// A script calls itself. What was left of it has been dropped.
    #[error("stopped a script that nests exec or vstr over {MAX_DEPTH} deep; a loop needs a wait")]
    TooDeep,
    /// A script keeps growing. What was left of it has been dropped.
    #[error("stopped a script that ran over {} MiB of commands with no wait", MAX_BYTES >> 20)]
    TooLong,
    /// The file holds a NUL byte, or broken UTF-16.
    #[error("it is not a text file; save it as UTF-8")]
    NotText,
}

/// A command that is ready to run. It lacks words only if it has a hint to report.
#[derive(Clone, Debug)]
pub struct Command {
    /// Its words.
    pub words: Words,
    /// Where it came from. Pass this on when it inserts more.
    pub origin: Origin,
    /// What the operator probably did not mean, to warn of.
    pub hints: Vec<Hint>,
}

#[derive(Debug)]
enum Content {
    Text { text: Vec<u8>, read: usize, dialect: Dialect, is_config: bool },
    Words(Words),
}

#[derive(Debug)]
struct Piece {
    content: Content,
    origin: Origin,
}

impl Piece {
    fn text(text: Vec<u8>, dialect: Dialect, origin: Origin) -> Self {
        Self { content: Content::Text { text, read: 0, dialect, is_config: false }, origin }
    }

    fn is_config(&self) -> bool {
        matches!(self.content, Content::Text { is_config: true, .. })
    }

    fn cost(&self) -> usize {
        PIECE_COST
            + match &self.content {
                Content::Text { text, .. } => text.len(),
                Content::Words(words) => words.line().len(),
            }
    }

    /// The next command, which may have no words, and whether it was the last.
    fn take(&mut self) -> (Command, bool) {
        let origin = self.origin.clone();
        match &mut self.content {
            Content::Words(words) => {
                (Command { words: words.clone(), origin, hints: vec![] }, true)
            }
            Content::Text { text, read, dialect, is_config } => {
                let rest = &text[*read..];
                let (line, used) = syntax::first_command(rest, *dialect);
                if *is_config {
                    self.origin.advance(rest[..used].iter().filter(|&&it| it == b'\n').count());
                }
                *read += used;
                let (words, hints) = match dialect {
                    Dialect::Game => (Words::parse(line), Vec::new()),
                    Dialect::Operator => (operator_words(line), Hint::find(line)),
                };
                (Command { words, origin, hints }, *read == text.len())
            }
        }
    }
}

/// Commands that wait to be run. Each frame, call [`Iterator::next`] until it gives `None`.
#[derive(Debug, Default)]
pub struct CommandBuffer {
    pieces: VecDeque<Piece>,
    /// The cost of `pieces`.
    queued: usize,
    /// The cost of all that the running script has inserted since it began or last waited.
    expanded: usize,
    frames_to_wait: u32,
    /// How many waits there have been. A depth from before the last one no longer counts.
    waits: u64,
    run_this_frame: u32,
}

impl CommandBuffer {
    /// An empty buffer.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether nothing is queued.
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Queues `text` last. The game may send one command in several parts.
    pub fn append(&mut self, text: impl AsRef<[u8]>, origin: Origin) -> Result<(), BufferError> {
        let (more, dialect) = (text.as_ref(), origin.dialect());
        if dialect == Dialect::Game
            && let Some(Piece { content: Content::Text { text, .. }, origin: last }) =
                self.pieces.back_mut()
            && *last == origin
            && !text.ends_with_str("\n")
            && self.queued + more.len() <= MAX_BYTES
        {
            text.extend(more);
            self.queued += more.len();
            return Ok(());
        }
        self.push_back(Piece::text(more.into(), dialect, origin))
    }

    /// Queues last a command that is already split, so that its words stay whole.
    pub fn append_words(&mut self, words: Words, origin: Origin) -> Result<(), BufferError> {
        self.push_back(Piece { content: Content::Words(words), origin })
    }

    /// Queues `text` first.
    pub fn insert(&mut self, text: impl AsRef<[u8]>, origin: &Origin) -> Result<(), BufferError> {
        self.push_front(Piece::text(text.as_ref().into(), origin.dialect(), origin.clone()))
    }

    /// Queues a cvar's text first, for the `vstr` that came from `caller`.
    pub fn insert_script(&mut self, text: &[u8], caller: &Origin) -> Result<(), BufferError> {
        self.push_front(Piece::text(text.into(), Dialect::Operator, caller.clone()))
    }

    /// Queues the bytes of the config called `name` first, for the `exec` that came from `caller`.
    pub fn insert_file(
        &mut self,
        name: &[u8],
        bytes: &[u8],
        caller: &Origin,
    ) -> Result<(), BufferError> {
        if bytes.len() > MAX_BYTES {
            return Err(BufferError::Full);
        }
        let text = decode::config(bytes).ok_or(BufferError::NotText)?;
        let content = Content::Text { text, read: 0, dialect: Dialect::Operator, is_config: true };
        self.push_front(Piece { content, origin: caller.in_file(name) })
    }

    /// Queues last all that `later` holds.
    pub fn follow_with(&mut self, later: Self) {
        self.pieces.extend(later.pieces);
        self.queued += later.queued;
    }

    /// Runs the command `wait [frames]`.
    pub fn wait(&mut self, words: &Words) {
        let frames = if words.len() == 2 { words.int(1) } else { 1 };
        self.frames_to_wait = frames.try_into().unwrap_or(1);
    }

    fn push_back(&mut self, piece: Piece) -> Result<(), BufferError> {
        self.reserve(piece.cost())?;
        self.pieces.push_back(piece);
        Ok(())
    }

    fn push_front(&mut self, mut piece: Piece) -> Result<(), BufferError> {
        let depth = piece.origin.deepen(self.waits);
        self.expanded = piece.cost() + if depth > 1 { self.expanded } else { 0 };
        if depth > 1 && self.expanded > MAX_BYTES {
            self.drop_deeper_than(|_| 0);
            return Err(BufferError::TooLong);
        }
        if depth > MAX_DEPTH {
            // A config that started the loop goes on: the operator needs its other settings.
            self.drop_deeper_than(|piece| piece.is_config().into());
            return Err(BufferError::TooDeep);
        }
        self.reserve(piece.cost())?;
        self.pieces.push_front(piece);
        Ok(())
    }

    fn drop_deeper_than(&mut self, kept: fn(&Piece) -> u16) {
        while self.pieces.front().is_some_and(|it| it.origin.depth(self.waits) > kept(it)) {
            self.drop_front();
        }
    }

    fn reserve(&mut self, cost: usize) -> Result<(), BufferError> {
        if self.queued + cost > MAX_BYTES {
            return Err(BufferError::Full);
        }
        self.queued += cost;
        Ok(())
    }

    fn drop_front(&mut self) {
        self.queued -= self.pieces.pop_front().map_or(0, |piece| piece.cost());
    }

    fn take(&mut self) -> Option<Command> {
        loop {
            let (command, was_last) = self.pieces.front_mut()?.take();
            if was_last {
                self.drop_front();
            }
            if !command.words.is_empty() || !command.hints.is_empty() {
                return Some(command);
            }
        }
    }
}

impl Iterator for CommandBuffer {
    type Item = Command;

    /// The next command of this frame. After `None`, the next call starts another frame.
    fn next(&mut self) -> Option<Command> {
        let command = if self.frames_to_wait > 0 {
            self.frames_to_wait -= 1;
            self.waits += 1;
            None
        } else if self.run_this_frame < MAX_COMMANDS_PER_FRAME {
            self.take()
        } else {
            None
        };
        self.run_this_frame = if command.is_some() { self.run_this_frame + 1 } else { 0 };
        command
    }
}
