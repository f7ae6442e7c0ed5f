//! One function as a list of three-address instructions on 32-bit values.
//!
//! A value is a *variable* or a *temporary*. A variable stands for a slot of the guest frame that
//! is read across labels, and may be assigned often. A temporary is assigned once and is dead by the
//! next label, so its life is a plain interval. Values have no type: whether one lives in an integer
//! or a floating-point register is only a matter of speed.

use crate::bytecode::instruction::{Binary, Condition, Unary, Width};

/// Sets of variables are one machine word. Further slots stay in memory.
pub(super) const MAX_VARIABLES: usize = 64;

/// A variable or a temporary. The variables have the lowest numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Value(pub u32);

/// A place that can be jumped to: the index of its bytecode instruction within the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Label(pub u32);

/// A place in guest memory that needs no further check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Address {
    /// In the frame or among the parameters above it.
    Frame(i32),
    /// A constant that has been masked.
    Fixed(i32),
    /// The result of an [`Inst::Wrap`], plus an offset that stays inside the memory's tail.
    Wrapped(Value, i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Value(Value),
    Const(i32),
    /// A word that is loaded by the instruction that uses it. Each has at most one.
    Memory(Address),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Callee {
    /// The function with this number.
    Function(u32),
    Syscall(i32),
    /// A function's first instruction or, if negative, a syscall.
    Computed(Operand),
    /// The runtime's block copy, between guest addresses.
    Copy {
        to: Operand,
        from: Operand,
        len: i32,
    },
}

#[derive(Clone, Copy, Debug)]
#[rustfmt::skip]
pub(super) enum Inst {
    /// A placeholder for an instruction that has been removed.
    Nothing,
    Label(Label),
    /// Charges this many instructions to the time budget.
    Burn(i32),
    Move { to: Value, from: Operand },
    /// The guest address of an offset into the frame.
    FrameAddress { to: Value, offset: i32 },
    /// `from + offset`, masked. Only addresses use the result, and it never enters guest memory.
    Wrap { to: Value, from: Operand, offset: i32 },
    Load { to: Value, width: Width, signed: bool, address: Address },
    Store { width: Width, address: Address, from: Operand },
    Unary { op: Unary, to: Value, from: Operand },
    Binary { op: Binary, to: Value, left: Operand, right: Operand },
    /// The square-root syscall, whose argument is also in the frame.
    Sqrt { to: Value, from: Operand },
    Call(Callee),
    /// Takes what the call just before it gave.
    Result { to: Value },
    /// Goes to `target` if the condition's truth equals `when`.
    Branch { condition: Condition, when: bool, left: Operand, right: Operand, target: Label },
    Jump(Label),
    /// Goes to the label of a bytecode instruction, or traps if this function has no such label.
    Switch(Operand),
    Return(Operand),
}

/// How an instruction treats a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Int = -1,
    Any = 0,
    Float = 1,
}

impl Kind {
    fn float_if(float: bool) -> Self {
        if float { Self::Float } else { Self::Int }
    }

    fn moved_as(width: Width) -> Self {
        if width == Width::Word { Self::Any } else { Self::Int }
    }
}

impl Inst {
    /// The value that it assigns.
    #[inline]
    pub fn output(&mut self) -> Option<(&mut Value, Kind)> {
        Some(match self {
            Self::Move { to, .. } | Self::Result { to } => (to, Kind::Any),
            Self::FrameAddress { to, .. } | Self::Wrap { to, .. } => (to, Kind::Int),
            Self::Load { to, width, .. } => (to, Kind::moved_as(*width)),
            Self::Unary { op, to, .. } => {
                (to, Kind::float_if(matches!(op, Unary::NegF | Unary::IntToFloat)))
            }
            Self::Binary { op, to, .. } => (to, Kind::float_if(op.is_float())),
            Self::Sqrt { to, .. } => (to, Kind::Float),
            _ => return None,
        })
    }

    /// Visits each value that it reads.
    #[inline(always)]
    pub fn inputs(&self, mut visit: impl FnMut(Value, Kind)) {
        let nothing = Operand::Const(0);
        let (first, second, kind) = match *self {
            Self::Move { from, .. } | Self::Return(from) => (from, nothing, Kind::Any),
            Self::Wrap { from, .. } | Self::Switch(from) | Self::Call(Callee::Computed(from)) => {
                (from, nothing, Kind::Int)
            }
            Self::Load { address, .. } => (Operand::Memory(address), nothing, Kind::Int),
            Self::Store { width, address, from } => {
                (Operand::Memory(address), from, Kind::moved_as(width))
            }
            Self::Unary { op, from, .. } => {
                (from, nothing, Kind::float_if(matches!(op, Unary::NegF | Unary::FloatToInt)))
            }
            Self::Binary { op, left, right, .. } => (left, right, Kind::float_if(op.is_float())),
            Self::Sqrt { from, .. } => (from, nothing, Kind::Float),
            Self::Call(Callee::Copy { to, from, .. }) => (to, from, Kind::Int),
            Self::Branch { condition, left, right, .. } => {
                (left, right, Kind::float_if(condition.is_float()))
            }
            _ => return,
        };
        for operand in [first, second] {
            match operand {
                Operand::Value(value) => visit(value, kind),
                Operand::Memory(Address::Wrapped(index, _)) => visit(index, Kind::Int),
                _ => {}
            }
        }
    }

    /// Whether control can arrive here from elsewhere, or leave for elsewhere.
    #[inline]
    pub fn ends_run(&self) -> bool {
        use Inst::*;
        matches!(self, Label(_) | Branch { .. } | Jump(_) | Switch(_) | Return(_))
    }

    /// Whether it must run even if its output is never read.
    #[inline]
    pub fn has_effect(&self) -> bool {
        matches!(self, Self::Binary { op, .. } if op.divides()) || matches!(self, Self::Sqrt { .. })
    }
}

/// A function. Its buffers are used again for the next one.
#[derive(Default)]
pub(super) struct Function {
    /// The first is always [`Inst::Nothing`], and stands for the entry.
    pub insts: Vec<Inst>,
    /// Each variable's own slot, as an offset into the frame.
    pub homes: Vec<i32>,
    pub value_count: usize,
    /// How many bytecode instructions it has, which bounds its labels.
    pub len: usize,
    pub frame_size: i32,
    pub has_calls: bool,
    pub has_loops: bool,
}

impl Function {
    /// The set that holds just this value if it is a variable, and otherwise the empty set.
    #[inline]
    pub fn variable_bit(&self, value: Value) -> u64 {
        if (value.0 as usize) < self.homes.len() { 1 << value.0 } else { 0 }
    }
}
