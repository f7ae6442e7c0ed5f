//! Hands each allocated instruction to the target's emitter, and lays out a function's rare paths
//! after its body.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use q3_base::set_bits;

use super::allocate::{Allocation, Location};
use super::ir::{Address, Callee, Function, Inst, Label, Operand, Value};
use super::liveness::Liveness;
use super::runtime::{Fault, SQRT, Service};
use super::target::{ARGUMENTS, Emitter, FRAME_BIAS};
use crate::bytecode::memory::STACK_MARGIN;

/// A function that calls nothing, with a frame up to this size, borrows the stack's margin instead
/// of moving and checking the stack pointer.
pub(super) const MAX_LEAF_FRAME: i32 = 256;
const _: () = assert!(MAX_LEAF_FRAME as usize <= STACK_MARGIN);

/// A function that calls nothing and is this short is too cheap to charge to the time budget.
const MAX_FREE_LEAF: usize = 256;

/// An operand as the processor sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CpuOperand {
    Int(u8),
    Float(u8),
    Const(i32),
    Memory(Memory),
}

impl CpuOperand {
    /// The register with this bit in a set.
    #[inline]
    pub fn register(bit: usize) -> Self {
        if bit < 32 { Self::Int(bit as u8) } else { Self::Float(bit as u8 - 32) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Memory {
    /// From the frame register.
    Frame(i32),
    /// From the base of guest memory.
    Fixed(i32),
    /// From that base plus an integer register.
    Indexed(u8, i32),
    /// From the host's stack pointer.
    Spill(i32),
}

/// What a function keeps on the host's stack.
#[derive(Clone, Copy)]
pub(super) struct HostFrame {
    /// The preserved registers that it saves.
    pub saved: u64,
    pub spill_size: usize,
}

/// A path that is emitted after the body.
enum Rare {
    Refuel {
        resume: DynamicLabel,
    },
    /// The square root as an ordinary syscall, for when a plugin must see it.
    HookedSqrt {
        to: CpuOperand,
        resume: DynamicLabel,
    },
    /// The targets of the computed jumps.
    Table,
}

pub(super) struct Lowering<'a> {
    pub emitter: &'a mut Emitter,
    pub function: &'a Function,
    pub liveness: &'a Liveness,
    pub allocation: &'a Allocation,
    /// The index of the function's first bytecode instruction.
    pub start: usize,
    /// The entry of every function.
    pub entries: &'a [DynamicLabel],
    pub scratch: &'a mut Scratch,
}

/// Labels of the function that is being lowered.
#[derive(Default)]
pub(super) struct Scratch {
    labels: Vec<Option<DynamicLabel>>,
    faults: [Option<DynamicLabel>; Fault::ALL.len()],
    table: Option<DynamicLabel>,
    rare: Vec<(DynamicLabel, Rare)>,
}

impl Lowering<'_> {
    /// Emits the function, and gives the bytes of host stack that one call of it takes.
    pub fn run(&mut self) -> usize {
        super::liveness::refill(&mut self.scratch.labels, self.function.len);
        (self.scratch.faults, self.scratch.table) = Default::default();
        let stack_use = self.prologue();
        for (at, inst) in self.function.insts.iter().enumerate() {
            self.instruction(at, inst);
        }
        self.rare_paths();
        stack_use
    }

    fn host_frame(&self) -> HostFrame {
        HostFrame { saved: self.allocation.saved, spill_size: self.allocation.spill_size() }
    }

    /// The part of the guest frame that lies below the frame register.
    fn borrowed_size(&self) -> i32 {
        let Function { frame_size, has_calls, .. } = *self.function;
        if has_calls || frame_size > MAX_LEAF_FRAME { 0 } else { frame_size }
    }

    fn owned_size(&self) -> i32 {
        self.function.frame_size - self.borrowed_size()
    }

    fn prologue(&mut self) -> usize {
        let stack_use = self.emitter.prologue(self.host_frame());
        let owned = self.owned_size();
        if owned > 0 {
            let overflow = self.fault(Fault::StackOverflow);
            self.emitter.move_frame(-owned);
            self.emitter.check_guest_stack(overflow);
            // Otherwise the guest's stack runs out before the host has used twice as much.
            if stack_use > 2 * owned as usize {
                self.emitter.check_host_stack(overflow);
            }
        }
        if self.function.has_calls || self.function.len > MAX_FREE_LEAF {
            self.burn(self.function.len as i32);
        }
        self.load_variables(self.liveness.points[0].live);
        stack_use
    }

    fn instruction(&mut self, at: usize, inst: &Inst) {
        match *inst {
            Inst::Nothing => {}
            Inst::Label(label) => {
                let label = self.label(label);
                self.emitter.code.dynamic_label(label);
            }
            Inst::Burn(fuel) => self.burn(fuel),
            Inst::Move { to, from } => self.move_to(self.value(to), from),
            Inst::FrameAddress { to, offset } => {
                let displacement = offset.wrapping_sub(self.borrowed_size() + FRAME_BIAS);
                self.emitter.frame_address(self.value(to), displacement);
            }
            Inst::Wrap { to, from, offset } => {
                let from = self.operand(from);
                self.emitter.wrap(self.value(to), from, offset);
            }
            Inst::Load { to, width, signed, address } => {
                let from = self.address(address);
                self.emitter.load(self.value(to), width, signed, from);
            }
            Inst::Store { width, address, from } => {
                let (to, from) = (self.address(address), self.operand(from));
                self.emitter.store(to, width, from);
            }
            Inst::Unary { op, to, from } => {
                let from = self.operand(from);
                self.emitter.unary(op, self.value(to), from);
            }
            Inst::Binary { op, to, left, right } => {
                let (to, left, right) = (self.value(to), self.operand(left), self.operand(right));
                if op.divides() {
                    let is_safe = matches!(right, CpuOperand::Const(divisor) if divisor != 0);
                    let by_zero = (!is_safe).then(|| self.fault(Fault::DivisionByZero));
                    self.emitter.divide(op, to, left, right, by_zero);
                } else if op.is_float() {
                    self.emitter.float_binary(op, to, left, right);
                } else {
                    self.emitter.int_binary(op, to, left, right);
                }
            }
            Inst::Sqrt { to, from } => {
                let (to, from, resume) = (self.value(to), self.operand(from), self.new_label());
                let hooked = self.rare(Rare::HookedSqrt { to, resume });
                self.emitter.sqrt(to, from, hooked);
                self.emitter.code.dynamic_label(resume);
            }
            Inst::Call(callee) => self.call(callee, self.liveness.points[at].live),
            Inst::Result { to } => self.emitter.mov(self.value(to), ARGUMENTS[0]),
            Inst::Branch { condition, when, left, right, target } => {
                let (left, right) = (self.operand(left), self.operand(right));
                let target = self.label(target);
                self.emitter.branch(condition, when, left, right, target);
            }
            Inst::Jump(target) => {
                let target = self.label(target);
                self.emitter.jump(target);
            }
            Inst::Switch(target) => self.switch(target),
            Inst::Return(result) => {
                self.move_to(ARGUMENTS[0], result);
                self.emitter.move_frame(self.owned_size());
                self.emitter.epilogue(self.host_frame());
            }
        }
    }

    fn burn(&mut self, fuel: i32) {
        let resume = self.new_label();
        let empty = self.rare(Rare::Refuel { resume });
        self.emitter.burn(fuel, empty);
        self.emitter.code.dynamic_label(resume);
    }

    fn call(&mut self, callee: Callee, live: u64) {
        let endangered = live & self.allocation.volatile_variables;
        for variable in
            set_bits(endangered).filter(|&index| self.liveness.usages[index].is_assigned())
        {
            self.emitter.mov(self.home(variable), self.value(Value(variable as u32)));
        }
        match callee {
            Callee::Function(number) => self.emitter.call(self.entries[number as usize]),
            Callee::Syscall(number) => {
                self.request(Service::for_syscall(number), &[Operand::Const(number)]);
            }
            Callee::Computed(target) => self.request(Service::Call, &[target]),
            Callee::Copy { to, from, len } => {
                self.request(Service::Copy, &[to, from, Operand::Const(len)]);
            }
        }
        self.load_variables(endangered);
    }

    fn request(&mut self, service: Service, args: &[Operand]) {
        for (register, &arg) in ARGUMENTS.into_iter().zip(args) {
            self.move_to(register, arg);
        }
        self.emitter.call(self.emitter.services[service as usize]);
    }

    fn raise(&mut self, fault: Fault) {
        self.emitter.mov(ARGUMENTS[1], CpuOperand::Const(fault as i32));
        self.request(Service::Fault, &[]);
    }

    fn switch(&mut self, target: Operand) {
        let table = self.scratch.table.unwrap_or_else(|| self.rare(Rare::Table));
        self.scratch.table = Some(table);
        let outside = self.fault(Fault::BadJump);
        self.move_to(ARGUMENTS[0], target);
        self.emitter.switch(self.start as i32, self.function.len as i32, table, outside);
    }

    fn rare_paths(&mut self) {
        for (fault, label) in Fault::ALL.into_iter().zip(self.scratch.faults) {
            if let Some(label) = label {
                self.emitter.code.dynamic_label(label);
                self.raise(fault);
            }
        }
        while let Some((label, path)) = self.scratch.rare.pop() {
            if matches!(path, Rare::Table) {
                self.emitter.code.align(4, 0);
            }
            self.emitter.code.dynamic_label(label);
            match path {
                Rare::Refuel { resume } => {
                    self.request(Service::Refuel, &[]);
                    self.emitter.jump(resume);
                }
                Rare::HookedSqrt { to, resume } => {
                    self.emitter.move_frame(-self.borrowed_size());
                    self.request(Service::GentleSyscall, &[Operand::Const(SQRT)]);
                    self.emitter.move_frame(self.borrowed_size());
                    self.emitter.mov(to, ARGUMENTS[0]);
                    self.emitter.jump(resume);
                }
                Rare::Table => self.jump_table(),
            }
        }
    }

    /// For each bytecode instruction, the distance from the table to its code or to the fault.
    fn jump_table(&mut self) {
        let (code, scratch) = (&mut self.emitter.code, &*self.scratch);
        let table = code.offset().0 as i32;
        for label in &scratch.labels {
            let label = label.or(scratch.faults[Fault::BadJump as usize]);
            let offset = label.and_then(|label| code.labels().resolve_dynamic(label).ok());
            code.push_i32(offset.expect("the body and the faults come first").0 as i32 - table);
        }
    }

    fn load_variables(&mut self, variables: u64) {
        for variable in set_bits(variables) {
            self.emitter.mov(self.value(Value(variable as u32)), self.home(variable));
        }
    }

    fn move_to(&mut self, to: CpuOperand, from: Operand) {
        let from = self.operand(from);
        self.emitter.mov(to, from);
    }

    fn in_frame(&self, offset: i32) -> Memory {
        Memory::Frame(offset - self.borrowed_size() - FRAME_BIAS)
    }

    fn home(&self, variable: usize) -> CpuOperand {
        CpuOperand::Memory(self.in_frame(self.function.homes[variable]))
    }

    #[inline]
    fn value(&self, value: Value) -> CpuOperand {
        match self.allocation.locations[value.0 as usize] {
            Location::Register(bit) => CpuOperand::register(bit.into()),
            Location::Home => self.home(value.0 as usize),
            Location::Spill(word) => CpuOperand::Memory(Memory::Spill(4 * i32::from(word))),
        }
    }

    #[inline]
    fn operand(&mut self, operand: Operand) -> CpuOperand {
        match operand {
            Operand::Value(value) => self.value(value),
            Operand::Const(value) => CpuOperand::Const(value),
            Operand::Memory(address) => CpuOperand::Memory(self.address(address)),
        }
    }

    #[inline]
    fn address(&mut self, address: Address) -> Memory {
        match address {
            Address::Frame(offset) => self.in_frame(offset),
            Address::Fixed(offset) => Memory::Fixed(offset),
            Address::Wrapped(index, offset) => {
                Memory::Indexed(self.emitter.index_register(self.value(index)), offset)
            }
        }
    }

    fn new_label(&mut self) -> DynamicLabel {
        self.emitter.code.new_dynamic_label()
    }

    fn label(&mut self, label: Label) -> DynamicLabel {
        let slot = &mut self.scratch.labels[label.0 as usize];
        *slot.get_or_insert_with(|| self.emitter.code.new_dynamic_label())
    }

    fn fault(&mut self, fault: Fault) -> DynamicLabel {
        let slot = &mut self.scratch.faults[fault as usize];
        *slot.get_or_insert_with(|| self.emitter.code.new_dynamic_label())
    }

    fn rare(&mut self, path: Rare) -> DynamicLabel {
        let label = self.new_label();
        self.scratch.rare.push((label, path));
        label
    }
}
