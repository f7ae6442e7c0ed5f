//! Moving values between registers and memory.

use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::{Emitter, RAX, RCX};
use crate::bytecode::instruction::Width;
use crate::jit::lower::{Memory, Place};
use crate::jit::scratch::int_or_scratch;

impl Emitter {
    /// Only memory to memory uses a scratch register, `eax`.
    pub fn mov(&mut self, to: Place, from: Place) {
        match (to, from) {
            _ if to == from => {}
            (Place::Int(to), Place::Int(from)) => emit!(self; mov Rd(to), Rd(from)),
            (Place::Int(to), Place::Float(from)) => emit!(self; movd Rd(to), Rx(from)),
            (Place::Int(RAX), Place::Const(0)) => emit!(self; xor eax, eax),
            (Place::Int(to), Place::Const(0)) => emit!(self; xor Rd(to), Rd(to)),
            (Place::Int(to), Place::Const(value)) => emit!(self; mov Rd(to), value),
            (Place::Int(to), Place::Memory(from)) => emit_memory!(self, from; (mov Rd(to),) ()),
            (Place::Float(to), Place::Int(from)) => emit!(self; movd Rx(to), Rd(from)),
            (Place::Float(to), Place::Float(from)) => emit!(self; movaps Rx(to), Rx(from)),
            (Place::Float(to), Place::Const(0)) => emit!(self; xorps Rx(to), Rx(to)),
            (Place::Float(to), Place::Const(bits)) => {
                let constant = self.constant(bits);
                emit!(self; movss Rx(to), DWORD [=>constant]);
            }
            (Place::Float(to), Place::Memory(from)) => {
                emit_memory!(self, from; (movss Rx(to), DWORD) ());
            }
            (Place::Memory(to), _) => self.store(to, Width::Word, from),
            (Place::Const(_), _) => unreachable!("a constant is never assigned"),
        }
    }

    pub fn load(&mut self, to: Place, width: Width, signed: bool, from: Memory) {
        let register = int_or_scratch(to);
        match (width, signed) {
            (Width::Word, _) => return self.mov(to, Place::Memory(from)),
            (Width::Half, false) => emit_memory!(self, from; (movzx Rd(register), WORD) ()),
            (Width::Half, true) => emit_memory!(self, from; (movsx Rd(register), WORD) ()),
            (Width::Byte, false) => emit_memory!(self, from; (movzx Rd(register), BYTE) ()),
            (Width::Byte, true) => emit_memory!(self, from; (movsx Rd(register), BYTE) ()),
        }
        self.mov(to, Place::Int(register));
    }

    pub fn store(&mut self, to: Memory, width: Width, from: Place) {
        match (width, from) {
            (Width::Word, Place::Const(value)) => emit_memory!(self, to; (mov DWORD) (, value)),
            (Width::Byte, Place::Const(value)) => {
                emit_memory!(self, to; (mov BYTE) (, value as i8))
            }
            (Width::Word, Place::Float(from)) => emit_memory!(self, to; (movss DWORD) (, Rx(from))),
            _ => {
                let from = self.int(from, RAX);
                match width {
                    Width::Word => emit_memory!(self, to; (mov) (, Rd(from))),
                    Width::Half => emit_memory!(self, to; (mov) (, Rw(from))),
                    Width::Byte => emit_memory!(self, to; (mov) (, Rb(from))),
                }
            }
        }
    }

    pub fn frame_address(&mut self, to: Place, displacement: i32) {
        let register = int_or_scratch(to);
        emit_memory!(self, Memory::Frame(displacement); (lea Rd(register),) ());
        emit!(self; sub Rd(register), ebx);
        self.mov(to, Place::Int(register));
    }

    /// A 32-bit operation clears the upper half, so the whole register can serve as an index.
    pub fn wrap(&mut self, to: Place, from: Place, offset: i32) {
        let register = int_or_scratch(to);
        self.add_constant(register, from, offset);
        emit!(self; and Rd(register), self.mask);
        self.mov(to, Place::Int(register));
    }

    /// The register that holds a masked address.
    pub fn index_register(&mut self, index: Place) -> u8 {
        self.int(index, RCX)
    }
}
