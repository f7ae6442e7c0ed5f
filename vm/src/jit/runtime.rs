//! The Rust functions that compiled code calls, and the way into that code.
//!
//! A service gives a negative number if the game must stop. The code then has [`record_stack`] walk
//! its frames, and leaves them all at once by the stack pointer that it saved on entry.

use std::mem::offset_of;

use q3_abi::syscalls::IntrinsicCalls;
use q3_abi::{Arguments, Result};

use super::Compiled;
use super::target::{FRAME_BIAS, abi};
use crate::bytecode::{Entry, Machine, Stopped};
use crate::call::Failure;
use crate::error::Trap;
use crate::{Call, Host, Intrinsics, Module, intrinsics};

const MEMSET: i32 = 100;
const MEMCPY: i32 = 101;
pub(super) const SQRT: i32 = 106;
const LAST_INTRINSIC: i32 = 113;

/// Copying more than this takes long enough to be worth a look at the clock.
const LONG_COPY: usize = 16 << 10;

/// What compiled code reads and writes outside its registers. It lies just below guest address 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Header {
    activation: *mut (),
    /// The host's stack pointer for leaving the innermost activation.
    exit_stack: usize,
    /// The lowest value that the frame register may have.
    guest_floor: usize,
    host_floor: usize,
    /// Non-zero if the host need not see the intrinsics.
    inline_intrinsics: usize,
    #[cfg(target_arch = "x86")]
    fuel: i32,
}

/// The fields' offsets from the base register.
impl Header {
    const START: i32 = -(size_of::<Self>() as i32);
    pub const ACTIVATION: i32 = Self::START + offset_of!(Self, activation) as i32;
    pub const EXIT_STACK: i32 = Self::START + offset_of!(Self, exit_stack) as i32;
    pub const GUEST_FLOOR: i32 = Self::START + offset_of!(Self, guest_floor) as i32;
    pub const HOST_FLOOR: i32 = Self::START + offset_of!(Self, host_floor) as i32;
    pub const INLINE_INTRINSICS: i32 = Self::START + offset_of!(Self, inline_intrinsics) as i32;
    #[cfg(target_arch = "x86")]
    pub const FUEL: i32 = Self::START + offset_of!(Self, fuel) as i32;
}

/// What compiled code can ask for. Each takes up to three integers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Service {
    /// Takes the number.
    Syscall,
    /// The same, but keeps every register.
    GentleSyscall,
    Intrinsic,
    Memset,
    Memcpy,
    /// Takes the target, the source and the length.
    Copy,
    /// Takes a computed target, and goes on to that function or syscall.
    Call,
    /// Looks at the clock and fills up the fuel. Keeps every register.
    Refuel,
    /// Takes the offending value and a [`Fault`].
    Fault,
}

impl Service {
    pub const ALL: [Self; 9] = {
        use Service::*;
        [Syscall, GentleSyscall, Intrinsic, Memset, Memcpy, Copy, Call, Refuel, Fault]
    };

    pub fn for_syscall(number: i32) -> Self {
        match number {
            MEMSET => Self::Memset,
            MEMCPY => Self::Memcpy,
            _ if (MEMSET..=LAST_INTRINSIC).contains(&number) => Self::Intrinsic,
            _ => Self::Syscall,
        }
    }

    pub fn keeps_registers(self) -> bool {
        matches!(self, Self::GentleSyscall | Self::Refuel)
    }

    /// A function of the activation, the frame register and the three integers.
    pub fn address(self) -> *const () {
        match self {
            Self::Syscall | Self::GentleSyscall => syscall as _,
            Self::Intrinsic => intrinsic as _,
            Self::Memset => memset as _,
            Self::Memcpy => memcpy as _,
            Self::Copy => copy as _,
            Self::Call => find_function as _,
            Self::Refuel => refuel as _,
            Self::Fault => fault as _,
        }
    }
}

/// A [`Trap`] that compiled code detects by itself.
#[derive(Clone, Copy)]
pub(super) enum Fault {
    StackOverflow,
    DivisionByZero,
    BadJump,
}

impl Fault {
    pub const ALL: [Self; 3] = [Self::StackOverflow, Self::DivisionByZero, Self::BadJump];
}

/// One call into compiled code.
struct Activation<'a> {
    module: &'a Module,
    machine: &'a Machine,
    code: &'a Compiled,
    host: &'a mut dyn Host,
    failure: Option<Failure>,
    stack: Vec<usize>,
}

impl Compiled {
    /// Runs one function.
    ///
    /// # Safety
    /// This must have been compiled for the machine's memory, and the frame must lie in its stack.
    pub unsafe fn run(&self, entry: Entry<'_>) -> std::result::Result<i32, Stopped> {
        let Entry { module, machine, host, function, frame, host_floor } = entry;
        let mut activation =
            Activation { module, machine, code: self, host, failure: None, stack: Vec::new() };
        let memory = machine.memory();
        let base = memory.base();
        let frame_register =
            |frame: u32| base.wrapping_offset(frame as isize + FRAME_BIAS as isize);
        let header = base.cast::<Header>().wrapping_sub(1);
        let fresh = Header {
            guest_floor: frame_register(memory.stack_bottom()).addr(),
            inline_intrinsics: machine.inlines_intrinsics().into(),
            activation: (&raw mut activation).cast(),
            exit_stack: 0,
            host_floor,
            #[cfg(target_arch = "x86")]
            fuel: 0,
        };
        // SAFETY: the header lies in the margin below the memory, which is mapped, aligned and used
        // for nothing else; the outer activation's copy is put back. The code starts with the entry
        // stub, which has this signature. What it runs stays within the guest's memory because
        // every address is masked or bounded by the frame, and every frame by `guest_floor`.
        let result = unsafe {
            let enter: abi!(fn(*mut u8, *mut u8, *const u8) -> i32) =
                std::mem::transmute(self.address(0));
            let outer = header.replace(fresh);
            let result = enter(base, frame_register(frame), self.entry(function));
            header.write(outer);
            result
        };
        match activation.failure {
            None => Ok(result),
            Some(failure) => {
                Err(Stopped { error: failure.into_error(), functions: activation.stack })
            }
        }
    }
}

