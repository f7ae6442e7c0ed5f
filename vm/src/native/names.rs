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

/// If `image` is one of Debian's stand-ins for a QVM, the folder that holds the native game.
///
/// Such a file is `NTVE`, a name and a NUL. It comes from a pk3, so anything but a plain folder name
/// is given as the empty string, which stands for the game folder itself.
pub fn native_stub_name(image: &[u8]) -> Option<&str> {
    let name = q3_base::text::until_nul(image.strip_prefix(b"NTVE")?);
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.+".contains(byte);
    let is_folder = name.iter().all(plain) && !name.starts_with(b".");
    Some(str::from_utf8(name).ok().filter(|_| is_folder).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stub_names_only_a_plain_folder() {
        assert_eq!(native_stub_name(b"NTVEpak6-patch088\0\0junk"), Some("pak6-patch088"));
        for path in ["..", "../x", "/tmp", "a/b", "a\\b", "c:"] {
            assert_eq!(native_stub_name(format!("NTVE{path}\0").as_bytes()), Some(""));
        }
        assert_eq!(native_stub_name(b"\x44\x14\x72\x12"), None);
    }
}
