//! The queue of console commands.
//!
//! Each line from the console, the command line as a whole, and what the game sends in one frame is
//! a script. Scripts run one after another, but one that meets a `wait` steps aside, and holds up
//! only itself. If it is a loop, the text that called it goes on without it.
//!
//! `exec` and `vstr` insert at the front of their own script, one level deeper. A script that calls
//! itself is stopped by its depth, or by the total that it has inserted. A `wait` lets the server
//! run, so it resets both, and a loop that waits can go on for ever.

mod decode;
mod foresight;
mod hints;
mod origin;
mod piece;
mod syntax;
mod tidy;

use std::collections::VecDeque;
use std::rc::Rc;

use q3_base::Words;

pub use decode::config as decode_text;
pub use foresight::Callee;
pub use hints::Hint;
pub use origin::{Author, Origin, ScriptId};
use piece::{Kind, Piece};
pub use tidy::{is_set_command, operator_words, without_equals};

/// What may be queued at once, and what one command may expand to between waits. The largest real
/// configs are a hundredth of this.
const MAX_BYTES: usize = 16 << 20;
/// The most scripts that wait at once, of the game's and of the operator's.
const MAX_WAITING: usize = 256;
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
    /// Too many scripts are waiting. This one has been dropped.
    #[error("stopped a script because {MAX_WAITING} others are waiting")]
    TooMany,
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

/// Commands that run in order.
#[derive(Debug, Default)]
struct Script {
    id: ScriptId,
    pieces: VecDeque<Piece>,
    /// Whether the game set it running.
    is_games: bool,
    /// The name of the loop that it is.
    loop_name: Option<Rc<[u8]>>,
    /// How many times it has waited.
    waits: u64,
    /// The cost of all that it has inserted since its last wait or its last command of depth 0.
    expanded: usize,
    /// The frame in which it goes on, while it waits.
    wakes_in: u64,
}

impl Script {
    fn cost(&self) -> usize {
        self.pieces.iter().map(Piece::cost).sum()
    }
}

/// Commands that wait to be run. [`Iterator::next`] gives those that can run in this frame.
#[derive(Debug, Default)]
pub struct CommandBuffer {
    /// The first is running. It stays after its last command, which may yet insert more.
    ready: VecDeque<Script>,
    waiting: Vec<Script>,
    /// The cost of all their pieces.
    queued: usize,
    last_id: u64,
    frame: u64,
    run_this_frame: u32,
}

impl CommandBuffer {
    /// An empty buffer.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether nothing is queued, not even for a later frame.
    pub fn is_empty(&self) -> bool {
        self.queued == 0
    }

    /// Whether there are commands that no `wait` holds back.
    pub fn has_ready(&self) -> bool {
        self.ready.iter().any(|script| !script.pieces.is_empty())
    }

    /// Whether a script has commands left.
    pub fn holds(&self, id: ScriptId) -> bool {
        self.ready.iter().chain(&self.waiting).any(|it| it.id == id && !it.pieces.is_empty())
    }

    /// Begins another frame, in which the scripts that have waited long enough go on.
    pub fn start_frame(&mut self) {
        (self.frame, self.run_this_frame) = (self.frame + 1, 0);
        self.ready.extend(self.waiting.extract_if(.., |script| script.wakes_in <= self.frame));
    }

    /// Queues `text` last. The game may send one script, and even one command, in several parts.
    pub fn append(&mut self, text: impl AsRef<[u8]>, origin: Origin) -> Result<(), BufferError> {
        let (text, is_games) = (text.as_ref(), origin == Origin::GAME);
        let piece = Piece::text(text, origin.afresh());
        let cost = self.check_room(piece.cost())?;
        let Some(batch) =
            self.ready.back_mut().filter(|last| is_games && last.is_games && last.waits == 0)
        else {
            let script = self.new_script(piece);
            self.ready.push_back(script);
            return Ok(());
        };
        if batch.pieces.back_mut().is_some_and(|last| last.continue_line(text)) {
            self.queued += text.len();
        } else {
            self.queued += cost;
            batch.pieces.push_back(piece);
        }
        Ok(())
    }

    /// Adds a command that is already split to the last script, and says which script that is.
    pub fn append_words(&mut self, words: Words, origin: Origin) -> Result<ScriptId, BufferError> {
        let piece = Piece::words(words, origin);
        let cost = self.check_room(piece.cost())?;
        if let Some(last) = self.ready.back_mut() {
            self.queued += cost;
            last.pieces.push_back(piece);
            return Ok(last.id);
        }
        let script = self.new_script(piece);
        self.ready.push_back(script);
        Ok(ScriptId(self.last_id))
    }

    /// Queues `text` first, as a script of its own.
    pub fn insert(&mut self, text: impl AsRef<[u8]>, origin: &Origin) -> Result<(), BufferError> {
        self.push_front(Piece::text(text.as_ref(), origin.clone().afresh())).map(drop)
    }

    /// Queues first a command that cannot run yet.
    pub fn put_back(&mut self, Command { words, origin, .. }: &Command) -> Result<(), BufferError> {
        self.push_front(Piece::words(words.clone(), origin.clone())).map(drop)
    }

    /// Queues first the text that `author` gave the cvar `name`, for the `vstr` from `caller`.
    /// Says which script it has become part of.
    pub fn insert_script(
        &mut self,
        name: &[u8],
        (text, author): (&[u8], Author),
        caller: &Origin,
    ) -> Result<ScriptId, BufferError> {
        self.push_front(Piece::text(text, caller.by(author)).named(name))
    }

