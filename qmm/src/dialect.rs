//! What this layer knows of one game: its code, and the numbers, names and arguments of its calls.
//!
//! The games share their calls' names and shapes far more than their numbers. So the few calls that
//! this layer makes or watches are found by the name that Quake III has for them.

use std::ffi::{CStr, CString};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use q3_abi::syscalls::{extent, rows};
use q3_abi::{GameCall, Slot};
use q3_vm::limits::MEMORY_TAIL;

use crate::engine::c_string;
use crate::interface::Interface;

/// QMM's code for Quake III Arena.
pub(crate) const QUAKE3: &str = "Q3A";

/// The number of `G_ARGS` where only plugins have it.
const ALL_WORDS: i32 = -100;

/// A QVM's `memset`, `memcpy` and `strncpy`. They give back their destination, which the game knows by
/// its own address.
pub(crate) const GIVE_DESTINATION: RangeInclusive<i32> = 100..=102;

/// The number of a call that a game does not have.
const ABSENT: i32 = i32::MIN;

/// What one argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// An integer, or the bits of a float.
    Value,
    /// A pointer to something of a fixed size.
    Pointer,
    /// A pointer to a C string.
    Text,
    /// A pointer to three floats.
    Vector,
    /// A pointer to an array.
    Array {
        /// The position of the argument that counts its elements.
        count_at: usize,
        /// The size of an element.
        size: usize,
    },
}

/// One call, from the game to the engine or the other way.
#[derive(Clone, Debug)]
pub struct CallInfo {
    /// The number that plugins see.
    pub number: i32,
    /// Its name in the game's SDK.
    pub name: &'static str,
    /// Its name in Quake III, or else its own.
    pub role: &'static str,
    /// `None` if they vary or are not known. A QVM cannot make such a call.
    pub parameters: Option<Vec<Parameter>>,
    /// Whether its result is a C string.
    pub gives_text: bool,
}

/// The calls that go one way.
#[derive(Debug)]
pub(crate) struct Calls {
    lowest: i32,
    by_number: Vec<Option<(CallInfo, CString)>>,
}

impl Calls {
    fn new(calls: Vec<CallInfo>) -> Self {
        let lowest = calls.iter().map(|call| call.number).min().unwrap_or(0);
        let mut by_number = Vec::new();
        for call in calls {
            let (index, name) = ((call.number - lowest) as usize, c_string(call.name.as_bytes()));
            by_number.resize(by_number.len().max(index + 1), None);
            by_number[index] = Some((call, name));
        }
        Self { lowest, by_number }
    }

    fn entry(&self, number: i32) -> Option<&(CallInfo, CString)> {
        self.by_number.get(number.wrapping_sub(self.lowest) as usize)?.as_ref()
    }

    pub fn get(&self, number: i32) -> Option<&CallInfo> {
        self.entry(number).map(|(call, _)| call)
    }

    pub fn name(&self, number: i32) -> &CStr {
        self.entry(number).map_or(c"unknown", |(_, name)| name)
    }

    pub fn parameters(&self, number: i32) -> Option<&[Parameter]> {
        self.get(number)?.parameters.as_deref()
    }

    fn number(&self, role: &str) -> i32 {
        let mut calls = self.by_number.iter().flatten();
        calls.find(|(call, _)| call.role == role).map_or(ABSENT, |(call, _)| call.number)
    }
}

/// The calls that this layer makes or watches.
#[derive(Debug)]
pub(crate) struct Numbers {
    pub init: i32,
    pub shutdown: i32,
    pub think: i32,
    pub cvar_int: i32,
    pub cvar_text: i32,
    pub word_count: i32,
    pub word: i32,
    /// `G_ARGS`, unless the engine has its own.
    pub all_words: i32,
    pub open_file: i32,
    pub write_file: i32,
    pub close_file: i32,
    pub locate_game_data: i32,
    pub read_configstring: i32,
}

impl Numbers {
    /// Whether this syscall can open or close the game's log, which only interface 1 writes to.
    #[inline]
    pub fn concerns_game_log(&self, number: i32) -> bool {
        Interface::HAS_FIRST && (number == self.open_file || number == self.close_file)
    }

    /// Whether something of this syscall is remembered for plugins that come later.
    #[inline]
    pub fn is_noted(&self, number: i32) -> bool {
        number == self.locate_game_data || self.concerns_game_log(number)
    }
}

/// Most syscalls have at most two arguments, and traces have seven. Reading a fixed number, even too
/// many, is faster than looping over the exact count.
pub(crate) const FEW: usize = 2;
pub(crate) const SEVERAL: usize = 7;

/// The quickest way that a QVM's syscall can take.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Path {
    /// It has at most [`FEW`] arguments, and no length.
    Few,
    /// It has at most [`SEVERAL`], and one length at most.
    Several,
    /// It has more, or something to remember, or a special result.
    #[default]
    General,
}

