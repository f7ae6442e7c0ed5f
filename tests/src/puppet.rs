//! A game that does only what a test tells it to, on maps that load in no time.

use std::fmt::Write;

use q3_abi::{GameCall, PlayerState, SharedEntity, syscalls};
use q3_vm::testing::assemble;

use crate::Setup;

#[path = "../../collision/tests/collision/builder.rs"]
#[allow(dead_code, reason = "the collision tests use the rest")]
mod builder;

/// How many entities a puppet has.
pub const PUPPET_ENTITIES: usize = 80;

/// An argument of a syscall.
#[derive(Clone, Debug)]
pub enum Value {
    /// A number, or the bits of a float.
    Int(i32),
    /// A pointer to these bytes, which a NUL follows.
    Bytes(Vec<u8>),
    /// A pointer this far into `entities`, `players`, or the 4 KiB of `scratch`.
    At(&'static str, usize),
    /// The first argument of the game call, such as the client.
    Subject,
    /// What the last syscall gave.
    Result,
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
        Self::Bytes(text.into())
    }
}

/// A list of [`Value`]s, from anything that converts to them.
#[macro_export]
macro_rules! values {
    ($($value:expr),* $(,)?) => { &[$($crate::Value::from($value)),*] };
}

/// Builds a QVM with one function for each game call, named like `on_game_run_frame`.
#[derive(Clone)]
pub struct Puppet {
    bodies: [String; GameCall::NAMES.len()],
    current: usize,
    names: usize,
}

impl Default for Puppet {
    /// A game that says where its entities are, and goes on with `GAME_INIT`.
    fn default() -> Self {
        let [entities, players] = ["entities", "players"].map(|name| Value::At(name, 0));
        let [count, entity_size, player_size] =
            [PUPPET_ENTITIES, size_of::<SharedEntity>(), size_of::<PlayerState>()]
                .map(|n| n as i32);
        Self { bodies: Default::default(), current: 0, names: 0 }
            .call("G_LOCATE_GAME_DATA", values![entities, count, entity_size, players, player_size])
    }
}

impl Puppet {
    /// Makes what follows part of the answer to this game call.
    pub fn on(self, call: &str) -> Self {
        let current = GameCall::NAMES.iter().position(|name| *name == call).expect("a game call");
        Self { current, ..self }
    }

    /// Adds instructions, in the language of [`q3_vm::testing::assemble`].
    pub fn code(mut self, code: &str) -> Self {
        self.bodies[self.current].extend([code, "\n"]);
        self
    }

    /// Adds a syscall, by its name in the SDK.
    pub fn call(mut self, name: &str, arguments: &[Value]) -> Self {
        let row = syscalls::rows().find(|row| row.name == name).expect("a syscall");
        for (index, argument) in arguments.iter().enumerate() {
            let push = self.push(argument);
            self = self.code(&format!("{push}; arg {}", 8 + 4 * index));
        }
        self.code(&format!("const result; syscall {}; store4", row.number))
    }

    /// Returns here unless a cvar has this value.
    pub fn when(mut self, cvar: &str, value: i32) -> Self {
        let label = self.new_name();
        self.call("G_CVAR_VARIABLE_INTEGER_VALUE", values![cvar])
            .code(&format!("const result; load4; const {value}; eq {label}"))
            .code(&format!("const 0; leave; {label}:"))
    }

    /// A server with this game, the maps `1` to `3`, and no other data. It has loaded no map yet.
    pub fn setup(&self) -> Setup {
        let name = |call: &str| format!("on_{}", call.to_lowercase());
        let mut source = format!(
            "space entities {}; space players {}; space scratch 4096
             words subject 0; words result 0; words functions {}
             vmMain: enter 16; const subject; local 28; load4; store4
             local 24; load4; const 2; lsh; const functions; add; load4; call; leave\n",
            PUPPET_ENTITIES * size_of::<SharedEntity>(),
            q3_abi::MAX_CLIENTS * size_of::<PlayerState>(),
            GameCall::NAMES.map(name).join(" "),
        );
        for (call, body) in GameCall::NAMES.iter().zip(&self.bodies) {
            let result = i32::from(*call == "GAME_CONSOLE_COMMAND");
            let _ = writeln!(source, "{}: enter 80\n{body}const {result}; leave", name(call));
        }
        let (game, map) = (assemble(&source), tiny_map());
        let setup = Setup::without_data().set("sv_pure", 0);
        let setup = setup.file("vm/qagame.qvm", game.image).file("vm/qagame.map", game.map);
        (1..=3).fold(setup, |setup, name| setup.file(&format!("maps/{name}.bsp"), &map))
    }

    fn push(&mut self, value: &Value) -> String {
        match value {
            Value::Int(value) => format!("const {value}"),
            Value::At(name, offset) => format!("const {name}; const {offset}; add"),
            Value::Subject => "const subject; load4".into(),
            Value::Result => "const result; load4".into(),
            Value::Bytes(bytes) => {
                let name = self.new_name();
                let mut text = format!("words {name}");
                for word in [bytes, &[0; 4][..]].concat().as_chunks().0 {
                    let _ = write!(text, " {}", i32::from_le_bytes(*word));
                }
                format!("{text}; const {name}")
            }
        }
    }

    fn new_name(&mut self) -> String {
        self.names += 1;
        format!("name{}", self.names)
    }
}

/// A BSP of two rooms, with a pool, a ramp, a curve and one model.
pub fn tiny_map() -> Vec<u8> {
    with_entities(builder::Bsp::two_rooms())
}

/// The same with an opaque wall at x = 0, through which the map's own visibility sees.
pub fn walled_map() -> Vec<u8> {
    with_entities(builder::Bsp::walled())
}

fn with_entities(mut bsp: builder::Bsp) -> Vec<u8> {
    let entities = "{ classname worldspawn } { classname gem origin \"50 0 40\" } \
        { classname trigger_push model *1 target top } { targetname top origin \"0 0 300\" }\0\0\0\0";
    *bsp.lump(q3_collision::Lump::Entities) =
        entities.as_bytes().as_chunks().0.iter().map(|word| i32::from_le_bytes(*word)).collect();
    bsp.bytes()
}
