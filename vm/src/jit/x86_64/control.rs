//! Frames, jumps, calls, and the stubs between compiled code and Rust.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::{Emitter, VOLATILE};
use crate::bytecode::budget::INSTRUCTIONS_PER_CHECK;
use crate::jit::ir::members;
use crate::jit::lower::{HostFrame, Memory, Place};
use crate::jit::runtime::{Header, Service, stack_recorder};

impl Emitter {
    /// Gives the size of the frame, with its return address.
    pub fn prologue(&mut self, frame: HostFrame) -> usize {
        for register in members(frame.saved).map(|bit| bit as u8) {
            emit!(self; push Rq(register));
        }
        let spill_size = frame.spill_size.next_multiple_of(8);
        if spill_size > 0 {
            emit!(self; sub rsp, spill_size as i32);
        }
        8 + 8 * frame.saved.count_ones() as usize + spill_size
    }

    pub fn epilogue(&mut self, frame: HostFrame) {
        if frame.spill_size > 0 {
            emit!(self; add rsp, frame.spill_size.next_multiple_of(8) as i32);
        }
        for register in (0..16u8).rev().filter(|register| frame.saved >> register & 1 == 1) {
            emit!(self; pop Rq(register));
        }
        emit!(self; ret);
    }

    pub fn move_frame(&mut self, bytes: i32) {
        match bytes {
            0 => {}
            -128..128 => emit!(self; add rbp, BYTE bytes as i8),
            _ => emit!(self; add rbp, bytes),
        }
    }

    /// The comparison is signed, since a huge frame can take the register below zero.
    pub fn check_guest_stack(&mut self, overflow: DynamicLabel) {
        emit!(self; cmp rbp, [BYTE rbx + Header::GUEST_FLOOR as i8]; jl =>overflow);
    }

    pub fn check_host_stack(&mut self, overflow: DynamicLabel) {
        emit!(self; cmp rsp, [BYTE rbx + Header::HOST_FLOOR as i8]; jb =>overflow);
    }

    pub fn burn(&mut self, fuel: i32, empty: DynamicLabel) {
        match fuel {
            ..128 => emit!(self; sub r11d, BYTE fuel as i8),
            _ => emit!(self; sub r11d, fuel),
        }
        emit!(self; jl =>empty);
    }

    pub fn jump(&mut self, target: DynamicLabel) {
        emit!(self; jmp =>target);
    }

    pub fn call(&mut self, target: DynamicLabel) {
        emit!(self; call =>target);
    }

    /// Jumps by the table's entry for the first argument register, which keeps its value.
    pub fn switch(&mut self, first: i32, count: i32, table: DynamicLabel, outside: DynamicLabel) {
        emit!(self
            ; lea ecx, [rax - first]
            ; cmp ecx, count
            ; jae =>outside
            ; movd xmm0, eax
            ; lea rax, [=>table]
            ; movsxd rcx, DWORD [rax + rcx * 4]
            ; add rcx, rax
            ; movd eax, xmm0
            ; jmp rcx
        );
    }

    /// The entry takes the base, the frame register and the function to run.
    pub(super) fn stubs(&mut self) {
        emit!(self
            ; push rbx; push rbp; push r12; push r13; push r14; push r15
            ; mov rbx, rdi
            ; mov rbp, rsi
            ; mov r11d, INSTRUCTIONS_PER_CHECK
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
        for service in Service::ALL {
            self.service_stub(service);
        }
    }

    fn service_stub(&mut self, service: Service) {
        let [entry, syscall] = [service, Service::Syscall].map(|it| self.services[it as usize]);
        self.code.align(16, super::PADDING);
        emit!(self; =>entry);
        if service == Service::Call {
            emit!(self; not eax; test eax, eax; jns =>syscall; not eax);
        }
        let kept = if service.keeps_registers() { VOLATILE } else { 0 };
        let slots = || members(kept).zip((0..).step_by(4).map(Memory::Spill));
        let room = 4 * kept.count_ones().next_multiple_of(2) as i32;
        // Compiled functions do not keep the stack aligned, so `rbp` holds its old value.
        emit!(self; push r11; push rbp; mov rbp, rsp);
        if room > 0 {
            emit!(self; sub rsp, room);
        }
        emit!(self; and rsp, BYTE -16);
        slots().for_each(|(bit, slot)| self.mov(Place::Memory(slot), Place::register(bit)));
        emit!(self
            ; mov rdi, [BYTE rbx + Header::ACTIVATION as i8]
            ; mov rsi, [rbp]
            ; mov r8d, edx
            ; mov edx, eax
            ; mov rax, QWORD service.address() as i64
            ; call rax
        );
        slots().for_each(|(bit, slot)| self.mov(Place::register(bit), Place::Memory(slot)));
        emit!(self; mov rsp, rbp; pop rbp; pop r11; test rax, rax; js ->stop);
        match service {
            Service::Call => emit!(self; jmp rax),
            Service::Refuel => emit!(self; mov r11d, INSTRUCTIONS_PER_CHECK; ret),
            _ => emit!(self; ret),
        }
    }
}