impl<'a> Activation<'a> {
    /// Runs a service's body, and turns its outcome into what compiled code expects.
    #[inline(always)]
    fn serve(&mut self, body: impl FnOnce(&mut dyn Host) -> Result<i32>) -> i64 {
        Failure::catch(|| body(self.host), &mut self.failure)
            .map_or(-1, |value| (value as u32).into())
    }

    #[inline]
    fn frame(&self, register: usize) -> u32 {
        register.wrapping_sub(self.machine.memory().base().addr()).wrapping_sub(FRAME_BIAS as usize)
            as u32
    }

    #[inline]
    fn call(&self, register: usize, number: i32) -> Call<'a> {
        Call::from_guest(self.module, self.machine.memory(), number, self.frame(register))
    }

    /// The arguments of a `memset` or `memcpy` that can skip every check.
    #[inline]
    fn short_block(&self, register: usize) -> Option<(u32, u32, usize)> {
        let call = self.call(register, 0);
        let (to, second, len) = (call.int(0) as u32, call.int(1) as u32, call.int(2) as usize);
        (to != 0 && len <= LONG_COPY).then_some((to, second, len))
    }

    /// Shows the host such a `memset` or `memcpy`. They are two in five of all syscalls.
    #[inline(always)]
    fn show_host(&mut self, register: usize, number: i32) -> i64 {
        let (module, machine, frame) = (self.module, self.machine, self.frame(register));
        self.serve(|host| machine.short_syscall(module, host, number, frame))
    }
}

abi! {
    fn syscall(activation: &mut Activation<'_>, register: usize, number: i32) -> i64 {
        let Activation { module, machine, .. } = *activation;
        let frame = activation.frame(register);
        activation.serve(|host| machine.syscall(module, host, number, frame))
    }

    fn intrinsic(activation: &mut Activation<'_>, register: usize, number: i32) -> i64 {
        if !activation.machine.inlines_intrinsics() {
            return syscall(activation, register, number);
        }
        let (budget, call) = (&activation.machine.budget, activation.call(register, number));
        activation.serve(|_| {
            budget.count_syscall()?;
            Intrinsics.dispatch(&call).unwrap_or(Ok(0))
        })
    }

    fn memset(activation: &mut Activation<'_>, register: usize) -> i64 {
        let Some((to, byte, len)) = activation.short_block(register) else {
            return intrinsic(activation, register, MEMSET);
        };
        if !activation.machine.inlines_intrinsics() {
            return activation.show_host(register, MEMSET);
        }
        intrinsics::fill(&activation.machine.memory().starting_at(to)[..len], byte as u8);
        0
    }

    fn memcpy(activation: &mut Activation<'_>, register: usize) -> i64 {
        let Some((to, from @ 1.., len)) = activation.short_block(register) else {
            return intrinsic(activation, register, MEMCPY);
        };
        if !activation.machine.inlines_intrinsics() {
            return activation.show_host(register, MEMCPY);
        }
        activation.machine.memory().copy(to, from, len);
        0
    }

    fn copy(activation: &mut Activation<'_>, register: usize, to: u32, from: u32, len: u32) -> i64 {
        activation.machine.memory().copy(to, from, len as usize);
        if len as usize > LONG_COPY { refuel(activation, register) } else { 0 }
    }

    fn find_function(activation: &mut Activation<'_>, _register: usize, target: i32) -> i64 {
        match activation.machine.functions().starting_at(target) {
            Some(function) => activation.code.entry(function).addr() as i64,
            None => activation.serve(|_| Err(Trap::BadCall(target).into())),
        }
    }

    fn refuel(activation: &mut Activation<'_>, _register: usize) -> i64 {
        let budget = &activation.machine.budget;
        activation.serve(|_| Ok(budget.check().map(|()| 0)?))
    }

    fn fault(activation: &mut Activation<'_>, _register: usize, value: i32, fault: u32) -> i64 {
        let trap = match Fault::ALL[fault as usize] {
            Fault::StackOverflow => Trap::StackOverflow,
            Fault::DivisionByZero => Trap::DivisionByZero,
            Fault::BadJump => Trap::BadJump(value),
        };
        activation.serve(|_| Err(trap.into()))
    }

    /// Lists the running functions, given where the failed service's return address is.
    fn record_stack(activation: &mut Activation<'_>, innermost: *const usize) -> () {
        let mut slot = innermost;
        // SAFETY: the frames are still on the host's stack, out of the guest's reach. Each has a
        // fixed size, so the next return address is that far up; the last leads to the entry stub.
        while let Some((function, stack_use)) = activation.code.returning_to(unsafe { *slot }) {
            activation.stack.push(activation.machine.functions().span(function).start);
            slot = slot.wrapping_byte_add(stack_use);
        }
    }
}

/// The address of [`record_stack`].
pub(super) fn stack_recorder() -> *const () {
    record_stack as _
}
