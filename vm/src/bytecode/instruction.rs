//! The instruction set, and what its arithmetic gives.
//!
//! A QVM is a stack machine of 32-bit words. An instruction is an opcode byte and, for a few, an
//! operand. Code addresses count instructions, and a call to `-1 - n` is syscall `n`. A function's
//! frame in guest memory starts with 8 unused bytes, then its outgoing arguments, then its locals;
//! its own parameters are the outgoing arguments of the frame above.

/// Where the arguments start in a frame.
pub(crate) const FIRST_ARGUMENT: u32 = 8;

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Opcode 0, which no compiler emits. The verifier refuses it.
    Undefined,
    /// Does nothing.
    Ignore,
    /// Starts a function, with a frame of the operand's size.
    Enter,
    /// Returns the top value.
    Leave,
    /// Calls the top value.
    Call,
    /// Pushes 0, as the result of a function that has none.
    Push,
    /// Drops the top value.
    Pop,
    /// Pushes the operand.
    Const,
    /// Pushes the address that is the operand's offset into the frame.
    Local,
    /// Goes to the top value.
    Jump,
    /// Compares the top two values, and goes to the operand if the condition holds.
    Branch(Condition),
    /// Replaces an address with what is there, zero-extended.
    Load(Width),
    /// Stores the top value at the address under it.
    Store(Width),
    /// Stores the top value at the operand's offset into the frame.
    Argument,
    /// Copies the operand's number of bytes from the top address to the one under it.
    Copy,
    /// Changes the top value.
    Unary(Unary),
    /// Combines the top two values.
    Binary(Binary),
}

/// The size of a memory access, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the values say it")]
pub enum Width {
    Byte = 1,
    Half = 2,
    Word = 4,
}

/// A comparison of signed, unsigned (`U`) or floating-point (`F`) values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`holds` defines each")]
#[rustfmt::skip]
pub enum Condition {
    Eq, Ne, Lt, Le, Gt, Ge,
    LtU, LeU, GtU, GeU,
    EqF, NeF, LtF, LeF, GtF, GeF,
}

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`apply` defines each")]
#[rustfmt::skip]
pub enum Unary {
    ExtendByte, ExtendHalf, Neg, Not,
    NegF, IntToFloat, FloatToInt,
}

/// An operation on two signed, unsigned (`U`) or floating-point (`F`) values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`apply` defines each")]
#[rustfmt::skip]
pub enum Binary {
    Add, Sub, Mul, Div, DivU, Rem, RemU,
    And, Or, Xor, Shl, Shr, ShrU,
    AddF, SubF, MulF, DivF,
}

/// Each opcode's meaning, by number.
#[rustfmt::skip]
pub(crate) const OPCODES: [Op; 60] = {
    use {self::Binary::*, self::Condition::*, self::Unary::*, Op::*, Width::*};
    [
        Undefined, Ignore, Ignore, Enter, Leave, Call, Push, Pop, Const, Local, Jump,
        Branch(Eq), Branch(Ne), Branch(Lt), Branch(Le), Branch(Gt), Branch(Ge),
        Branch(LtU), Branch(LeU), Branch(GtU), Branch(GeU),
        Branch(EqF), Branch(NeF), Branch(LtF), Branch(LeF), Branch(GtF), Branch(GeF),
        Load(Byte), Load(Half), Load(Word), Store(Byte), Store(Half), Store(Word), Argument, Copy,
        Unary(ExtendByte), Unary(ExtendHalf), Unary(Neg),
        Binary(Add), Binary(Sub), Binary(Div), Binary(DivU), Binary(Rem), Binary(RemU),
        Binary(Mul), Binary(Mul), Binary(And), Binary(Or), Binary(Xor), Unary(Not),
        Binary(Shl), Binary(Shr), Binary(ShrU),
        Unary(NegF), Binary(AddF), Binary(SubF), Binary(DivF), Binary(MulF),
        Unary(IntToFloat), Unary(FloatToInt),
    ]
};

impl Op {
    /// The size of the operand in the file.
    pub(crate) const fn operand_size(self) -> usize {
        match self {
            Self::Enter | Self::Leave | Self::Const | Self::Local | Self::Copy => 4,
            Self::Branch(_) => 4,
            Self::Argument => 1,
            _ => 0,
        }
    }

