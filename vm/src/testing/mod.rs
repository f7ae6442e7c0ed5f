//! Makes QVM files for tests and fuzz targets, and runs one on both engines.

mod assembler;
mod compare;
mod generator;

pub use assembler::{Assembled, assemble};
pub use compare::{Outcome, assert_engines_agree, run};
pub use generator::generate;

/// The permission to load native code, for tests.
// SAFETY: only tests enable this feature, and they load libraries of their own or the system's games.
pub const TRUST: crate::NativeTrust = unsafe { crate::NativeTrust::grant() };

/// How an error names the platform of a library from [`for_other_width`].
pub const OTHER_WIDTH: &str =
    if cfg!(target_arch = "x86") { "a library for x86_64" } else { "a library for 32-bit x86" };

/// A library of ours with the header of one for 32-bit x86, or for x86-64 if that is what we are.
pub fn for_other_width(mut library: Vec<u8>) -> Vec<u8> {
    let (pe, elf) = if cfg!(target_arch = "x86") { (0x8664_u16, 62) } else { (0x014c, 3) };
    let signature = usize::from(u16::from_le_bytes([library[60], library[61]]));
    let (at, machine) = if cfg!(windows) { (signature + 4, pe) } else { (18, elf) };
    library[at..][..2].copy_from_slice(&machine.to_le_bytes());
    library
}