/// The arguments of one syscall, in the form that is quickest to read.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signature {
    /// Bit `n` is set if argument `n` is a pointer.
    pub pointers: u32,
    pub count: u8,
    /// False in the gaps between the syscalls' numbers.
    pub exists: bool,
    pub path: Path,
    /// The argument that is a length, if any is.
    pub length_at: u8,
    /// Up to this, that length ends in a QVM's memory or its tail wherever it starts.
    pub safe_length: u32,
}

impl Signature {
    fn of(parameters: &[Parameter], is_special: bool) -> Self {
        let bit = |(index, &parameter)| u32::from(parameter != Parameter::Value) << index;
        let array = |parameter: &Parameter| match *parameter {
            Parameter::Array { count_at, size } => Some((count_at as u8, MEMORY_TAIL / size)),
            _ => None,
        };
        let arrays: Vec<_> = parameters.iter().filter_map(array).collect();
        let path = match (parameters.len(), arrays.len()) {
            _ if is_special => Path::General,
            (..=FEW, 0) => Path::Few,
            (..=SEVERAL, 0 | 1) => Path::Several,
            _ => Path::General,
        };
        let (length_at, safe_length) =
            arrays.first().map_or((0, u32::MAX), |it| (it.0, it.1 as u32));
        let pointers = parameters.iter().enumerate().map(bit).sum();
        Self { pointers, count: parameters.len() as u8, exists: true, path, length_at, safe_length }
    }
}

/// One game's calls.
#[derive(Debug)]
pub struct Dialect {
    pub(crate) code: &'static str,
    pub(crate) syscalls: Calls,
    pub(crate) game_calls: Calls,
    pub(crate) numbers: Numbers,
    /// By number, from 0.
    pub(crate) signatures: Vec<Signature>,
}

impl Dialect {
    /// The game that QMM knows by `code`. If it has no `G_ARGS`, this layer supplies one.
    pub fn new(code: &'static str, mut syscalls: Vec<CallInfo>, game_calls: Vec<CallInfo>) -> Self {
        let has_all_words = syscalls.iter().any(|call| call.role == "G_ARGS");
        if !has_all_words {
            syscalls.push(CallInfo { gives_text: true, ..plain(ALL_WORDS, "G_ARGS", Vec::new()) });
        }
        let highest = syscalls.iter().map(|call| call.number).max().unwrap_or(0);
        let (syscalls, game_calls) = (Calls::new(syscalls), Calls::new(game_calls));
        let numbers = Numbers {
            init: game_calls.number("GAME_INIT"),
            shutdown: game_calls.number("GAME_SHUTDOWN"),
            think: game_calls.number("GAME_CLIENT_THINK"),
            cvar_int: syscalls.number("G_CVAR_VARIABLE_INTEGER_VALUE"),
            cvar_text: syscalls.number("G_CVAR_VARIABLE_STRING_BUFFER"),
            word_count: syscalls.number("G_ARGC"),
            word: syscalls.number("G_ARGV"),
            all_words: if has_all_words { ABSENT } else { ALL_WORDS },
            open_file: syscalls.number("G_FS_FOPEN_FILE"),
            write_file: syscalls.number("G_FS_WRITE"),
            close_file: syscalls.number("G_FS_FCLOSE_FILE"),
            locate_game_data: syscalls.number("G_LOCATE_GAME_DATA"),
            read_configstring: syscalls.number("G_GET_CONFIGSTRING"),
        };
        let signature = |number| match syscalls.parameters(number) {
            Some(parameters) => Signature::of(
                parameters,
                numbers.is_noted(number) || GIVE_DESTINATION.contains(&number),
            ),
            None => Signature::default(),
        };
        let signatures = (0..=highest).map(signature).collect();
        Self { code, syscalls, game_calls, numbers, signatures }
    }

    /// Quake III Arena, as q3ded implements it.
    pub fn quake3() -> &'static Self {
        static DIALECT: LazyLock<Dialect> = LazyLock::new(|| {
            let syscalls = rows().map(|row| {
                let parameter = |(index, slot)| match extent(row.number, index).counted(index) {
                    Some((count_at, size)) => Parameter::Array { count_at, size },
                    None if slot == Slot::Pointer => Parameter::Pointer,
                    None => Parameter::Value,
                };
                plain(row.number, row.name, row.slots().enumerate().map(parameter).collect())
            });
            let game_calls = (0..).zip(GameCall::NAMES).zip(GameCall::ARGUMENT_COUNTS);
            let game_calls = game_calls
                .map(|((number, name), count)| plain(number, name, vec![Parameter::Value; count]));
            Dialect::new(QUAKE3, syscalls.collect(), game_calls.collect())
        });
        &DIALECT
    }

    /// What is known of a syscall.
    pub fn syscall(&self, number: i32) -> Option<&CallInfo> {
        self.syscalls.get(number)
    }
}

fn plain(number: i32, name: &'static str, parameters: Vec<Parameter>) -> CallInfo {
    CallInfo { number, name, role: name, parameters: Some(parameters), gives_text: false }
}
