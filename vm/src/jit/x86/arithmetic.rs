//! Arithmetic and comparisons. An output may share its register with any input.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::{Emitter, RAX, RCX, RDX};
use crate::bytecode::instruction::{Binary, Condition, Unary};
use crate::jit::lower::{CpuOperand, Memory};
use crate::jit::runtime::Header;
use crate::jit::scratch::{float_or_scratch, int_or_scratch};

/// `op register, operand` for an integer operand in any place.
macro_rules! int_op {
    ($emitter:expr, $op:ident $register:expr, $operand:expr) => {
        match $operand {
            CpuOperand::Const(value @ -128..128) => emit!($emitter; $op Rd($register), BYTE value as i8),
            CpuOperand::Const(value) => emit!($emitter; $op Rd($register), value),
            CpuOperand::Memory(memory) => emit_memory!($emitter, memory; ($op Rd($register),) ()),
            operand => {
                let other = $emitter.int(operand, RCX);
                emit!($emitter; $op Rd($register), Rd(other));
            }
        }
    };
}

/// `op register, operand` for a floating-point operand in any place.
macro_rules! float_op {
    ($emitter:expr, $op:ident $register:expr, $operand:expr) => {
        match $operand {
            CpuOperand::Const(bits) => {
                let constant = $emitter.constant(bits);
                emit!($emitter; $op Rx($register), DWORD [=>constant]);
                $emitter.note_label_operand();
            }
            CpuOperand::Memory(memory) => emit_memory!($emitter, memory; ($op Rx($register), DWORD) ()),
            operand => {
                let other = $emitter.float(operand, 1);
                emit!($emitter; $op Rx($register), Rx(other));
            }
        }
    };
}

impl Emitter {
    pub fn unary(&mut self, op: Unary, to: CpuOperand, from: CpuOperand) {
        let (int, float) = (int_or_scratch(to), float_or_scratch(to));
        match op {
            Unary::ExtendByte => {
                let from = self.byte(from);
                emit!(self; movsx Rd(int), Rb(from));
            }
            Unary::ExtendHalf => {
                let from = self.int(from, RAX);
                emit!(self; movsx Rd(int), Rw(from));
            }
            Unary::Neg => {
                self.mov(CpuOperand::Int(int), from);
                emit!(self; neg Rd(int));
            }
            Unary::Not => {
                self.mov(CpuOperand::Int(int), from);
                emit!(self; not Rd(int));
            }
            Unary::FloatToInt => {
                let from = self.float(from, 0);
                emit!(self; cvttss2si Rd(int), Rx(from));
            }
            Unary::NegF => {
                self.mov(CpuOperand::Float(float), from);
                self.mov(CpuOperand::Float(1), CpuOperand::Const(i32::MIN));
                emit!(self; xorps Rx(float), xmm1);
                return self.mov(to, CpuOperand::Float(float));
            }
            Unary::IntToFloat => {
                // Without `xorps` the conversion would wait for the last write to the upper lanes.
                let from = self.int(from, RAX);
                emit!(self; xorps Rx(float), Rx(float); cvtsi2ss Rx(float), Rd(from));
                return self.mov(to, CpuOperand::Float(float));
            }
        }
        self.mov(to, CpuOperand::Int(int));
    }

    pub fn int_binary(&mut self, op: Binary, to: CpuOperand, left: CpuOperand, right: CpuOperand) {
        let (left, right) =
            if op.commutes() && right == to { (right, left) } else { (left, right) };
        let register = match (to, right) {
            (
                CpuOperand::Int(to),
                CpuOperand::Int(read) | CpuOperand::Memory(Memory::Indexed(read, _)),
            ) if to == read && left != CpuOperand::Int(to) => RAX,
            _ => int_or_scratch(to),
        };
        match (op, left, right) {
            (Binary::Add, _, CpuOperand::Const(amount)) => {
                self.add_constant(register, left, amount)
            }
            (Binary::Add, CpuOperand::Int(a), CpuOperand::Int(b)) if a != register => {
                self.sum(register, a, b);
            }
            (Binary::Mul, _, CpuOperand::Const(factor)) => {
                let left = self.int(left, register);
                emit!(self; imul Rd(register), Rd(left), factor);
            }
            _ => {
                self.mov(CpuOperand::Int(register), left);
                self.combine(op, register, right);
            }
        }
        self.mov(to, CpuOperand::Int(register));
    }

