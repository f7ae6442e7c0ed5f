//! Moving values between registers and memory.

use dynasmrt::DynasmApi;

use super::{ADDRESS, BASE, Emitter, FRAME, INDEX, LEFT, SPECIAL};
use crate::bytecode::instruction::Width;
use crate::jit::lower::{CpuOperand, Memory};
use crate::jit::scratch::int_or_scratch;

/// One more than the largest immediate of an addition, or scaled offset of a load.
pub(super) const IMMEDIATE_END: i32 = 1 << 12;

impl Emitter {
    /// Only a move to memory uses a scratch register for the value, `w0`.
    pub fn mov(&mut self, to: CpuOperand, from: CpuOperand) {
        match (to, from) {
            _ if to == from => {}
            (CpuOperand::Int(to), CpuOperand::Int(from)) => emit!(self; mov W(to), W(from)),
            (CpuOperand::Int(to), CpuOperand::Float(from)) => emit!(self; fmov W(to), S(from)),
            (CpuOperand::Int(to), CpuOperand::Const(value)) => self.constant(to, value),
            (CpuOperand::Int(_), CpuOperand::Memory(from)) => {
                self.load(to, Width::Word, false, from)
            }
            (CpuOperand::Float(to), CpuOperand::Float(from)) => emit!(self; fmov S(to), S(from)),
            (CpuOperand::Float(to), CpuOperand::Memory(from)) => {
                let (base, offset) = self.reach(from, Width::Word);
                emit!(self; ldr S(to), [XSP(base), offset]);
            }
            (CpuOperand::Float(to), _) => {
                let from = self.int_or_zero(from, ADDRESS);
                emit!(self; fmov S(to), W(from));
            }
            (CpuOperand::Memory(to), _) => self.store(to, Width::Word, from),
            (CpuOperand::Const(_), _) => unreachable!("a constant is never assigned"),
        }
    }

    pub(super) fn constant(&mut self, to: u8, value: i32) {
        let (low, high) = (value as u32 & 0xffff, value as u32 >> 16);
        match (low, high) {
            (_, 0) => emit!(self; movz W(to), low),
            (0, _) => emit!(self; movz W(to), high, lsl 16),
            (_, 0xffff) => emit!(self; movn W(to), low ^ 0xffff),
            _ => emit!(self; movz W(to), low; movk W(to), high, lsl 16),
        }
    }

    /// A base register and an offset that a load or store of this width can encode.
    fn reach(&mut self, memory: Memory, width: Width) -> (u8, u32) {
        let (base, offset) = match memory {
            Memory::Frame(offset) => (FRAME, offset),
            Memory::Fixed(offset) => (BASE, offset),
            Memory::Spill(offset) => (SPECIAL, offset),
            Memory::Indexed(index, offset) => {
                emit!(self; add x16, x19, X(index));
                (ADDRESS, offset)
            }
        };
        let size = width as i32;
        let near =
            if offset >= 0 && offset % size == 0 { offset % (IMMEDIATE_END * size) } else { 0 };
        if near == offset {
            return (base, near as u32);
        }
        self.offset_pointer(ADDRESS, base, offset - near);
        (ADDRESS, near as u32)
    }

    /// A 64-bit addition, in which either register may be the stack pointer.
    pub(super) fn offset_pointer(&mut self, to: u8, from: u8, amount: i32) {
        let (size, pages) = (amount.unsigned_abs(), amount / IMMEDIATE_END);
        if (0..IMMEDIATE_END).contains(&amount) {
            emit!(self; add XSP(to), XSP(from), size);
        } else if (1 - IMMEDIATE_END..0).contains(&amount) {
            emit!(self; sub XSP(to), XSP(from), size);
        } else if amount % IMMEDIATE_END == 0 && (0..IMMEDIATE_END).contains(&pages) {
            emit!(self; add XSP(to), XSP(from), pages as u32, lsl 12);
        } else {
            self.constant(17, amount);
            emit!(self; add XSP(to), XSP(from), w17, sxtw);
        }
    }

    pub fn load(&mut self, to: CpuOperand, width: Width, signed: bool, from: Memory) {
        if let (CpuOperand::Float(_), Width::Word) = (to, width) {
            return self.mov(to, CpuOperand::Memory(from));
        }
        let register = int_or_scratch(to);
        let (base, offset) = self.reach(from, width);
        match (width, signed) {
            (Width::Word, _) => emit!(self; ldr W(register), [XSP(base), offset]),
            (Width::Half, false) => emit!(self; ldrh W(register), [XSP(base), offset]),
            (Width::Half, true) => emit!(self; ldrsh W(register), [XSP(base), offset]),
            (Width::Byte, false) => emit!(self; ldrb W(register), [XSP(base), offset]),
            (Width::Byte, true) => emit!(self; ldrsb W(register), [XSP(base), offset]),
        }
        self.mov(to, CpuOperand::Int(register));
    }

    pub fn store(&mut self, to: Memory, width: Width, from: CpuOperand) {
        if let (CpuOperand::Float(from), Width::Word) = (from, width) {
            let (base, offset) = self.reach(to, width);
            return emit!(self; str S(from), [XSP(base), offset]);
        }
        let from = self.int_or_zero(from, LEFT);
        let (base, offset) = self.reach(to, width);
        match width {
            Width::Word => emit!(self; str W(from), [XSP(base), offset]),
            Width::Half => emit!(self; strh W(from), [XSP(base), offset]),
            Width::Byte => emit!(self; strb W(from), [XSP(base), offset]),
        }
    }

    pub fn frame_address(&mut self, to: CpuOperand, displacement: i32) {
        let register = int_or_scratch(to);
        emit!(self; sub W(register), w20, w19);
        self.add_constant(register, register, displacement);
        self.mov(to, CpuOperand::Int(register));
    }

    /// A 32-bit operation clears the upper half, so the whole register can serve as an index.
    pub fn wrap(&mut self, to: CpuOperand, from: CpuOperand, offset: i32) {
        let (register, mut from) = (int_or_scratch(to), self.int(from, LEFT));
        if offset != 0 {
            self.add_constant(register, from, offset);
            from = register;
        }
        emit!(self; and W(register), W(from), w22);
        self.mov(to, CpuOperand::Int(register));
    }

    /// The register that holds a masked address.
    pub fn index_register(&mut self, index: CpuOperand) -> u8 {
        self.int(index, INDEX)
    }

    fn int_or_zero(&mut self, value: CpuOperand, scratch: u8) -> u8 {
        if value == CpuOperand::Const(0) { SPECIAL } else { self.int(value, scratch) }
    }
}
