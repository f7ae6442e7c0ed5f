//! Frames, jumps, calls, and the stubs between compiled code and Rust.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use q3_base::set_bits;

use super::{Emitter, VOLATILE};
use crate::jit::lower::{CpuOperand, HostFrame, Memory};
use crate::jit::runtime::{Header, Service};

/// The bytes that a push takes.
const WORD: usize = size_of::<usize>();

impl Emitter {
    /// Gives the size of the frame, with its return address.
    pub fn prologue(&mut self, host: HostFrame) -> usize {
        for register in set_bits(host.saved).map(|bit| bit as u8) {
            self.push(register);
        }
        let spill_size = host.spill_size.next_multiple_of(WORD);
        if spill_size > 0 {
            emit!(self; sub stack, spill_size as i32);
        }
        WORD + WORD * host.saved.count_ones() as usize + spill_size
    }

    pub fn epilogue(&mut self, host: HostFrame) {
        if host.spill_size > 0 {
            emit!(self; add stack, host.spill_size.next_multiple_of(WORD) as i32);
        }
        for register in (0..16u8).rev().filter(|register| host.saved >> register & 1 == 1) {
            self.pop(register);
        }
        emit!(self; ret);
    }

    pub fn move_frame(&mut self, bytes: i32) {
        match bytes {
            0 => {}
            -128..128 => emit!(self; add frame, BYTE bytes as i8),
            _ => emit!(self; add frame, bytes),
        }
    }

    pub fn check_host_stack(&mut self, overflow: DynamicLabel) {
        emit!(self; cmp stack, [BYTE base + Header::HOST_FLOOR as i8]; jb =>overflow);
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
            ; lea ecx, [whole_ax - first]
            ; cmp ecx, count
            ; jae =>outside
            ; movd xmm0, eax
            ; lea whole_ax, [=>table]
            ;; self.note_label_operand()
            ;; self.load_table_entry()
            ; add whole_cx, whole_ax
            ; movd eax, xmm0
            ; jmp whole_cx
        );
    }

    pub(super) fn stubs(&mut self) {
        self.entry_and_stop();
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
        self.call_service(service);
        emit!(self; js ->stop);
        match service {
            Service::Call => emit!(self; jmp whole_ax),
            Service::Refuel => emit!(self;; self.refuel(); ret),
            _ => emit!(self; ret),
        }
    }

    /// Aligns the stack, which compiled functions do not, and saves the registers that the service
    /// keeps. The frame register then points to its own old value.
    pub(super) fn open_service_frame(&mut self, service: Service) {
        emit!(self; push frame; mov frame, stack);
        let room = 4 * kept_by(service).count() as i32;
        if room > 0 {
            emit!(self; sub stack, room);
        }
        emit!(self; and stack, BYTE -16);
        kept_by(service).for_each(|(register, slot)| self.mov(slot, register));
    }

    pub(super) fn close_service_frame(&mut self, service: Service) {
        kept_by(service).for_each(|(register, slot)| self.mov(register, slot));
        emit!(self; mov stack, frame; pop frame);
    }
}

/// Each register that a service keeps, and its place on the stack meanwhile.
fn kept_by(service: Service) -> impl Iterator<Item = (CpuOperand, CpuOperand)> {
    let slots = (0..).step_by(4).map(|at| CpuOperand::Memory(Memory::Spill(at)));
    set_bits(if service.keeps_registers() { VOLATILE } else { 0 })
        .map(CpuOperand::register)
        .zip(slots)
}
