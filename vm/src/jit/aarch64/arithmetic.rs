//! Arithmetic and comparisons, with the results that x86 gives.

use dynasmrt::aarch64::encode_logical_immediate_32bit;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::moves::IMMEDIATE_END;
use super::{Emitter, LEFT, RIGHT};
use crate::bytecode::instruction::{Binary, Condition, Unary};
use crate::jit::lower::CpuOperand;
use crate::jit::runtime::Header;
use crate::jit::scratch::{float_or_scratch, int_or_scratch};

impl Emitter {
    pub fn unary(&mut self, op: Unary, to: CpuOperand, from: CpuOperand) {
        let (int, float) = (int_or_scratch(to), float_or_scratch(to));
        let from = match op {
            Unary::NegF | Unary::FloatToInt => self.float(from, 0),
            _ => self.int(from, LEFT),
        };
        match op {
            Unary::ExtendByte => emit!(self; sxtb W(int), W(from)),
            Unary::ExtendHalf => emit!(self; sxth W(int), W(from)),
            Unary::Neg => emit!(self; neg W(int), W(from)),
            Unary::Not => emit!(self; mvn W(int), W(from)),
            Unary::NegF => emit!(self; fneg S(float), S(from)),
            Unary::IntToFloat => emit!(self; scvtf S(float), W(from)),
            // This processor saturates, and gives 0 for a NaN. 0x4f00 starts the float 2^31.
            Unary::FloatToInt => emit!(self
                ; movz w16, 0x4f00, lsl 16
                ; fmov s1, w16
                ; fcmp S(from), s1
                ; fcvtzs W(int), S(from)
                ; movz w16, 0x8000, lsl 16
                ; csel W(int), W(int), w16, mi
            ),
        }
        let gives_float = matches!(op, Unary::NegF | Unary::IntToFloat);
        self.mov(to, if gives_float { CpuOperand::Float(float) } else { CpuOperand::Int(int) });
    }

    pub fn int_binary(&mut self, op: Binary, to: CpuOperand, left: CpuOperand, right: CpuOperand) {
        let (register, left) = (int_or_scratch(to), self.int(left, LEFT));
        if !matches!(right, CpuOperand::Const(value) if self.with_immediate(op, register, left, value))
        {
            let right = self.int(right, RIGHT);
            match op {
                Binary::Add => emit!(self; add W(register), W(left), W(right)),
                Binary::Sub => emit!(self; sub W(register), W(left), W(right)),
                Binary::Mul => emit!(self; mul W(register), W(left), W(right)),
                Binary::And => emit!(self; and W(register), W(left), W(right)),
                Binary::Or => emit!(self; orr W(register), W(left), W(right)),
                Binary::Xor => emit!(self; eor W(register), W(left), W(right)),
                Binary::Shl => emit!(self; lslv W(register), W(left), W(right)),
                Binary::Shr => emit!(self; asrv W(register), W(left), W(right)),
                _ => emit!(self; lsrv W(register), W(left), W(right)),
            }
        }
        self.mov(to, CpuOperand::Int(register));
    }

    /// Says whether the operation has a form that takes this constant.
    fn with_immediate(&mut self, op: Binary, to: u8, left: u8, value: i32) -> bool {
        let (bits, count) = (value as u32, value as u32 & 31);
        let is_pattern = || encode_logical_immediate_32bit(bits).is_some();
        match op {
            Binary::Add => self.add_constant(to, left, value),
            Binary::And if is_pattern() => emit!(self; and WSP(to), W(left), bits),
            Binary::Or if is_pattern() => emit!(self; orr WSP(to), W(left), bits),
            Binary::Shl => emit!(self; lsl W(to), W(left), count),
            Binary::Shr => emit!(self; asr W(to), W(left), count),
            Binary::ShrU => emit!(self; lsr W(to), W(left), count),
            _ => return false,
        }
        true
    }

    pub(super) fn add_constant(&mut self, to: u8, from: u8, amount: i32) {
        let size = amount.unsigned_abs();
        if size >= IMMEDIATE_END as u32 {
            self.constant(RIGHT, amount);
            emit!(self; add W(to), W(from), w2);
        } else if amount < 0 {
            emit!(self; sub WSP(to), WSP(from), size);
        } else {
            emit!(self; add WSP(to), WSP(from), size);
        }
    }

