//! What is 32-bit x86's own. It calls Rust by the C convention, with the stack aligned to 16 bytes.
//!
//! | Register | Holds |
//! |---|---|
//! | `edx`, `esi`, `xmm2`-`xmm7` | values, until the next call |
//! | `edi` | a value, across calls |
//!
//! No register is left for fuel, so that is in the [`Header`].

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::Emitter;
use crate::bytecode::budget::INSTRUCTIONS_PER_CHECK;
use crate::jit::runtime::{Header, Service, stack_recorder};

macro_rules! emit {
    ($emitter:expr; $($code:tt)*) => {
        dynasmrt::dynasm!($emitter.code
            ; .arch x86; .alias base, ebx; .alias frame, ebp; .alias stack, esp
            ; .alias whole_ax, eax; .alias whole_cx, ecx
            ; $($code)*
        )
    };
}

/// Emits one instruction whose address has a register that is given by its number.
macro_rules! emit_indexed {
    ($emitter:expr; ($($before:tt)*) [($($start:tt)*) $index:ident $($end:tt)*] $($after:tt)*) => {
        emit!($emitter; $($before)* [$($start)* Rd($index) $($end)*] $($after)*)
    };
}

/// Gives functions, or the type of one, the convention that compiled code uses.
macro_rules! abi {
    (fn($($parameter:ty),*) -> $result:ty) => { extern "C" fn($($parameter),*) -> $result };
    ($($(#[$doc:meta])* fn $name:ident $parameters:tt -> $result:ty $body:block)*) => {
        $($(#[$doc])* extern "C" fn $name $parameters -> $result $body)*
    };
}
pub(in crate::jit) use abi;

pub(in crate::jit) const VOLATILE: u64 = 0b0100_0100 | 0xfc << 32;
pub(in crate::jit) const PRESERVED: u64 = 0b1000_0000;
/// How many registers, from the first, have a low byte that an instruction can name.
pub(super) const BYTE_REGISTERS: u8 = 4;

impl Emitter {
    pub(super) fn push(&mut self, register: u8) {
        emit!(self; push Rd(register));
    }

    pub(super) fn pop(&mut self, register: u8) {
        emit!(self; pop Rd(register));
    }

    pub(super) fn sum(&mut self, to: u8, left: u8, right: u8) {
        emit!(self; lea Rd(to), [Rd(left) + Rd(right)]);
    }

    /// Loads the entry with the number in `ecx` from the table in `eax`.
    pub(super) fn load_table_entry(&mut self) {
        emit!(self; mov ecx, [eax + ecx * 4]);
    }

    /// Follows an instruction that ends in a label's address, which is not known until the code
    /// has its place in memory.
    pub(super) fn note_label_operand(&mut self) {
        self.addresses.push(self.code.offset().0 - 4);
    }

    /// Only the sign of the difference counts, since the memory can lie anywhere in the address
    /// space and a huge frame can take the register around its end.
    pub fn check_guest_stack(&mut self, overflow: DynamicLabel) {
        emit!(self; cmp ebp, [BYTE ebx + Header::GUEST_FLOOR as i8]; js =>overflow);
    }

    pub fn burn(&mut self, fuel: i32, empty: DynamicLabel) {
        emit!(self; sub DWORD [BYTE ebx + Header::FUEL as i8], fuel; jl =>empty);
    }

    pub(super) fn refuel(&mut self) {
        emit!(self; mov DWORD [BYTE ebx + Header::FUEL as i8], INSTRUCTIONS_PER_CHECK);
    }

    /// The entry takes the base, the frame register and the function to run.
    pub(super) fn entry_and_stop(&mut self) {
        emit!(self
            ; push ebx; push ebp; push esi; push edi
            ; mov ebx, [esp + 20]
            ; mov ebp, [esp + 24]
            ;; self.refuel()
            ; mov [ebx + Header::EXIT_STACK], esp
            ; call DWORD [esp + 28]
            ; ->exit:
            ; pop edi; pop esi; pop ebp; pop ebx
            ; ret

            ; ->stop:
            ; mov eax, esp
            ; and esp, -16
            ; sub esp, 8
            ; push eax
            ; push DWORD [ebx + Header::ACTIVATION]
            ; mov eax, stack_recorder() as i32
            ; call eax
            ; mov esp, [ebx + Header::EXIT_STACK]
            ; jmp ->exit
        );
    }

    /// Calls a service's Rust function, and sets the sign flag if the game must stop. The upper half
    /// of the result comes in `edx`, which may have a value to get back, so it waits in `ecx`.
    pub(super) fn call_service(&mut self, service: Service) {
        self.open_service_frame(service);
        emit!(self
            ; sub esp, BYTE 12
            ; push edx; push ecx; push eax
            ; push DWORD [ebp]
            ; push DWORD [BYTE ebx + Header::ACTIVATION as i8]
            ; mov eax, service.address() as i32
            ; call eax
            ; add esp, BYTE 32
            ; mov ecx, edx
        );
        self.close_service_frame(service);
        emit!(self; test ecx, ecx);
    }
}
