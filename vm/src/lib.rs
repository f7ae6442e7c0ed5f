//! Runs game modules: QVM bytecode and native libraries.
//!
//! A [`Module`] is called with a [`Host`], which gets each syscall as a [`Call`] and may call the
//! module again from there. This crate does not know what a syscall means, apart from the
//! [`Intrinsics`]. Bytecode is untrusted and stays inside its own memory and time; a native library
//! is trusted, so loading one takes a [`NativeTrust`].

#![allow(unsafe_code, reason = "this crate runs machine code and follows the game's pointers")]

mod bytecode;
mod call;
mod error;
mod intrinsics;
#[cfg_attr(
    not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")),
    path = "jit/unavailable.rs"
)]
mod jit;
pub mod limits;
mod module;
mod native;
mod nesting;
#[cfg(feature = "testing")]
pub mod testing;

pub use call::{Call, Host, SYSCALL_ARGS};
pub use error::{BytecodeError, LibraryError, LoadError};
pub use intrinsics::Intrinsics;
pub use module::{Backend, Description, GAME_CALL_ARGS, Module, Returned};
pub use native::{NativeTrust, Platform, SharedLibrary};