    /// `by_zero` is left out if the divisor is known not to be zero.
    pub fn divide(
        &mut self,
        op: Binary,
        to: CpuOperand,
        left: CpuOperand,
        right: CpuOperand,
        by_zero: Option<DynamicLabel>,
    ) {
        let (left, right) = (self.int(left, LEFT), self.int(right, RIGHT));
        if let Some(by_zero) = by_zero {
            emit!(self; cbz W(right), =>by_zero);
        }
        let (register, wants_remainder) =
            (int_or_scratch(to), matches!(op, Binary::Rem | Binary::RemU));
        let quotient = if wants_remainder { 16 } else { register };
        match op {
            Binary::Div | Binary::Rem => emit!(self; sdiv W(quotient), W(left), W(right)),
            _ => emit!(self; udiv W(quotient), W(left), W(right)),
        }
        if wants_remainder {
            emit!(self; msub W(register), w16, W(right), W(left));
        }
        self.mov(to, CpuOperand::Int(register));
    }

    pub fn float_binary(
        &mut self,
        op: Binary,
        to: CpuOperand,
        left: CpuOperand,
        right: CpuOperand,
    ) {
        let (register, left, right) =
            (float_or_scratch(to), self.float(left, 0), self.float(right, 1));
        match op {
            Binary::AddF => emit!(self; fadd S(register), S(left), S(right)),
            Binary::SubF => emit!(self; fsub S(register), S(left), S(right)),
            Binary::MulF => emit!(self; fmul S(register), S(left), S(right)),
            _ => emit!(self; fdiv S(register), S(left), S(right)),
        }
        self.mov(to, CpuOperand::Float(register));
    }

    /// Goes to `hooked` instead if the host wants to see the syscall.
    pub fn sqrt(&mut self, to: CpuOperand, from: CpuOperand, hooked: DynamicLabel) {
        emit!(self; ldur x16, [x19, Header::INLINE_INTRINSICS]; cbz x16, =>hooked);
        let (register, from) = (float_or_scratch(to), self.float(from, 0));
        emit!(self; fsqrt S(register), S(from));
        self.mov(to, CpuOperand::Float(register));
    }

    pub fn branch(
        &mut self,
        condition: Condition,
        when: bool,
        left: CpuOperand,
        right: CpuOperand,
        target: DynamicLabel,
    ) {
        use Condition::*;
        if condition.is_float() {
            let (left, right) = (self.float(left, 0), self.float(right, 1));
            emit!(self; fcmp S(left), S(right));
        } else {
            let left = self.int(left, LEFT);
            match (right, condition, when) {
                (CpuOperand::Const(0), Eq, true) | (CpuOperand::Const(0), Ne, false) => {
                    return emit!(self; cbz W(left), =>target);
                }
                (CpuOperand::Const(0), Eq | Ne, _) => return emit!(self; cbnz W(left), =>target),
                _ => self.compare(left, right),
            }
        }
        // A NaN sets only carry and overflow, so of the floats' conditions only `ne` holds for it.
        match (condition, when) {
            (Eq | EqF, true) | (Ne | NeF, false) => emit!(self; b.eq =>target),
            (Ne | NeF, true) | (Eq | EqF, false) => emit!(self; b.ne =>target),
            (Lt, true) | (Ge | GeF, false) => emit!(self; b.lt =>target),
            (Ge | GeF, true) | (Lt, false) => emit!(self; b.ge =>target),
            (Le, true) | (Gt | GtF, false) => emit!(self; b.le =>target),
            (Gt | GtF, true) | (Le, false) => emit!(self; b.gt =>target),
            (LtU | LtF, true) | (GeU, false) => emit!(self; b.lo =>target),
            (GeU, true) | (LtU | LtF, false) => emit!(self; b.hs =>target),
            (LeU | LeF, true) | (GtU, false) => emit!(self; b.ls =>target),
            (GtU, true) | (LeU | LeF, false) => emit!(self; b.hi =>target),
        }
    }

    pub(super) fn compare(&mut self, left: u8, right: CpuOperand) {
        if let CpuOperand::Const(value @ 0..IMMEDIATE_END) = right {
            emit!(self; cmp WSP(left), value as u32);
        } else {
            let right = self.int(right, RIGHT);
            emit!(self; cmp W(left), W(right));
        }
    }
}
