//! Tells which platform a library was built for, since the system's loader reports a wrong one as
//! "not found" or "not valid".
//!
//! An ELF file has its machine as 16 bits at byte 18. A PE file has, at byte 60, the offset of
//! `PE\0\0`, which its machine follows.

use std::env::consts::ARCH;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::LibraryError;

/// Linkers put the PE header within the first few hundred bytes.
const HEADER_SIZE: u64 = 4096;

const UNKNOWN: &str = "another processor";

pub(super) fn check(path: &Path) -> Result<(), LibraryError> {
    let mut header = Vec::new();
    File::open(path)
        .and_then(|file| file.take(HEADER_SIZE).read_to_end(&mut header))
        .map_err(LibraryError::Unreadable)?;
    let system = if cfg!(windows) { "Windows" } else { "Linux" };
    let processor =
        if matches!(ARCH, "x86_64" | "aarch64" | "x86" | "arm") { ARCH } else { UNKNOWN };
    match identify(&header) {
        Some(found) if found != (system, processor) => Err(LibraryError::WrongPlatform {
            found: describe(found),
            wanted: describe((system, ARCH)),
        }),
        _ => Ok(()),
    }
}

fn describe((system, processor): (&str, &str)) -> String {
    let width = if matches!(processor, "x86" | "arm") { "32-bit " } else { "" };
    format!("{width}{processor} {system}")
}

fn identify(header: &[u8]) -> Option<(&'static str, &'static str)> {
    let short = |at: usize| Some(u16::from_le_bytes(*header.get(at..)?.first_chunk()?));
    if header.starts_with(b"\x7fELF") {
        let processor = match short(18)? {
            3 => "x86",
            40 => "arm",
            62 => "x86_64",
            183 => "aarch64",
            _ => UNKNOWN,
        };
        return Some(("Linux", processor));
    }
    let signature = usize::from(short(60)?);
    if !header.starts_with(b"MZ") || !header.get(signature..)?.starts_with(b"PE\0\0") {
        return None;
    }
    let processor = match short(signature + 4)? {
        0x014c => "x86",
        0x01c4 => "arm",
        0x8664 => "x86_64",
        0xaa64 => "aarch64",
        _ => UNKNOWN,
    };
    Some(("Windows", processor))
}
