//! Frames, jumps, calls, and the stubs between compiled code and Rust.
//!
//! Every frame and every stub keeps its return address in its top eight bytes.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use q3_base::set_bits;

use super::moves::IMMEDIATE_END;
use super::{Emitter, FRAME, INDEX, SPECIAL, VOLATILE};
use crate::bytecode::budget::INSTRUCTIONS_PER_CHECK;
use crate::jit::lower::{CpuOperand, HostFrame, Memory};
use crate::jit::runtime::{Header, Service, stack_recorder};

const LINK: u8 = 30;
const FUEL: u8 = 21;
const MASK: u8 = 22;

/// The registers to push in pairs, the link register first.
fn pushed(frame: HostFrame) -> Vec<[u8; 2]> {
    let mut registers = std::iter::once(LINK).chain(set_bits(frame.saved).map(|bit| bit as u8));
    std::iter::from_fn(|| Some([registers.next()?, registers.next().unwrap_or(SPECIAL)])).collect()
}

impl Emitter {
    /// Gives the size of the frame, with its return address.
    pub fn prologue(&mut self, frame: HostFrame) -> usize {
        let (pairs, spill_size) = (pushed(frame), frame.spill_size.next_multiple_of(16));
        for &[high, low] in &pairs {
            emit!(self; stp X(low), X(high), [sp, -16]!);
        }
        self.move_stack(-(spill_size as i32));
        16 * pairs.len() + spill_size
    }

    pub fn epilogue(&mut self, frame: HostFrame) {
        self.move_stack(frame.spill_size.next_multiple_of(16) as i32);
        for [high, low] in pushed(frame).into_iter().rev() {
            emit!(self; ldp X(low), X(high), [sp], 16);
        }
        emit!(self; ret);
    }

    fn move_stack(&mut self, bytes: i32) {
        if bytes != 0 {
            self.offset_pointer(SPECIAL, SPECIAL, bytes);
        }
    }

    pub fn move_frame(&mut self, bytes: i32) {
        if bytes != 0 {
            self.offset_pointer(FRAME, FRAME, bytes);
        }
    }

    /// The comparison is signed, since a huge frame can take the register below zero.
    pub fn check_guest_stack(&mut self, overflow: DynamicLabel) {
        emit!(self; ldur x16, [x19, Header::GUEST_FLOOR]; cmp x20, x16; b.lt =>overflow);
    }

    pub fn check_host_stack(&mut self, overflow: DynamicLabel) {
        emit!(self; ldur x16, [x19, Header::HOST_FLOOR]; cmp sp, x16; b.lo =>overflow);
    }

    pub fn burn(&mut self, fuel: i32, empty: DynamicLabel) {
        if fuel < IMMEDIATE_END {
            emit!(self; subs w21, w21, fuel as u32);
        } else {
            self.constant(16, fuel);
            emit!(self; subs w21, w21, w16);
        }
        emit!(self; b.lt =>empty);
    }

    pub fn jump(&mut self, target: DynamicLabel) {
        emit!(self; b =>target);
    }

    pub fn call(&mut self, target: DynamicLabel) {
        emit!(self; bl =>target);
    }

    /// Jumps by the table's entry for the first argument register, which keeps its value.
    pub fn switch(&mut self, first: i32, count: i32, table: DynamicLabel, outside: DynamicLabel) {
        self.add_constant(INDEX, 0, -first);
        self.compare(INDEX, CpuOperand::Const(count));
        emit!(self
            ; b.hs =>outside
            ; adr x16, =>table
            ; ldrsw x17, [x16, x1, lsl 2]
            ; add x16, x16, x17
            ; br x16
        );
    }

    /// The entry takes the base, the frame register and the function to run.
    pub(super) fn stubs(&mut self, mask: i32) {
        let host_registers = HostFrame { saved: 0x3ff << 19, spill_size: 0 };
        self.prologue(host_registers);
        self.constant(FUEL, INSTRUCTIONS_PER_CHECK);
        self.constant(MASK, mask);
        emit!(self
            ; mov x19, x0
            ; mov x20, x1
            ; mov x16, sp
            ; stur x16, [x19, Header::EXIT_STACK]
            ; blr x2
            ; ->exit:
        );
        self.epilogue(host_registers);

        emit!(self; ->stop:; ldur x0, [x19, Header::ACTIVATION]; add x1, sp, 8);
        self.call_rust(stack_recorder());
        emit!(self; ldur x16, [x19, Header::EXIT_STACK]; mov sp, x16; b ->exit);
        for service in Service::ALL {
            self.service_stub(service);
        }
    }

    fn call_rust(&mut self, function: *const ()) {
        let [a, b, c, d] = [0, 16, 32, 48].map(|shift| (function as u64 >> shift) as u32 & 0xffff);
        emit!(self
            ; movz x16, a; movk x16, b, lsl 16; movk x16, c, lsl 32; movk x16, d, lsl 48
            ; blr x16
        );
    }

    fn service_stub(&mut self, service: Service) {
        let [entry, syscall] = [service, Service::Syscall].map(|it| self.services[it as usize]);
        emit!(self; =>entry);
        if service == Service::Call {
            emit!(self; mvn w0, w0; tbz w0, 31, =>syscall; mvn w0, w0);
        }
        let kept = if service.keeps_registers() { VOLATILE } else { 0 };
        let slots = || set_bits(kept).zip((0..).step_by(4).map(Memory::Spill));
        let room = 4 * kept.count_ones().next_multiple_of(4) as i32;
        emit!(self; stp x29, x30, [sp, -16]!);
        self.move_stack(-room);
        slots()
            .for_each(|(bit, slot)| self.mov(CpuOperand::Memory(slot), CpuOperand::register(bit)));
        emit!(self; mov w4, w2; mov w3, w1; mov w2, w0; mov x1, x20);
        emit!(self; ldur x0, [x19, Header::ACTIVATION]);
        self.call_rust(service.address());
        slots()
            .for_each(|(bit, slot)| self.mov(CpuOperand::register(bit), CpuOperand::Memory(slot)));
        self.move_stack(room);
        emit!(self; tbnz x0, 63, ->stop; ldp x29, x30, [sp], 16);
        if service == Service::Refuel {
            self.constant(FUEL, INSTRUCTIONS_PER_CHECK);
        }
        match service {
            Service::Call => emit!(self; br x0),
            _ => emit!(self; ret),
        }
    }
}
