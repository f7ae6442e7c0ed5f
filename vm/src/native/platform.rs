//! Which system and processor a library is built for.
//!
//! An ELF file has its machine as 16 bits at byte 18. A PE file has, at byte 60, the offset of
//! `PE\0\0`, which its machine follows.

use std::env::consts::ARCH;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Both formats name their machine within this many bytes.
const HEADER_SIZE: u64 = (1 << 16) + 6;

const UNKNOWN: &str = "another processor";

/// A system and a processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Platform {
    system: &'static str,
    processor: &'static str,
}

impl Platform {
    /// What this program runs on.
    pub const OURS: Self =
        Self { system: if cfg!(windows) { "Windows" } else { "Linux" }, processor: ARCH };

    /// What `q3ded32` runs on.
    pub const X86: Self = Self { processor: "x86", ..Self::OURS };
    const X86_64: Self = Self { processor: "x86_64", ..Self::OURS };

    /// 32-bit x86, or x86-64 if this is the 32-bit server.
    pub const OTHER_WIDTH: Self = if cfg!(target_arch = "x86") { Self::X86_64 } else { Self::X86 };

    /// What the file is built for, if it can be read and is a library. Only its start is read.
    pub fn of_library(path: &Path) -> Option<Self> {
        let mut header = Vec::new();
        File::open(path).ok()?.take(HEADER_SIZE).read_to_end(&mut header).ok()?;
        Self::of_header(&header)
    }

    pub(super) fn of_header(header: &[u8]) -> Option<Self> {
        let short = |at: usize| Some(u16::from_le_bytes(*header.get(at..)?.first_chunk()?));
        if header.starts_with(b"\x7fELF") {
            let processor = match short(18)? {
                3 => "x86",
                40 => "arm",
                62 => "x86_64",
                183 => "aarch64",
                _ => UNKNOWN,
            };
            return Some(Self { system: "Linux", processor });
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
        Some(Self { system: "Windows", processor })
    }

    /// Whether this program can load such a library, as far as its header says.
    pub(super) fn may_be_ours(self) -> bool {
        let is_known = matches!(ARCH, "x86_64" | "aarch64" | "x86" | "arm");
        self == if is_known { Self::OURS } else { Self { processor: UNKNOWN, ..Self::OURS } }
    }

    /// Whether this program cannot load such a library, and the `q3ded32` that comes with it can.
    pub fn needs_q3ded32(self) -> bool {
        (self, Self::OURS) == (Self::X86, Self::X86_64)
    }

    /// Tells the operator why such a library does not load, and what to do. `owner` is "mod" or
    /// "plugin".
    pub fn explain(self, owner: &str) -> String {
        let ours = Self::OURS;
        let restart = if self.needs_q3ded32() {
            "start the server with this set-up and no 64-bit plugin, so that q3ded32 takes over, or "
        } else if (self, ours) == (Self::X86_64, Self::X86) {
            "start q3ded with this set-up and no 32-bit plugin or game, or "
        } else {
            ""
        };
        format!(
            "a library for {self}, and this server runs on {ours}; \
             {restart}install the {owner}'s build for {ours}"
        )
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = if matches!(self.processor, "x86" | "arm") { "32-bit " } else { "" };
        write!(f, "{width}{} {}", self.processor, self.system)
    }
}