    /// Queues first the bytes that `author` wrote in the config `name`, for the `exec` from `caller`.
    pub fn insert_file(
        &mut self,
        name: &[u8],
        (bytes, author): (&[u8], Author),
        caller: &Origin,
    ) -> Result<(), BufferError> {
        if bytes.len() > MAX_BYTES {
            return Err(BufferError::Full);
        }
        let text = decode::config(bytes).ok_or(BufferError::NotText)?;
        let piece = Piece::new(&text, Kind::Config, caller.by(author).in_file(name));
        self.push_front(piece.named(name)).map(drop)
    }

    /// Puts what is left in `first` before the rest of `caller`'s script. The game's other scripts
    /// are dropped, because this is for a change to another game.
    pub fn start_over(&mut self, first: Self, caller: &Origin) {
        let is_kept = |script: &Script| !script.is_games || script.id == caller.script;
        self.ready.retain(is_kept);
        self.waiting.retain(is_kept);
        let script = self.script_of(caller);
        for piece in first.ready.into_iter().flat_map(|script| script.pieces).rev() {
            script.pieces.push_front(piece);
        }
        self.queued = self.ready.iter().chain(&self.waiting).map(Script::cost).sum();
    }

    /// Runs the command `wait [frames]`.
    pub fn wait(&mut self, command: &Command, callee: Callee<'_>) -> Result<(), BufferError> {
        let Command { words, origin, .. } = command;
        let frames = if words.len() > 1 { words.int(1).try_into().unwrap_or(1) } else { 1 };
        let is_running = |script: &mut Script| frames > 0 && script.id == origin.script;
        let Some(mut script) = self.ready.pop_front_if(is_running) else { return Ok(()) };
        (script.waits, script.wakes_in, script.expanded) =
            (script.waits + 1, self.frame + frames, 0);

        if (script.loop_name.is_none() || script.pieces.len() > 1)
            && let Some(found) = foresight::find_loop(&script.pieces, callee)
        {
            // The callers keep the script's id, since they are what others may be waiting for.
            let (id, pieces) = (script.id, script.pieces.split_off(found.pieces));
            self.ready.push_front(Script { id, pieces, loop_name: None, ..script });
            (script.id, script.loop_name) = (self.new_id(), Some(found.name));
            // A config that is run again for each map must not add another copy of its loop each time.
            let copies = self.waiting.extract_if(.., |other| other.loop_name == script.loop_name);
            self.queued -= copies.map(|copy| copy.cost()).sum::<usize>();
        }
        if self.waiting.iter().filter(|it| it.is_games == script.is_games).count() >= MAX_WAITING {
            self.queued -= script.cost();
            return Err(BufferError::TooMany);
        }
        self.waiting.extend(Some(script).filter(|script| !script.pieces.is_empty()));
        Ok(())
    }

    fn new_id(&mut self) -> ScriptId {
        self.last_id += 1;
        ScriptId(self.last_id)
    }

    fn new_script(&mut self, piece: Piece) -> Script {
        self.queued += piece.cost();
        let is_games = piece.origin.is_from_game();
        Script { id: self.new_id(), pieces: [piece].into(), is_games, ..Script::default() }
    }

    /// The script that `origin` is part of. If it is part of none, a new one that runs first.
    fn script_of(&mut self, origin: &Origin) -> &mut Script {
        if self.ready.front().is_none_or(|running| running.id != origin.script) {
            let (id, is_games) = (self.new_id(), origin.is_from_game());
            self.ready.push_front(Script { id, is_games, ..Script::default() });
        }
        &mut self.ready[0]
    }

    fn push_front(&mut self, mut piece: Piece) -> Result<ScriptId, BufferError> {
        let room = self.check_room(piece.cost());
        let script = self.script_of(&piece.origin);
        let (id, depth) = (script.id, piece.origin.deepen(script.waits));
        script.expanded = piece.cost() + if depth > 1 { script.expanded } else { 0 };
        if depth > 1 && script.expanded > MAX_BYTES {
            self.drop_deeper_than(|_| 0);
            return Err(BufferError::TooLong);
        }
        if depth > MAX_DEPTH {
            // A config that started the loop goes on: the operator needs its other settings.
            self.drop_deeper_than(|piece| piece.is_config().into());
            return Err(BufferError::TooDeep);
        }
        let cost = room?;
        script.pieces.push_front(piece);
        self.queued += cost;
        Ok(id)
    }

    fn drop_deeper_than(&mut self, kept: fn(&Piece) -> u16) {
        let Script { pieces, waits, .. } = &mut self.ready[0];
        while let Some(piece) = pieces.pop_front_if(|it| it.origin.depth(*waits) > kept(it)) {
            self.queued -= piece.cost();
        }
    }

    fn check_room(&self, cost: usize) -> Result<usize, BufferError> {
        if self.queued + cost > MAX_BYTES { Err(BufferError::Full) } else { Ok(cost) }
    }
}

impl Iterator for CommandBuffer {
    type Item = Command;

    fn next(&mut self) -> Option<Command> {
        while self.run_this_frame < MAX_COMMANDS_PER_FRAME {
            let script = self.ready.front_mut()?;
            let Some(piece) = script.pieces.front_mut() else {
                self.ready.pop_front();
                continue;
            };
            let (mut command, was_last) = piece.take();
            self.queued -= script.pieces.pop_front_if(|_| was_last).map_or(0, |it| it.cost());
            if !command.words.is_empty() || !command.hints.is_empty() {
                self.run_this_frame += 1;
                command.origin.script = script.id;
                return Some(command);
            }
        }
        None
    }
}
