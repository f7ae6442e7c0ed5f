//! Finds and loads the real game.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::rc::Rc;

use q3_qmm::words::{address, c_string};
use q3_qmm::{Config, Game, GameFile, is_proxy};
use q3_vm::limits::MAX_FILE_SIZE;
use q3_vm::{Backend, Module, NativeTrust};

use crate::connection::Connection;
use crate::detect::file_names;
use crate::native::NativeGame;
use crate::place::name_of;

type Found<T> = Result<Option<T>, String>;

pub struct Loaded {
    pub game: Game,
    pub native: Option<NativeGame>,
    /// Why each file that came before it did not load.
    pub problems: Vec<String>,
}

pub struct Loader<'a> {
    pub connection: &'static Connection,
    /// The last level's QVM, whose compiled code may serve again.
    pub previous: Option<&'a Module>,
    pub trust: NativeTrust,
}

impl Loader<'_> {
    /// The first of the game's files that loads, or what to tell the operator.
    pub fn load(&self, config: &Config) -> Result<Loaded, String> {
        let (table, place) = (self.connection.game.table, &self.connection.place);
        let mut names = file_names(&[&table.libraries[..], &table.port_libraries].concat());
        if !place.is_copy(table) {
            names.retain(|name| *name != name_of(&place.library));
            names.insert(0, name_of(&place.library));
        }
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let mut problems = Vec::new();
        let files =
            config.game_files_of(table.bytecode, &names).map_err(|error| error.to_string())?;
        for file in &files {
            match self.open(file) {
                Ok(Some((game, native))) => return Ok(Loaded { game, native, problems }),
                Ok(None) => {}
                Err(problem) => problems.push(problem),
            }
        }
        if !problems.is_empty() {
            return Err(problems.join("; "));
        }
        if let Some(name) = config.chosen_game_file() {
            return Err(format!(
                "\"mod\" is set to {name:?}, which is missing or is QMM itself; name the real game there"
            ));
        }
        let folder = config.folders.proxy.as_deref().unwrap_or(Path::new("."));
        Err(format!(
            "Cannot find the game{}. Put its library at {}, or set \"mod\" in qmm2.json",
            table.bytecode.map_or(String::new(), |name| format!(", and the engine has no {name}")),
            folder.join(format!("qmm_{}", names[0])).display()
        ))
    }

    fn open(&self, file: &GameFile) -> Found<(Game, Option<NativeGame>)> {
        let (table, name) = (self.connection.game.table, file.to_string());
        let failed = |cause: &dyn ToString| format!("Cannot load {name}: {}", cause.to_string());
        let (image, symbols) = match file {
            GameFile::Library(path) if is_proxy(path) => return Ok(None),
            GameFile::Library(path) => {
                let native = NativeGame::open(path, self.connection, self.trust);
                return Ok(Some((
                    Game::Foreign(path.into()),
                    Some(native.map_err(|it| failed(&it))?),
                )));
            }
            _ if table.bytecode.is_none() => {
                return Err(failed(&format!("{} has no QVMs", table.title)));
            }
            GameFile::Searched(_) => {
                let image = self.read(&name).map_err(|it| failed(&it))?;
                let Some(image) = image.filter(|it| !it.starts_with(q3_fs::STUB_MAGIC)) else {
                    return Ok(None);
                };
                let symbols = self.read(&Path::new(&name).with_extension("map").to_string_lossy());
                (image, symbols.ok().flatten())
            }
            GameFile::Bytecode(path) => (
                read_file(path).map_err(|it| failed(&it))?,
                read_file(&path.with_extension("map")).ok(),
            ),
        };
        let module = match self.previous {
            Some(previous) => previous.successor(&name, &image, symbols.as_deref(), Backend::Jit),
            None => Module::from_bytecode(&name, &image, symbols.as_deref(), Backend::Jit),
        };
        Ok(Some((Game::Module(Rc::new(module.map_err(|error| error.to_string())?)), None)))
    }

    /// A file from the engine's search path.
    fn read(&self, name: &str) -> Found<Vec<u8>> {
        let (connection, name, mut handle) = (self.connection, c_string(name.as_bytes()), 0i32);
        let mode = connection.game.table.read_mode as isize;
        let open = [address(name.as_ptr()), address(&raw mut handle), mode];
        // SAFETY: each syscall gets what it takes, and the buffer has the size that is passed.
        unsafe {
            let len = connection.call_role("G_FS_FOPEN_FILE", &open) as i32;
            if handle == 0 {
                return Ok(None);
            }
            let data = usize::try_from(len).ok().filter(|&len| len <= MAX_FILE_SIZE).map(|len| {
                let mut data = vec![0u8; len];
                let read = [address(data.as_mut_ptr()), len.cast_signed(), handle as isize];
                connection.call_role("G_FS_READ", &read);
                data
            });
            connection.call_role("G_FS_FCLOSE_FILE", &[handle as isize]);
            match data {
                None if len > 0 => Err(format!("it is larger than {} MiB", MAX_FILE_SIZE >> 20)),
                data => Ok(data),
            }
        }
    }
}

/// The file, or enough of it for the `vm` crate to see that it is too large.
fn read_file(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut data = Vec::new();
    File::open(path)?.take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut data)?;
    Ok(data)
}
