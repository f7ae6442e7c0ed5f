//! What is x86-64's own. It calls Rust by the System V convention on every system.
//!
//! | Register | Holds |
//! |---|---|
//! | `r11d` | fuel |
//! | `rdx`, `rsi`, `rdi`, `r8`-`r10`, `xmm2`-`xmm15` | values, until the next call |
//! | `r12`-`r15` | values, across calls |

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::Emitter;
use crate::bytecode::budget::INSTRUCTIONS_PER_CHECK;
use crate::jit::runtime::{Header, Service, stack_recorder};

macro_rules! emit {
    ($emitter:expr; $($code:tt)*) => {
        dynasmrt::dynasm!($emitter.code
            ; .arch x64; .alias base, rbx; .alias frame, rbp; .alias stack, rsp
            ; .alias whole_ax, rax; .alias whole_cx, rcx
            ; $($code)*
        )
    };
}

/// Emits one instruction whose address has a register that is given by its number.
macro_rules! emit_indexed {
    ($emitter:expr; ($($before:tt)*) [($($start:tt)*) $index:ident $($end:tt)*] $($after:tt)*) => {
        emit!($emitter; $($before)* [$($start)* Rq($index) $($end)*] $($after)*)
    };
}

/// Gives functions, or the type of one, the convention that compiled code uses.
macro_rules! abi {
    (fn($($parameter:ty),*) -> $result:ty) => { extern "sysv64" fn($($parameter),*) -> $result };
    ($($(#[$doc:meta])* fn $name:ident $parameters:tt -> $result:ty $body:block)*) => {
        $($(#[$doc])* extern "sysv64" fn $name $parameters -> $result $body)*
    };
}
pub(in crate::jit) use abi;

pub(in crate::jit) const VOLATILE: u64 = 0b0111_1100_0100 | 0xfffc << 32;
pub(in crate::jit) const PRESERVED: u64 = 0xf000;
/// How many registers, from the first, have a low byte that an instruction can name.
pub(super) const BYTE_REGISTERS: u8 = 16;

impl Emitter {
    pub(super) fn push(&mut self, register: u8) {
        emit!(self; push Rq(register));
    }

    pub(super) fn pop(&mut self, register: u8) {
        emit!(self; pop Rq(register));
    }

    pub(super) fn sum(&mut self, to: u8, left: u8, right: u8) {
        emit!(self; lea Rd(to), [Rq(left) + Rq(right)]);
    }

    /// Loads the entry with the number in `ecx` from the table in `rax`.
    pub(super) fn load_table_entry(&mut self) {
        emit!(self; movsxd rcx, DWORD [rax + rcx * 4]);
    }

    /// A label in an operand is relative to the instruction, so it needs nothing more.
    pub(super) fn note_label_operand(&mut self) {}

    /// The comparison is signed, since a huge frame can take the register below zero.
    pub fn check_guest_stack(&mut self, overflow: DynamicLabel) {
        emit!(self; cmp rbp, [BYTE rbx + Header::GUEST_FLOOR as i8]; jl =>overflow);
    }

    pub fn burn(&mut self, fuel: i32, empty: DynamicLabel) {
        match fuel {
            ..128 => emit!(self; sub r11d, BYTE fuel as i8),
            _ => emit!(self; sub r11d, fuel),
        }
        emit!(self; jl =>empty);
    }

    pub(super) fn refuel(&mut self) {
        emit!(self; mov r11d, INSTRUCTIONS_PER_CHECK);
    }

    /// The entry takes the base, the frame register and the function to run.
    pub(super) fn entry_and_stop(&mut self) {
        emit!(self
            ; push rbx; push rbp; push r12; push r13; push r14; push r15
            ; mov rbx, rdi
            ; mov rbp, rsi
            ;; self.refuel()
            ; mov [rbx + Header::EXIT_STACK], rsp
            ; call rdx
            ; ->exit:
            ; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
            ; ret

            ; ->stop:
            ; mov rdi, [rbx + Header::ACTIVATION]
            ; mov rsi, rsp
            ; and rsp, -16
            ; mov rax, QWORD stack_recorder() as i64
            ; call rax
            ; mov rsp, [rbx + Header::EXIT_STACK]
            ; jmp ->exit
        );
    }

    /// Calls a service's Rust function, and sets the sign flag if the game must stop.
    pub(super) fn call_service(&mut self, service: Service) {
        emit!(self; push r11);
        self.open_service_frame(service);
        emit!(self
            ; mov rdi, [BYTE rbx + Header::ACTIVATION as i8]
            ; mov rsi, [rbp]
            ; mov r8d, edx
            ; mov edx, eax
            ; mov rax, QWORD service.address() as i64
            ; call rax
        );
        self.close_service_frame(service);
        emit!(self; pop r11; test rax, rax);
    }
}
