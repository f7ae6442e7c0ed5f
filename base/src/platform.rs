//! The names of the game's files, which more than one crate needs.

/// Where a game's bytecode is in the search path, on every platform.
pub const BYTECODE_NAME: &str = "vm/qagame.qvm";

/// What a native game for 32-bit x86 is called on this system: by id's server, then by ioquake3's.
pub const X86_LIBRARY_NAMES: &[&str] = cfg_select! {
    windows => { &["qagamex86.dll", "qagame.dll"] }
    _ => { &["qagamei386.so", "qagamex86.so", "qagame.so"] }
};

const X86_64_LIBRARY_NAMES: &[&str] = cfg_select! {
    windows => { &["qagame.dll", "qagamex86_64.dll"] }
    _ => { &["qagame.so", "qagamex86_64.so"] }
};

/// What a native game is called on this platform, the preferred name first.
pub const LIBRARY_NAMES: &[&str] = cfg_select! {
    target_arch = "x86" => { X86_LIBRARY_NAMES }
    target_arch = "x86_64" => { X86_64_LIBRARY_NAMES }
    windows => { &["qagame.dll"] }
    target_arch = "aarch64" => { &["qagame.so", "qagamearm64.so", "qagameaarch64.so"] }
    _ => { &["qagame.so"] }
};

/// The names for 32-bit x86, or for x86-64 if this is the 32-bit server.
pub const OTHER_WIDTH_LIBRARY_NAMES: &[&str] =
    if cfg!(target_arch = "x86") { X86_64_LIBRARY_NAMES } else { X86_LIBRARY_NAMES };
