//! A native game.

use std::cell::Cell;
use std::ffi::c_void;
use std::path::Path;

use q3_abi::Result;
use q3_qmm::words::{address, pointer};
use q3_qmm::{Args, Enter};
use q3_vm::{GAME_CALL_ARGS, LibraryError, NativeTrust, SharedLibrary};

use crate::connection::{Connection, Link, padded};
use crate::shim;
use crate::structs::{Field, Structs};
use crate::table::number_of;

pub struct NativeGame {
    library: Cell<Option<SharedLibrary>>,
    entry: Entry,
}

enum Entry {
    VmMain(isize),
    Struct(Exports),
}

/// The struct that the game has returned.
struct Exports {
    start: isize,
    structs: &'static Structs,
    /// Each variable, and the value that both sides were last seen to have.
    variables: Vec<(Field, Cell<isize>)>,
    /// The entities' address, count and size.
    entities: Option<[Field; 3]>,
}

impl NativeGame {
    /// Loads a library, and gives it the proxy for an engine.
    pub fn open(
        path: &Path,
        connection: &'static Connection,
        trust: NativeTrust,
    ) -> std::result::Result<Self, String> {
        let library = SharedLibrary::open(path, trust).map_err(|cause| match cause {
            LibraryError::WrongPlatform(found) => {
                format!("it is a library for {found}, and this engine cannot load one")
            }
            cause => cause.to_string(),
        })?;
        let table = connection.game.table;
        let export = |name| {
            let missing =
                || format!("it does not export {name}, so it is no game for {}", table.title);
            library.export(name).ok_or_else(missing)
        };
        type Start = extern "C" fn(isize) -> isize;
        // SAFETY: `dllEntry` and `GetGameAPI` both take one pointer, and the library is trusted.
        let start = |export| unsafe { std::mem::transmute::<*const c_void, Start>(export) };
        let entry = match &connection.link {
            Link::Syscall(_) => {
                let (vm_main, dll_entry) = (export("vmMain")?, export("dllEntry")?);
                start(dll_entry)(address(shim::q3proxy_syscall as *const c_void));
                Entry::VmMain(address(vm_main))
            }
            Link::Structs(structs) => {
                let returned = start(export("GetGameAPI")?)(structs.for_game());
                // SAFETY: that is what `GetGameAPI` returns.
                Entry::Struct(unsafe { Exports::new(returned, structs, connection) }?)
            }
        };
        Ok(Self { library: Cell::new(Some(library)), entry })
    }

    /// Unloads the library, after which nothing else may be called.
    pub fn close(&self) {
        self.library.take();
    }

    /// Calls the game. For a variable it gives the address.
    ///
    /// # Safety
    /// The library must be open, and `args` must be right for the call.
    pub unsafe fn call(&self, number: i32, args: &Args, enter: Enter<'_>) -> Result<isize> {
        match &self.entry {
            Entry::VmMain(vm_main) => {
                let mut words = [number as isize; 1 + GAME_CALL_ARGS];
                words[1..].copy_from_slice(&args[..GAME_CALL_ARGS]);
                enter(shim::q3proxy_call_vm_main as _, [*vm_main, address(words.as_ptr())])
            }
            Entry::Struct(Exports { start, structs, .. }) => {
                let Some(field) = structs.fields.get(number as usize) else { return Ok(0) };
                let Some(caller) = structs.game_members[number as usize].caller else {
                    return Ok(field.within(*start));
                };
                // SAFETY: the caller vouches for the library, which has the struct.
                match unsafe { field.read(*start) } {
                    0 => Ok(0),
                    target => enter(caller as _, [target, address(args)]),
                }
            }
        }
    }

    /// Copies each variable that one side has changed to the other. If the entities have changed,
    /// it gives the arguments of a `G_LOCATE_GAME_DATA`.
    ///
    /// # Safety
    /// The library must be open.
    #[inline]
    pub unsafe fn keep_in_step(&self) -> Option<Args> {
        let Entry::Struct(exports) = &self.entry else { return None };
        let (game, view) = (exports.start, exports.structs.for_engine());
        // SAFETY: both are game's structs, and the caller vouches for the library.
        unsafe {
            let entities = || exports.entities.map(|fields| fields.map(|field| field.read(view)));
            let before = entities();
            for (field, last) in &exports.variables {
                let (of_game, of_engine) = (field.read(game), field.read(view));
                if of_game != of_engine {
                    last.set(if of_game == last.get() { of_engine } else { of_game });
                    field.write(game, last.get());
                    field.write(view, last.get());
                }
            }
            entities().filter(|now| Some(*now) != before).map(|now| padded(&now))
        }
    }

    /// The number of the client whose entity is at this address. The world comes before them.
    ///
    /// # Safety
    /// The library must be open.
    pub unsafe fn client_at(&self, entity: isize) -> Option<i32> {
        let Entry::Struct(exports) = &self.entry else { return None };
        // SAFETY: the caller vouches for the library, which has the struct.
        let [first, _, size] = exports.entities?.map(|field| unsafe { field.read(exports.start) });
        (entity.wrapping_sub(first).checked_div(size)? - 1).try_into().ok()
    }
}

impl Exports {
    /// # Safety
    /// `start` must be null, or the address of a struct that begins with its version.
    unsafe fn new(
        start: isize,
        structs: &'static Structs,
        connection: &Connection,
    ) -> std::result::Result<Self, String> {
        let table = connection.game.table;
        // SAFETY: the caller vouches for it.
        let version =
            *unsafe { pointer::<i32>(start).as_ref() }.ok_or("its GetGameAPI gave nothing")?;
        if let Some(wanted) = table.api_version.filter(|&wanted| wanted != version) {
            return Err(format!("it has interface {version}, and {} needs {wanted}", table.title));
        }
        structs.reset(connection.game);
        let rows = table.game.iter().zip(&structs.fields);
        let variables = rows.filter(|(row, _)| row.variable.is_some()).map(|(_, &field)| {
            // SAFETY: the engine's view is a game's struct.
            (field, Cell::new(unsafe { field.read(structs.for_engine()) }))
        });
        let field = |role| Some(structs.fields[number_of(&table.game, role)? as usize]);
        let entities = || {
            Some([
                field("GAMEVP_GENTITIES")?,
                field("GAMEV_NUM_ENTITIES")?,
                field("GAMEV_GENTITYSIZE")?,
            ])
        };
        Ok(Self { start, structs, variables: variables.collect(), entities: entities() })
    }
}