    fn combine(&mut self, op: Binary, register: u8, right: CpuOperand) {
        match (op, right) {
            (Binary::Add, _) => int_op!(self, add register, right),
            (Binary::Sub, _) => int_op!(self, sub register, right),
            (Binary::And, _) => int_op!(self, and register, right),
            (Binary::Or, _) => int_op!(self, or register, right),
            (Binary::Xor, _) => int_op!(self, xor register, right),
            (Binary::Mul, _) => {
                let right = self.int(right, RCX);
                emit!(self; imul Rd(register), Rd(right));
            }
            (Binary::Shl, CpuOperand::Const(count)) => {
                emit!(self; shl Rd(register), count as i8 & 31)
            }
            (Binary::Shr, CpuOperand::Const(count)) => {
                emit!(self; sar Rd(register), count as i8 & 31)
            }
            (Binary::ShrU, CpuOperand::Const(count)) => {
                emit!(self; shr Rd(register), count as i8 & 31)
            }
            _ => {
                self.mov(CpuOperand::Int(RCX), right);
                match op {
                    Binary::Shl => emit!(self; shl Rd(register), cl),
                    Binary::Shr => emit!(self; sar Rd(register), cl),
                    _ => emit!(self; shr Rd(register), cl),
                }
            }
        }
    }

