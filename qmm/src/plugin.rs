//! One plugin: its library, its exports and what it says about itself.
//!
//! `QMM_Query` gives the address of ten pointer-sized slots, which is also the plugin's id:
//!
//! | Interface | Slots |
//! |---|---|
//! | 1 and 2 | name, version, description, author, URL, three unused, major, minor |
//! | 3 | major, minor, name, version, description, author, URL |
//! | 4 | the same, then the log tag |

use std::cell::Cell;
use std::ffi::c_void;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use q3_base::text::Escaped;
use q3_vm::{LibraryError, LoadError, Module};

use crate::calls::without_engine;
use crate::engine::{pointer, text_at};
use crate::error::PluginError;
use crate::usage::Usage;

/// The address of an exported function.
pub(crate) type Export = *const c_void;

/// The version of the plugin interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interface {
    pub major: isize,
    pub minor: isize,
}

impl Interface {
    pub const SUPPORTED: &str = "2:0, 3:0, 3:1 and 4:0 to 4:3";
    /// A first slot above this is the name's address, not a version.
    const MAX_MAJOR: usize = 999;

    fn is_supported(self) -> bool {
        matches!((self.major, self.minor), (2, 0) | (3, 0..=1) | (4, 0..=3))
    }

    /// Whether the plugin has an id, a log tag, messages and a say in its post hooks.
    #[inline]
    pub fn is_modern(self) -> bool {
        self.major >= 4
    }
}

impl fmt::Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.major, self.minor)
    }
}

/// What a plugin says about itself, made safe to print.
pub(crate) struct Info {
    pub name: String,
    pub version: String,
    pub description: String,
    pub author: String,
    pub url: String,
    pub tag: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// Only its library is open.
    Detached,
    /// Inside its `QMM_Attach`.
    Attaching,
    Running,
    /// Attached, but given no calls and no messages.
    Paused,
}

pub(crate) struct Hooks {
    pub pre: Export,
    pub post: Export,
}

pub(crate) struct Plugin {
    pub id: isize,
    pub interface: Interface,
    pub info: Info,
    /// Its name in the config or in `qmm load`.
    pub listed_as: String,
    pub path: PathBuf,
    pub game_hooks: Hooks,
    pub syscall_hooks: Hooks,
    pub attach: Export,
    pub detach: Export,
    pub receiver: Option<Export>,
    pub qvm_handler: Option<Export>,
    pub state: Cell<State>,
    /// Whether it has seen this level's `GAME_INIT`, and not yet its `GAME_SHUTDOWN`.
    pub knows_level: Cell<bool>,
    pub complaints: Cell<u32>,
    pub usage: Usage,
    _library: Library,
}

impl Plugin {
    /// Opens a library and asks it what it is, which runs its code.
    pub fn open(path: &Path, listed_as: &str) -> Result<Self, PluginError> {
        let library = without_engine(|| Library::open(path))?;
        let id = library.query()?;
        // SAFETY: every interface gives its description this shape.
        let (interface, info) = unsafe { describe(id) }?;
        let hooks =
            |pre, post| Ok(Hooks { pre: library.export(pre)?, post: library.export(post)? });
        let optional = |name| library.export(name).ok().filter(|_| interface.is_modern());
        Ok(Self {
            id,
            interface,
            info,
            listed_as: listed_as.into(),
            path: path.into(),
            attach: library.export("QMM_Attach")?,
            detach: library.export("QMM_Detach")?,
            game_hooks: hooks("QMM_vmMain", "QMM_vmMain_Post")?,
            syscall_hooks: hooks("QMM_syscall", "QMM_syscall_Post")?,
            receiver: optional("QMM_PluginMessage"),
            qvm_handler: optional("QMM_QVMHandler"),
            state: Cell::new(State::Detached),
            knows_level: Cell::new(false),
            complaints: Cell::new(0),
            usage: Usage::default(),
            _library: library,
        })
    }
}

impl Drop for Plugin {
    /// A plugin may have threads to stop before its code goes away, so it is detached even when the
    /// level was not stopped in order.
    fn drop(&mut self) {
        if self.state.get() != State::Detached {
            // SAFETY: `QMM_Detach` takes at most this one word, and its library is still open.
            let detach: extern "C" fn(isize) = unsafe { std::mem::transmute(self.detach) };
            without_engine(|| detach(0));
        }
    }
}

