//! Where the proxy finds itself: its own file, the engine's program and the command line.
//!
//! An engine unloads its game after every level. The proxy stays loaded all the same, because the
//! engine can do that from inside one of its calls, and because it remembers the operator's
//! `qmm load` and the compiled QVM.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use q3_qmm::{Flags, Folders};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub library: PathBuf,
    pub program: PathBuf,
    /// The name that the program was started by, which may be a link's.
    pub started_as: PathBuf,
    pub flags: Flags,
}

impl Place {
    pub fn find() -> Self {
        let arguments: Vec<_> = env::args_os().collect();
        let library = system::library_path();
        Self {
            library: std::path::absolute(&library).unwrap_or(library),
            program: env::current_exe().unwrap_or_default(),
            started_as: arguments.first().map(Into::into).unwrap_or_default(),
            flags: Flags {
                config: flag(&arguments, "--qmm_config"),
                game: flag(&arguments, "--qmm_game"),
                game_file: flag(&arguments, "--qmm_mod"),
            },
        }
    }

    fn folder(&self) -> &Path {
        self.library.parent().unwrap_or(&self.library)
    }

    /// The mod's folder, as far as can be told before the engine may be asked.
    pub fn likely_mod(&self) -> String {
        match name_of(self.folder()) {
            _ if Some(self.folder()) == self.program.parent() => ".".into(),
            // OpenJK's copies are in the system's temporary folder.
            name if name.eq_ignore_ascii_case("temp") => "base".into(),
            name => name,
        }
    }

    /// The proxy's folder, then the mod's beside the program and in the working folder.
    pub fn folders(&self, game: &str) -> Folders {
        let roots = [self.program.parent().map(Into::into), env::current_dir().ok()];
        // When several mods link to one proxy, the system keeps the name that it was first loaded by.
        let of_mod = self.folder().with_file_name(game);
        let real = |path: &Path| path.canonicalize().ok();
        let linked = real(&of_mod.join(name_of(&self.library)));
        let is_linked = linked.is_some() && linked == real(&self.library);
        Folders {
            home_path: PathBuf::new(),
            base_paths: roots.into_iter().flatten().collect(),
            game: game.into(),
            proxy: Some(if is_linked { of_mod } else { self.folder().into() }),
        }
    }
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// The value of `--name VALUE` or `--name=VALUE`, or nothing.
fn flag(arguments: &[OsString], name: &str) -> String {
    let mut words = arguments.iter().map(|argument| argument.to_string_lossy());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((key, value)) if key.eq_ignore_ascii_case(name) => return value.into(),
            None if word.eq_ignore_ascii_case(name) => {
                return words.next().unwrap_or_default().into();
            }
            _ => {}
        }
    }
    String::new()
}

pub use system::stay_loaded;

#[cfg(unix)]
mod system {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::path::PathBuf;

    use q3_qmm::words::{address, text_at};

    pub fn library_path() -> PathBuf {
        // SAFETY: the struct is all pointers, which may be null. The name belongs to this library.
        let name = unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(library_path as *const _, &raw mut info);
            text_at(address(info.dli_fname))
        };
        OsStr::from_bytes(name).into()
    }

    /// The linker has seen to it.
    pub fn stay_loaded() {}
}

#[cfg(windows)]
mod system {
    use std::ffi::{OsString, c_void};
    use std::os::windows::ffi::OsStringExt;
    use std::path::PathBuf;

    const PIN: u32 = 1;
    const UNCHANGED_COUNT: u32 = 2;
    const FROM_ADDRESS: u32 = 4;
    const LONGEST_PATH: usize = 32_768;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, address: *const c_void, module: &mut isize) -> i32;
        fn GetModuleFileNameW(module: isize, path: *mut u16, size: u32) -> u32;
    }

    fn this_module(flags: u32) -> isize {
        let mut module = 0;
        // SAFETY: with this flag, the second argument is any address in the library.
        unsafe { GetModuleHandleExW(FROM_ADDRESS | flags, this_module as *const _, &mut module) };
        module
    }

    pub fn library_path() -> PathBuf {
        let (module, mut path) = (this_module(UNCHANGED_COUNT), vec![0; LONGEST_PATH]);
        // SAFETY: the buffer has that size.
        let len = unsafe { GetModuleFileNameW(module, path.as_mut_ptr(), LONGEST_PATH as u32) };
        OsString::from_wide(&path[..len as usize]).into()
    }

    pub fn stay_loaded() {
        this_module(PIN);
    }
}