    pub(super) fn add_constant(&mut self, register: u8, from: CpuOperand, amount: i32) {
        match (from, amount) {
            (_, 0) => self.mov(CpuOperand::Int(register), from),
            (CpuOperand::Int(from), _) if from != register => {
                emit_indexed!(self; (lea Rd(register),) [() from + amount]);
            }
            _ => {
                self.mov(CpuOperand::Int(register), from);
                self.combine(Binary::Add, register, CpuOperand::Const(amount));
            }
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
        self.mov(CpuOperand::Int(RCX), right);
        self.mov(CpuOperand::Int(RAX), left);
        if let Some(by_zero) = by_zero {
            emit!(self; test ecx, ecx; jz =>by_zero);
        }
        emit!(self; movd xmm0, edx);
        if matches!(op, Binary::DivU | Binary::RemU) {
            emit!(self; xor edx, edx; div ecx);
        } else {
            // `i32::MIN / -1` would fault, so both are negated: that division wraps as it should.
            if !matches!(right, CpuOperand::Const(divisor) if divisor != -1) {
                emit!(self; cmp ecx, BYTE -1; jne BYTE >ready; neg eax; neg ecx; ready:);
            }
            emit!(self; cdq; idiv ecx);
        }
        if matches!(op, Binary::Rem | Binary::RemU) {
            self.mov(CpuOperand::Int(RAX), CpuOperand::Int(RDX));
        }
        emit!(self; movd edx, xmm0);
        self.mov(to, CpuOperand::Int(RAX));
    }

    pub fn float_binary(
        &mut self,
        op: Binary,
        to: CpuOperand,
        left: CpuOperand,
        right: CpuOperand,
    ) {
        let (left, right) =
            if op.commutes() && right == to { (right, left) } else { (left, right) };
        let register = if right == to && left != to { 0 } else { float_or_scratch(to) };
        self.mov(CpuOperand::Float(register), left);
        match op {
            Binary::AddF => float_op!(self, addss register, right),
            Binary::SubF => float_op!(self, subss register, right),
            Binary::MulF => float_op!(self, mulss register, right),
            _ => float_op!(self, divss register, right),
        }
        self.mov(to, CpuOperand::Float(register));
    }

    /// Goes to `hooked` instead if the host wants to see the syscall.
    pub fn sqrt(&mut self, to: CpuOperand, from: CpuOperand, hooked: DynamicLabel) {
        let register = float_or_scratch(to);
        emit!(self; cmp BYTE [BYTE base + Header::INLINE_INTRINSICS as i8], 0; je =>hooked);
        self.mov(CpuOperand::Float(register), from);
        emit!(self; sqrtss Rx(register), Rx(register));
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
        if condition.is_float() {
            return self.float_branch(condition, when, left, right, target);
        }
        match (left, right) {
            (CpuOperand::Int(left), CpuOperand::Const(0)) => emit!(self; test Rd(left), Rd(left)),
            (CpuOperand::Memory(left), CpuOperand::Const(value)) => {
                emit_memory!(self, left; (cmp DWORD) (, value));
            }
            _ => {
                let left = self.int(left, RAX);
                self.compare(left, right);
            }
        }
        match (condition, when) {
            (Condition::Eq, true) | (Condition::Ne, false) => emit!(self; je =>target),
            (Condition::Ne, true) | (Condition::Eq, false) => emit!(self; jne =>target),
            (Condition::Lt, true) | (Condition::Ge, false) => emit!(self; jl =>target),
            (Condition::Ge, true) | (Condition::Lt, false) => emit!(self; jge =>target),
            (Condition::Le, true) | (Condition::Gt, false) => emit!(self; jle =>target),
            (Condition::Gt, true) | (Condition::Le, false) => emit!(self; jg =>target),
            (Condition::LtU, true) | (Condition::GeU, false) => emit!(self; jb =>target),
            (Condition::GeU, true) | (Condition::LtU, false) => emit!(self; jae =>target),
            (Condition::LeU, true) | (Condition::GtU, false) => emit!(self; jbe =>target),
            _ => emit!(self; ja =>target),
        }
    }

    fn compare(&mut self, left: u8, right: CpuOperand) {
        match right {
            // dynasm has no way to ask for `cmp r32, imm8`.
            CpuOperand::Const(value @ -128..128) => {
                // The prefix reaches the registers that only x86-64 has.
                self.code.extend((left >= 8).then_some(0x41));
                self.code.extend([0x83, 0xf8 | left & 7, value as u8]);
            }
            CpuOperand::Const(value) => emit!(self; cmp Rd(left), value),
            CpuOperand::Memory(right) => emit_memory!(self, right; (cmp Rd(left),) ()),
            _ => {
                let right = self.int(right, RCX);
                emit!(self; cmp Rd(left), Rd(right));
            }
        }
    }

    /// A NaN sets the flags of "below", "equal" and parity, so every order is asked as "above".
    fn float_branch(
        &mut self,
        condition: Condition,
        when: bool,
        left: CpuOperand,
        right: CpuOperand,
        target: DynamicLabel,
    ) {
        let is_less = matches!(condition, Condition::LtF | Condition::LeF);
        let (left, right) = if is_less { (right, left) } else { (left, right) };
        let left = self.float(left, 0);
        float_op!(self, ucomiss left, right);
        match (condition, when) {
            (Condition::LtF | Condition::GtF, true) => emit!(self; ja =>target),
            (Condition::LtF | Condition::GtF, false) => emit!(self; jbe =>target),
            (Condition::LeF | Condition::GeF, true) => emit!(self; jae =>target),
            (Condition::LeF | Condition::GeF, false) => emit!(self; jb =>target),
            (Condition::EqF, true) | (Condition::NeF, false) => {
                let unordered = self.code.new_dynamic_label();
                emit!(self; jp BYTE =>unordered; je =>target; =>unordered);
            }
            _ => emit!(self; jne =>target; jp =>target),
        }
    }
}
