//! One plugin: its library, its exports and what it says about itself.
//!
//! `QMM_Query` gives the address of ten pointer-sized slots, which is also the plugin's id:
//!
//! | Interface | Slots |
//! |---|---|
//! | 1 | name, version, description, author, URL, may be paused, loaded, unloaded, major, minor |
//! | 2 | the same, with the three permissions unused |
//! | 3 | major, minor, name, version, description, author, URL |
//! | 4 and 6 | the same, then the log tag |

use std::cell::Cell;
use std::ffi::c_void;
use std::path::{Path, PathBuf};

use q3_base::text::Escaped;
use q3_vm::{LibraryError, NativeTrust, SharedLibrary};

use crate::calls::without_engine;
use crate::changes::Action;
use crate::engine::{pointer, text_at};
use crate::error::PluginError;
use crate::interface::{HookStyle, Interface};
use crate::usage::Usage;

/// The address of an exported function.
pub(crate) type Export = *const c_void;

/// A first slot above this is the name's address, not a version.
const MAX_MAJOR: usize = 999;

/// What a plugin says about itself, made safe to print.
pub(crate) struct Info {
    pub name: String,
    pub version: String,
    pub description: String,
    pub author: String,
    pub url: String,
    pub tag: String,
    /// The commands that it does not allow.
    pub forbids: Vec<Action>,
}

/// Why a plugin is attached or detached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// A level starts or ends.
    Level,
    /// The operator has asked for it.
    Command,
}

/// The addresses of the structs that a plugin of interface 6 wants filled in.
#[derive(Clone, Copy)]
pub(crate) struct OwnStructs {
    pub helpers: isize,
    pub vars: isize,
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

#[derive(Clone, Copy)]
pub(crate) struct Hooks {
    pub pre: Export,
    pub post: Export,
}

pub(crate) struct Plugin {
    pub id: isize,
    pub interface: Interface,
    pub info: Info,
    pub own_structs: Option<OwnStructs>,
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
    library: Cell<Option<Library>>,
}

impl Plugin {
    /// Opens a library and asks it what it is, which runs its code.
    pub fn open(path: &Path, listed_as: &str, trust: NativeTrust) -> Result<Self, PluginError> {
        let library = without_engine(|| Library::open(path, trust))?;
        let (id, own) = library.query()?;
        // SAFETY: every interface gives its description this shape.
        let (interface, info) = unsafe { describe(id) }?;
        let own_structs = (interface.hook_style() == HookStyle::Results).then_some(own);
        if own_structs.is_some_and(|own| own.helpers == 0 || own.vars == 0) {
            return Err(PluginError::NoStructs);
        }
        let hooks =
            |pre, post| Ok(Hooks { pre: library.export(pre)?, post: library.export(post)? });
        let optional = |name| library.export(name).ok().filter(|_| interface.is_modern());
        Ok(Self {
            id,
            interface,
            info,
            own_structs,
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
            library: Cell::new(Some(library)),
        })
    }

    /// The last argument of `QMM_Attach` and `QMM_Detach`, which only interface 1 reads.
    pub fn by_command(&self, occasion: Occasion) -> isize {
        (self.interface.major == 1 && occasion == Occasion::Command).into()
    }

    /// Closes the library, after which none of the plugin's code may run. It may have threads to stop
    /// first, so it is detached even when the level was not stopped in order.
    pub fn close(&self) {
        if self.state.replace(State::Detached) != State::Detached {
            // SAFETY: `QMM_Detach` takes at most this one word, and its library is still open.
            let detach: extern "C" fn(isize) = unsafe { std::mem::transmute(self.detach) };
            without_engine(|| detach(0));
        }
        self.library.take();
    }
}

impl Drop for Plugin {
    fn drop(&mut self) {
        self.close();
    }
}

/// # Safety
/// `id` must point to the slots in this file's table.
unsafe fn describe(id: isize) -> Result<(Interface, Info), PluginError> {
    // SAFETY: only slots that the declared interface has are read.
    let slot = |index: usize| unsafe { pointer::<isize>(id).add(index).read() };
    let is_name_first = slot(0).cast_unsigned() > MAX_MAJOR;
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
    let permissions = [(5, Action::Pause), (6, Action::Load), (7, Action::Unload)];
    let withheld = |(index, action)| (interface.major == 1 && slot(index) == 0).then_some(action);
    let forbids = permissions.into_iter().filter_map(withheld).collect();
    Ok((interface, Info { name, version, description, author, url, tag, forbids }))
}

/// An open library. It is `None` only while it is dropped.
struct Library(Option<SharedLibrary>);

impl Library {
    fn open(path: &Path, trust: NativeTrust) -> Result<Self, PluginError> {
        match SharedLibrary::open(path, trust) {
            Ok(library) => Ok(Self(Some(library))),
            Err(LibraryError::WrongPlatform(found)) => Err(PluginError::WrongPlatform(found)),
            Err(cause) => Err(PluginError::Library(cause)),
        }
    }

    fn export(&self, name: &'static str) -> Result<Export, PluginError> {
        self.0.as_ref().and_then(|it| it.export(name)).ok_or(PluginError::MissingExport(name))
    }

    fn query(&self) -> Result<(isize, OwnStructs), PluginError> {
        // Interface 6 writes through three pointers, and its version is not known until it has.
        type Query = extern "C" fn(&mut isize, &mut isize, &mut isize);
        // SAFETY: every interface gives `QMM_Query` the first of these arguments or all three.
        let query = unsafe { std::mem::transmute::<Export, Query>(self.export("QMM_Query")?) };
        let (mut id, mut own) = (0, OwnStructs { helpers: 0, vars: 0 });
        without_engine(|| query(&mut id, &mut own.helpers, &mut own.vars));
        if id == 0 { Err(PluginError::NoInfo) } else { Ok((id, own)) }
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        without_engine(|| self.0 = None);
    }
}
