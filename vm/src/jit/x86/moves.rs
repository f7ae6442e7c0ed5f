//! Moving values between registers and memory.

use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::width::BYTE_REGISTERS;
use super::{Emitter, RAX, RCX};
use crate::bytecode::instruction::Width;
use crate::jit::lower::{CpuOperand, Memory};
use crate::jit::scratch::int_or_scratch;

impl Emitter {
    /// Only memory to memory uses a scratch register, `eax`.
    pub fn mov(&mut self, to: CpuOperand, from: CpuOperand) {
        match (to, from) {
            _ if to == from => {}
            (CpuOperand::Int(to), CpuOperand::Int(from)) => emit!(self; mov Rd(to), Rd(from)),
            (CpuOperand::Int(to), CpuOperand::Float(from)) => emit!(self; movd Rd(to), Rx(from)),
            (CpuOperand::Int(RAX), CpuOperand::Const(0)) => emit!(self; xor eax, eax),
            (CpuOperand::Int(to), CpuOperand::Const(0)) => emit!(self; xor Rd(to), Rd(to)),
            (CpuOperand::Int(to), CpuOperand::Const(value)) => emit!(self; mov Rd(to), value),
            (CpuOperand::Int(to), CpuOperand::Memory(from)) => {
                emit_memory!(self, from; (mov Rd(to),) ())
            }
            (CpuOperand::Float(to), CpuOperand::Int(from)) => emit!(self; movd Rx(to), Rd(from)),
            (CpuOperand::Float(to), CpuOperand::Float(from)) => {
                emit!(self; movaps Rx(to), Rx(from))
            }
            (CpuOperand::Float(to), CpuOperand::Const(0)) => emit!(self; xorps Rx(to), Rx(to)),
            (CpuOperand::Float(to), CpuOperand::Const(bits)) => {
                let constant = self.constant(bits);
                emit!(self; movss Rx(to), DWORD [=>constant]);
                self.note_label_operand();
            }
            (CpuOperand::Float(to), CpuOperand::Memory(from)) => {
                emit_memory!(self, from; (movss Rx(to), DWORD) ());
            }
            (CpuOperand::Memory(to), _) => self.store(to, Width::Word, from),
            (CpuOperand::Const(_), _) => unreachable!("a constant is never assigned"),
        }
    }

    pub fn load(&mut self, to: CpuOperand, width: Width, signed: bool, from: Memory) {
        let register = int_or_scratch(to);
        match (width, signed) {
            (Width::Word, _) => return self.mov(to, CpuOperand::Memory(from)),
            (Width::Half, false) => emit_memory!(self, from; (movzx Rd(register), WORD) ()),
            (Width::Half, true) => emit_memory!(self, from; (movsx Rd(register), WORD) ()),
            (Width::Byte, false) => emit_memory!(self, from; (movzx Rd(register), BYTE) ()),
            (Width::Byte, true) => emit_memory!(self, from; (movsx Rd(register), BYTE) ()),
        }
        self.mov(to, CpuOperand::Int(register));
    }

    pub fn store(&mut self, to: Memory, width: Width, from: CpuOperand) {
        match (width, from) {
            (Width::Word, CpuOperand::Const(value)) => {
                emit_memory!(self, to; (mov DWORD) (, value))
            }
            (Width::Byte, CpuOperand::Const(value)) => {
                emit_memory!(self, to; (mov BYTE) (, value as i8))
            }
            (Width::Word, CpuOperand::Float(from)) => {
                emit_memory!(self, to; (movss DWORD) (, Rx(from)))
            }
            _ => {
                let from = if width == Width::Byte { self.byte(from) } else { self.int(from, RAX) };
                match width {
                    Width::Word => emit_memory!(self, to; (mov) (, Rd(from))),
                    Width::Half => emit_memory!(self, to; (mov) (, Rw(from))),
                    Width::Byte => emit_memory!(self, to; (mov) (, Rb(from))),
                }
            }
        }
    }

    /// A register that holds a value and has a low byte, which is `eax` if none did before.
    pub(super) fn byte(&mut self, value: CpuOperand) -> u8 {
        if let CpuOperand::Int(register @ ..BYTE_REGISTERS) = value {
            return register;
        }
        self.mov(CpuOperand::Int(RAX), value);
        RAX
    }

    pub fn frame_address(&mut self, to: CpuOperand, displacement: i32) {
        let register = int_or_scratch(to);
        emit_memory!(self, Memory::Frame(displacement); (lea Rd(register),) ());
        emit!(self; sub Rd(register), ebx);
        self.mov(to, CpuOperand::Int(register));
    }

    /// A 32-bit operation clears the upper half, so the whole register can serve as an index.
    pub fn wrap(&mut self, to: CpuOperand, from: CpuOperand, offset: i32) {
        let register = int_or_scratch(to);
        self.add_constant(register, from, offset);
        emit!(self; and Rd(register), self.mask);
        self.mov(to, CpuOperand::Int(register));
    }

    /// The register that holds a masked address.
    pub fn index_register(&mut self, index: CpuOperand) -> u8 {
        self.int(index, RCX)
    }
}
