//! A stand-in for the game module, which makes syscalls by name.

use std::cell::Cell;
use std::rc::Rc;

use bytemuck::Pod;
use q3_abi::{Arguments, Place, SharedMemory, syscalls};
use q3_base::text::until_nul;
use q3_botlib_bridge::Bots;

use crate::log::Log;
use crate::server::{MAP, Server};

/// `call!(game, AI_POP_GOAL, planner)` makes the syscall `BOTLIB_AI_POP_GOAL`.
macro_rules! call {
    ($game:expr, $name:ident $(, $argument:expr)*) => {
        $game.call(stringify!($name), vec![$($crate::game::Value::from($argument)),*])
    };
}
pub(crate) use call;

/// A block of the game's memory.
#[derive(Clone)]
pub struct Memory(Rc<[Cell<u8>]>);

impl Memory {
    /// Room for any of the library's answers.
    pub fn blank() -> Self {
        Self::holding(&[])
    }

    pub fn holding(bytes: &[u8]) -> Self {
        Self::exactly(&[bytes, &[0; 2048]].concat())
    }

    pub fn exactly(bytes: &[u8]) -> Self {
        Self(bytes.iter().copied().map(Cell::new).collect())
    }

    pub fn of(value: &impl Pod) -> Self {
        Self::exactly(bytemuck::bytes_of(value))
    }

    pub fn get<T: Pod>(&self) -> T {
        Place::at(&self.0, 0).unwrap().get()
    }

    pub fn text(&self) -> String {
        text(&self.0.iter().map(Cell::get).collect::<Vec<_>>())
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(until_nul(bytes)).into_owned()
}

/// As a pointer, an `Int` is null.
pub enum Value {
    Int(i32),
    Pointer(Memory),
}

impl From<i32> for Value {
    fn from(value: i32) -> Self {
        Self::Int(value)
    }
}

impl From<f32> for Value {
    fn from(value: f32) -> Self {
        Self::Int(value.to_bits() as i32)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Pointer(Memory::holding(text.as_bytes()))
    }
}

impl From<&Memory> for Value {
    fn from(memory: &Memory) -> Self {
        Self::Pointer(memory.clone())
    }
}

/// Arguments that are left out are zero.
pub struct Call(pub i32, pub Vec<Value>);

impl Arguments for Call {
    fn number(&self) -> i32 {
        self.0
    }

    fn int(&self, index: usize) -> i32 {
        if let Some(Value::Int(value)) = self.1.get(index) { *value } else { 0 }
    }

    fn bytes(&self, index: usize, len: usize) -> Option<&[Cell<u8>]> {
        let Value::Pointer(Memory(cells)) = self.1.get(index)? else { return None };
        Some(&cells[..len.min(cells.len())])
    }

    fn text(&self, index: usize) -> Option<q3_base::BString> {
        Some(
            self.bytes(index, usize::MAX)?
                .iter()
                .map(Cell::get)
                .take_while(|&it| it != 0)
                .collect(),
        )
    }

    fn share(&self, _: usize, _: usize) -> Option<Rc<dyn SharedMemory>> {
        None
    }

    fn pointer_size(&self) -> usize {
        4
    }
}

pub struct Game {
    pub bots: Bots,
    pub server: Server,
    pub log: Log,
}

impl Game {
    /// Before the library is set up.
    pub fn new() -> Self {
        Self { bots: Bots::new(1), server: Server::new(), log: Log::start() }
    }

    /// With these files in `botfiles`, and the library set up.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let mut game = Self::new();
        files.iter().for_each(|(name, text)| game.write(&format!("botfiles/{name}"), text));
        assert_eq!(call!(game, SETUP), 0);
        game
    }

    pub fn load_map(&mut self) {
        assert_eq!(call!(self, LOAD_MAP, MAP), 0);
        call!(self, START_FRAME, 1.0);
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        self.server.files.borrow_mut().insert(path.into(), Some(contents.as_ref().into()));
    }

    pub fn call(&mut self, name: &str, arguments: Vec<Value>) -> i32 {
        let row = syscalls::rows().find(|row| row.name.strip_prefix("BOTLIB_") == Some(name));
        self.bots.syscall(&self.server, &Call(row.unwrap().number, arguments)).unwrap().unwrap()
    }
}

/// The float that a syscall returned.
pub fn float(bits: i32) -> f32 {
    f32::from_bits(bits as u32)
}
