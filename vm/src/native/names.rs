//! What a native game's file is called.

use std::env::consts::{ARCH, DLL_SUFFIX};

/// The file names that a native game may have on this platform, the preferred one first.
pub fn native_library_names() -> Vec<String> {
    let architectures: &[&str] = match ARCH {
        "aarch64" => &["arm64", "aarch64"],
        "x86" => &["x86", "i386"],
        _ => &[ARCH],
    };
    architectures.iter().chain(&[""]).map(|name| format!("qagame{name}{DLL_SUFFIX}")).collect()
}