/// # Safety
/// `id` must point to the slots in this file's table.
unsafe fn describe(id: isize) -> Result<(Interface, Info), PluginError> {
    // SAFETY: only slots that the declared interface has are read.
    let slot = |index: usize| unsafe { pointer::<isize>(id).add(index).read() };
    let is_name_first = slot(0).cast_unsigned() > Interface::MAX_MAJOR;
    let (version_at, texts_at) = if is_name_first { (8, 0) } else { (0, 2) };
    let interface = Interface { major: slot(version_at), minor: slot(version_at + 1) };
    if !interface.is_supported() {
        return Err(PluginError::Unsupported(interface));
    }
    // SAFETY: these slots hold C strings or null.
    let text = |index: usize| Escaped(unsafe { text_at(slot(texts_at + index)) }).to_string();
    let [name, version, description, author, url] = std::array::from_fn(text);
    let tag = interface.is_modern().then(|| text(5)).filter(|tag| !tag.is_empty());
    let tag = tag.as_ref().unwrap_or(&name).to_ascii_uppercase();
    Ok((interface, Info { name, version, description, author, url, tag }))
}

/// An open library. It is `None` only while it is dropped.
struct Library(Option<libloading::Library>);

impl Library {
    fn open(path: &Path) -> Result<Self, PluginError> {
        // The loader would look for a relative path in the system's folders.
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        if is_cut_short(&path) {
            return Err(PluginError::CutShort);
        }
        // SAFETY: this runs the library's initialisers; whoever installs a plugin trusts it.
        #[cfg(unix)]
        let opened = unsafe {
            // All plugins export the same names, so none may see another's.
            use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
            Library::open(Some(&path), RTLD_NOW | RTLD_LOCAL).map(Into::into)
        };
        // SAFETY: as above.
        #[cfg(not(unix))]
        let opened = unsafe { libloading::Library::new(&path) };
        opened.map(|library| Self(Some(library))).map_err(|error| explain(&path, &error))
    }

    fn export(&self, name: &'static str) -> Result<Export, PluginError> {
        // SAFETY: the symbol is only taken as an address.
        let symbol = self.0.as_ref().and_then(|it| unsafe { it.get(name.as_bytes()) }.ok());
        symbol.map(|address| *address).ok_or(PluginError::MissingExport(name))
    }

    fn query(&self) -> Result<isize, PluginError> {
        // Interface 6 writes through three pointers, and its version is not known until it has.
        type Query = extern "C" fn(&mut isize, &mut isize, &mut isize);
        // SAFETY: every interface gives `QMM_Query` the first of these arguments or all three.
        let query = unsafe { std::mem::transmute::<Export, Query>(self.export("QMM_Query")?) };
        let mut id = 0;
        without_engine(|| query(&mut id, &mut 0, &mut 0));
        if id == 0 { Err(PluginError::NoInfo) } else { Ok(id) }
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        without_engine(|| self.0 = None);
    }
}

/// The system calls a library for another processor "not found" or "not valid". The loader of games
/// knows better, and cannot run a file that the system has just refused.
fn explain(path: &Path, error: &libloading::Error) -> PluginError {
    match Module::from_library(path) {
        Err(LoadError::Library {
            cause: LibraryError::WrongPlatform { found, wanted }, ..
        }) => PluginError::WrongPlatform { found, wanted },
        _ => PluginError::Refused(std::error::Error::source(error).unwrap_or(error).to_string()),
    }
}

/// Whether this is a 64-bit ELF file that ends before its section headers, which come last. Loading
/// half an upload would end the process with a bus error.
fn is_cut_short(path: &Path) -> bool {
    let mut header = [[0; 8]; 6];
    let size = File::open(path).and_then(|mut file| {
        file.read_exact(header.as_flattened_mut())?;
        Ok(file.metadata()?.len())
    });
    header[0].starts_with(b"\x7fELF\x02") && size.is_ok_and(|it| it < u64::from_le_bytes(header[5]))
}
