//! Calling a plugin's code so that it can be left without returning.
//!
//! While the code runs, a slot holds its escape: the address of a record whose first word is a
//! function. Called with that address, the function makes the call end at once, with no value.

use std::cell::Cell;
use std::ffi::c_void;

use super::Args;
use crate::interface::Interface;
use crate::plugin::Export;

/// The most arguments that any export takes: a syscall hook of interface 1, or else `QMM_Attach`.
pub(super) const EXPORT_ARGS: usize = if Interface::HAS_FIRST { 14 } else { 6 };

pub(super) type Escape = *mut c_void;

unsafe extern "C" {
    fn q3qmm_enter(export: Export, args: &[isize; EXPORT_ARGS], slot: *mut Escape) -> isize;
}

/// # Safety
/// `export` must be a loaded function that takes `args`, or the first few of them.
#[inline]
pub(super) unsafe fn enter(export: Export, args: &[isize], slot: &Cell<Escape>) -> isize {
    let words = std::array::from_fn(|index| args.get(index).copied().unwrap_or(0));
    // SAFETY: C's calling conventions let a function ignore extra words, and the shim empties the
    // slot before its record goes away.
    unsafe { q3qmm_enter(export, &words, slot.as_ptr()) }
}

/// [`enter`] for a hook of interfaces 2 to 4.
///
/// # Safety
/// `hook` must be a loaded hook, and `args` must be right for the call.
#[inline(always)]
pub(super) unsafe fn enter_hook(
    hook: Export,
    number: i32,
    args: &mut Args,
    slot: &Cell<Escape>,
) -> isize {
    let door = Door::new();
    slot.set(door.escape());
    // SAFETY: the caller vouches for both.
    let value = unsafe { door.enter(hook, number, args, slot) };
    slot.set(std::ptr::null_mut());
    value
}

pub(super) use door::Door;

/// This runs twice for each plugin in each syscall, and in line it takes a third of the instructions.
#[cfg(all(target_arch = "x86_64", not(windows)))]
mod door {
    use std::mem::MaybeUninit;

    use super::{Args, Cell, Escape, Export};

    /// A way into hooks of interfaces 2 to 4, one at a time, whose escape stays the same.
    #[repr(C)]
    pub struct Door {
        leave: unsafe extern "C" fn(Escape) -> !,
        /// `rsp`, `rbx` and `rbp`, as they were when the running hook was entered.
        registers: Cell<MaybeUninit<[usize; 3]>>,
    }

    /// Returns from the call in `enter` as the hook would have. Its return address is still in place.
    #[unsafe(naked)]
    unsafe extern "C" fn leave(record: Escape) -> ! {
        std::arch::naked_asm!(
            "mov rax, [rdi + 8]",
            "mov rbx, [rdi + 16]",
            "mov rbp, [rdi + 24]",
            "lea rsp, [rax - 8]",
            "ret",
        )
    }

    impl Door {
        #[inline(always)]
        pub fn new() -> Self {
            Self { leave, registers: Cell::new(MaybeUninit::uninit()) }
        }

        /// The escape from whichever hook is running behind this door.
        #[inline(always)]
        pub fn escape(&self) -> Escape {
            std::ptr::from_ref(self).cast_mut().cast()
        }

        /// # Safety
        /// `hook` must be a loaded hook, and `args` must be right for the call.
        #[inline(always)]
        pub unsafe fn enter(
            &self,
            hook: Export,
            number: i32,
            args: &mut Args,
            _slot: &Cell<Escape>,
        ) -> isize {
            let value;
            // SAFETY: this is a C call, for which the stack is aligned and the clobbers are declared.
            // The escape puts back the stack pointer and the two registers that cannot be declared, so
            // either way the block ends as that call would.
            unsafe {
                std::arch::asm!(
                    "mov [rcx + 8], rsp", "mov [rcx + 16], rbx", "mov [rcx + 24], rbp",
                    "call rdx",
                    in("rdi") number as isize,
                    in("rsi") args.as_mut_ptr(),
                    in("rdx") hook,
                    in("rcx") self.escape(),
                    lateout("rax") value,
                    out("r12") _, out("r13") _, out("r14") _, out("r15") _,
                    clobber_abi("C"),
                );
            }
            value
        }
    }
}

#[cfg(not(all(target_arch = "x86_64", not(windows))))]
mod door {
    use super::{Args, Cell, Escape, Export};

    /// A way into hooks of interfaces 2 to 4. Here each call puts an escape of its own in the slot.
    pub struct Door;

    impl Door {
        pub fn new() -> Self {
            Self
        }

        pub fn escape(&self) -> Escape {
            std::ptr::null_mut()
        }

        /// # Safety
        /// `hook` must be a loaded hook, and `args` must be right for the call.
        #[inline(always)]
        pub unsafe fn enter(
            &self,
            hook: Export,
            number: i32,
            args: &mut Args,
            slot: &Cell<Escape>,
        ) -> isize {
            let words = [number as isize, crate::engine::address(args.as_mut_ptr())];
            // SAFETY: the caller vouches for both.
            unsafe { super::enter(hook, &words, slot) }
        }
    }
}
