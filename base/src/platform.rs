//! What differs from one platform to the next, and is needed by more than one crate.

/// What a native game is called on this platform, the preferred name first.
pub const LIBRARY_NAMES: &[&str] =
    match (cfg!(windows), cfg!(target_arch = "x86_64"), cfg!(target_arch = "aarch64")) {
        (true, true, _) => &["qagame.dll", "qagamex86_64.dll"],
        (true, ..) => &["qagame.dll"],
        (false, true, _) => &["qagame.so", "qagamex86_64.so"],
        (false, _, true) => &["qagame.so", "qagamearm64.so", "qagameaarch64.so"],
        (false, ..) => &["qagame.so"],
    };
