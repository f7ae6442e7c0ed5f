//! A list of syscalls in the form that the relay reads.

use std::collections::HashMap;
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use q3_abi::{MAX_CLIENTS, PlayerState, SharedEntity, syscalls};
use q3_base::Vec3;
use q3_vm::testing::Assembled;

use crate::relay::{self, ARGUMENTS, ENTITIES, HEADER_WORDS, MAX_BLOCK};

static RELAY: LazyLock<Assembled> = LazyLock::new(relay::program);

pub(crate) fn syscall_number(name: &str) -> i32 {
    static NUMBERS: LazyLock<HashMap<&str, i32>> =
        LazyLock::new(|| syscalls::rows().map(|row| (row.name, row.number)).collect());
    *NUMBERS.get(name).unwrap_or_else(|| panic!("{name} is not a syscall"))
}

/// An argument of a syscall.
pub(crate) enum Argument {
    /// A number, the bits of a float, or an address in the relay.
    Word(i32),
    /// A pointer to these bytes.
    Bytes(Vec<u8>),
}

/// A list of [`Argument`]s, from anything that converts to them.
macro_rules! arguments {
    ($($value:expr),* $(,)?) => { &[$($crate::script::Argument::from($value)),*] };
}
pub(crate) use arguments;

impl From<i32> for Argument {
    fn from(value: i32) -> Self {
        Self::Word(value)
    }
}

impl From<f32> for Argument {
    fn from(value: f32) -> Self {
        Self::Word(value.to_bits() as i32)
    }
}

impl From<&str> for Argument {
    fn from(text: &str) -> Self {
        Self::Bytes([text.as_bytes(), b"\0"].concat())
    }
}

impl From<Vec3> for Argument {
    fn from(vector: Vec3) -> Self {
        pointer_to(&vector)
    }
}

pub(crate) fn pointer_to(value: &impl Pod) -> Argument {
    Argument::Bytes(bytemuck::bytes_of(value).into())
}

/// A pointer to zeros that the call may fill in.
pub(crate) fn room_for<T: Pod>() -> Argument {
    pointer_to(&<T as Zeroable>::zeroed())
}

/// The address of one of the relay's entities.
pub(crate) fn entity_address(number: i32) -> i32 {
    RELAY.address("entities") + number * size_of::<SharedEntity>() as i32
}

/// The address of memory in which one call can leave something for a later one.
pub(crate) fn kept_address() -> i32 {
    RELAY.address("kept")
}

/// Syscalls for the relay to make.
pub struct Script {
    bytes: Vec<u8>,
    /// The syscall of each question, and the size of its answer.
    questions: Vec<(&'static str, usize)>,
}

impl Script {
    pub(crate) fn new() -> Self {
        let mut script = Self { bytes: Vec::new(), questions: Vec::new() };
        let [count, entity, player] =
            [ENTITIES, size_of::<SharedEntity>(), size_of::<PlayerState>()].map(|it| it as i32);
        const { assert!(ENTITIES > MAX_CLIENTS) };
        let players = RELAY.address("players");
        script.tell(
            "G_LOCATE_GAME_DATA",
            arguments![entity_address(0), count, entity, players, player],
        );
        script
    }

    /// The contents of the relay's file of questions.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How many of its calls leave an answer.
    pub fn question_count(&self) -> usize {
        self.questions.len()
    }

    /// The size of a complete file of answers.
    pub fn answers_size(&self) -> usize {
        self.questions.iter().map(|(_, size)| size).sum()
    }

    /// Describes each question that two complete files answer differently.
    pub fn differences(&self, mut ours: &[u8], mut theirs: &[u8]) -> Vec<String> {
        let words = |answers: &mut &[u8], size: usize| -> Vec<u32> {
            let answer = answers.split_off(..size).expect("complete answers");
            answer.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
        };
        let differences = self.questions.iter().enumerate().filter_map(|(index, &(name, size))| {
            let (ours, theirs) = (words(&mut ours, size), words(&mut theirs, size));
            (ours != theirs).then(|| {
                format!("question {index}, {name}\n  ours   {ours:x?}\n  theirs {theirs:x?}")
            })
        });
        differences.collect()
    }

    /// Adds a call whose result and pointed-to arguments are written down.
    pub(crate) fn ask(&mut self, name: &'static str, arguments: &[Argument]) {
        let answer_size = self.push(name, arguments, true);
        self.questions.push((name, answer_size));
    }

    /// Adds a call that is made only for its effect.
    pub(crate) fn tell(&mut self, name: &str, arguments: &[Argument]) {
        self.push(name, arguments, false);
    }

    /// Stores a value in the relay's memory.
    pub(crate) fn store<T: Pod>(&mut self, address: i32, value: &T) {
        self.tell("G_MEMCPY", arguments![address, pointer_to(value), size_of::<T>() as i32]);
    }

    /// Writes down what is in the relay's memory.
    pub(crate) fn show<T: Pod>(&mut self, address: i32) {
        self.ask("G_MEMCPY", arguments![room_for::<T>(), address, size_of::<T>() as i32]);
    }

    /// Gives the size of the call's answer.
    fn push(&mut self, name: &str, arguments: &[Argument], is_answered: bool) -> usize {
        let (mut header, mut block) = ([0; HEADER_WORDS], Vec::new());
        for (index, argument) in arguments.iter().enumerate() {
            header[HEADER_WORDS - ARGUMENTS + index] = match argument {
                Argument::Word(word) => *word,
                Argument::Bytes(bytes) => {
                    let address = RELAY.address("block") + block.len() as i32;
                    block.extend(bytes);
                    block.resize(block.len().next_multiple_of(4), 0);
                    address
                }
            };
        }
        assert!(block.len() <= MAX_BLOCK, "{name} needs {} bytes", block.len());
        let answer_size = if is_answered { 4 + block.len() } else { 0 };
        header[..3].copy_from_slice(&[
            block.len() as i32,
            answer_size as i32,
            syscall_number(name),
        ]);
        self.bytes.extend_from_slice(bytemuck::bytes_of(&header));
        self.bytes.extend(block);
        answer_size
    }
}