    /// How many values it takes from the operand stack, and how many it then adds.
    pub(crate) const fn stack_effect(self) -> (u8, u8) {
        match self {
            Self::Undefined | Self::Ignore | Self::Enter => (0, 0),
            Self::Push | Self::Const | Self::Local => (0, 1),
            Self::Leave | Self::Pop | Self::Jump | Self::Argument => (1, 0),
            Self::Call | Self::Load(_) | Self::Unary(_) => (1, 1),
            Self::Branch(_) | Self::Store(_) | Self::Copy => (2, 0),
            Self::Binary(_) => (2, 1),
        }
    }
}

fn float(bits: i32) -> f32 {
    f32::from_bits(bits as u32)
}

fn bits(float: f32) -> i32 {
    float.to_bits() as i32
}

impl Condition {
    /// Whether it compares floats.
    pub fn is_float(self) -> bool {
        matches!(self, Self::EqF | Self::NeF | Self::LtF | Self::LeF | Self::GtF | Self::GeF)
    }

    /// Whether it is true of these values. Only `NeF` is true of a NaN.
    #[inline]
    pub fn holds(self, a: i32, b: i32) -> bool {
        match self {
            Self::Eq => a == b,
            Self::Ne => a != b,
            Self::Lt => a < b,
            Self::Le => a <= b,
            Self::Gt => a > b,
            Self::Ge => a >= b,
            Self::LtU => (a as u32) < b as u32,
            Self::LeU => a as u32 <= b as u32,
            Self::GtU => a as u32 > b as u32,
            Self::GeU => a as u32 >= b as u32,
            Self::EqF => float(a) == float(b),
            Self::NeF => float(a) != float(b),
            Self::LtF => float(a) < float(b),
            Self::LeF => float(a) <= float(b),
            Self::GtF => float(a) > float(b),
            Self::GeF => float(a) >= float(b),
        }
    }
}

impl Unary {
    /// The result. A float that no integer can hold gives `i32::MIN`, as on the x86 that mods were
    /// written for.
    #[inline]
    pub fn apply(self, a: i32) -> i32 {
        match self {
            Self::ExtendByte => (a as i8).into(),
            Self::ExtendHalf => (a as i16).into(),
            Self::Neg => a.wrapping_neg(),
            Self::Not => !a,
            Self::NegF => a ^ i32::MIN,
            Self::IntToFloat => bits(a as f32),
            Self::FloatToInt if float(a) < -(i32::MIN as f32) => float(a) as i32,
            Self::FloatToInt => i32::MIN,
        }
    }
}

impl Binary {
    /// Whether it works on floats.
    pub fn is_float(self) -> bool {
        matches!(self, Self::AddF | Self::SubF | Self::MulF | Self::DivF)
    }

    /// Whether it is an integer division, which can trap.
    pub fn divides(self) -> bool {
        matches!(self, Self::Div | Self::DivU | Self::Rem | Self::RemU)
    }

    /// Whether the order of its operands matters only to which of two NaNs it gives.
    pub fn commutes(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | And | Or | Xor | AddF | MulF)
    }

    /// The result, or `None` for an integer division by zero. Overflow wraps, also for
    /// `i32::MIN / -1`, and a shift uses the low five bits of its count.
    #[inline]
    pub fn apply(self, a: i32, b: i32) -> Option<i32> {
        Some(match self {
            _ if b == 0 && self.divides() => return None,
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Div => a.wrapping_div(b),
            Self::DivU => (a as u32 / b as u32) as i32,
            Self::Rem => a.wrapping_rem(b),
            Self::RemU => (a as u32 % b as u32) as i32,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a.wrapping_shl(b as u32),
            Self::Shr => a.wrapping_shr(b as u32),
            Self::ShrU => (a as u32).wrapping_shr(b as u32) as i32,
            Self::AddF => bits(float(a) + float(b)),
            Self::SubF => bits(float(a) - float(b)),
            Self::MulF => bits(float(a) * float(b)),
            Self::DivF => bits(float(a) / float(b)),
        })
    }
}
