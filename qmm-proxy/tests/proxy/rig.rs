//! An installation of one game, with the fixtures' host for an engine.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use q3_qmm_fixtures::file_name;
use qmm_proxy_fixtures::{GAME, HOST, PLUGIN};
use qmm2::table::{Row, Table};
use tempfile::TempDir;

pub const PROCESSOR: &str = match () {
    () if cfg!(target_arch = "x86") && cfg!(windows) => "x86",
    () if cfg!(target_arch = "x86") => "i386",
    () => std::env::consts::ARCH,
};

/// The proxy's library, which cargo has put beside this test.
pub fn proxy() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}qmm2{DLL_SUFFIX}"))
}

/// The games that exist for this platform.
pub fn games() -> impl Iterator<Item = &'static Table<'static>> {
    qmm2::tables().iter().filter(|table| table.suits(size_of::<usize>()))
}

pub fn game(code: &str) -> &'static Table<'static> {
    games().find(|table| table.code == code).unwrap()
}

pub fn row<'a>(rows: &'a [Row<'static>], role: &str) -> Option<&'a Row<'static>> {
    rows.iter().find(|row| row.role == role)
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

/// A folder beside the build, so that the large library can be linked to and not copied.
pub fn scratch_folder() -> TempDir {
    tempfile::tempdir_in(proxy().parent().unwrap()).unwrap()
}

pub fn install_proxy(path: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    // Windows does not let a link be replaced while another test has the library loaded.
    if cfg!(windows) { fs::copy(proxy(), path).map(drop) } else { fs::hard_link(proxy(), path) }
        .unwrap();
}

pub struct Rig {
    pub table: &'static Table<'static>,
    pub root: TempDir,
    pub program: PathBuf,
    pub library: PathBuf,
    pub flags: Vec<String>,
}

impl Rig {
    /// The game as the original QMM's manual would have it installed, with the plugin "Witness".
    pub fn new(table: &'static Table<'static>) -> Self {
        let library = table.libraries[0].replace("{arch}", PROCESSOR);
        Self::named(table, table.programs[0], &library)
    }

    pub fn named(table: &'static Table<'static>, program: &str, library: &str) -> Self {
        let root = scratch_folder();
        let program = root.path().join(format!("{program}{EXE_SUFFIX}"));
        let path = root.path().join(table.folder).join(file_name(library));
        // A program that is still open for writing in another test's child cannot be run.
        fs::hard_link(HOST, &program).unwrap();
        install_proxy(&path);
        let rig = Self { table, root, program, library: path, flags: Vec::new() };
        rig.write(&format!("qmm_{}", file_name(library)), fs::read(GAME).unwrap());
        rig.write(&file_name("witness"), fs::read(PLUGIN).unwrap());
        rig.configure("");
        rig
    }

    /// Writes a `qmm2.json` with the plugin and these further keys.
    pub fn configure(&self, keys: &str) {
        self.write("qmm2.json", format!("{{ \"plugins\": [{:?}], {keys} }}", file_name("witness")));
    }

    /// A place in the mod's folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.library.with_file_name(name)
    }

    /// The real game's library.
    pub fn real_game(&self) -> PathBuf {
        self.path(&format!("qmm_{}", self.library.file_name().unwrap().display()))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        write(&self.path(name), contents);
    }

    /// All that the host prints for these orders, in which two spaces part the words.
    pub fn run(&self, orders: &str) -> String {
        let input = self.root.path().join("orders");
        let lines = orders.lines().map(|line| line.trim().replace("  ", "\t") + "\n");
        fs::write(&input, lines.filter(|line| line != "\n").collect::<String>()).unwrap();
        // A program under qemu needs qemu to start another.
        let runner = std::env::var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER");
        let runner = runner.ok().filter(|_| cfg!(target_arch = "aarch64")).unwrap_or_default();
        let mut words = runner.split_whitespace().map(Path::new).chain([&*self.program]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).arg(self.table.code).arg(&self.library).args(&self.flags);
        command.current_dir(self.path("")).stdin(fs::File::open(input).unwrap());
        let output = command.output().unwrap();
        let text =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).replace('\r', "");
        assert!(output.status.success(), "{}: {}\n{text}", self.table.code, output.status);
        text
    }

    /// The same in a level that has started, without what starting prints.
    pub fn play(&self, orders: &str) -> String {
        let text =
            self.run(&format!("load\ncall  game  GAME_INIT\nconsole  '\necho  started\n{orders}"));
        let (start, rest) = text.split_once("started\n").unwrap();
        assert!(start.contains("Successfully loaded"), "{}: {start}", self.table.code);
        rest.into()
    }

    /// What is printed while the game or the plugin obeys these orders in a frame.
    pub fn play_as(&self, who: &str, orders: &str) -> String {
        let text = self.play(&acting(who, orders));
        text.split_once("begins\n").unwrap().1.split_once("ends\n").unwrap().0.into()
    }
}

/// Orders for the game or the plugin to obey in a frame.
pub fn acting(who: &str, orders: &str) -> String {
    let hook = if who == "plugin" { "hook  game  GAME_RUN_FRAME  0  0" } else { "" };
    format!(
        "{hook}\ninside  {who}\ncall  game  GAME_RUN_FRAME\necho  begins\n{orders}\necho  ends\nend\n"
    )
}

/// Compares line by line, and shows the first difference.
#[track_caller]
pub fn assert_lines(code: &str, found: &str, wanted: &str) {
    let mut found = found.lines().map(str::trim);
    let mut before = "";
    for wanted in wanted.lines().map(str::trim).filter(|line| !line.is_empty()) {
        assert_eq!(found.next(), Some(wanted), "{code}, after {before:?}");
        before = wanted;
    }
    assert_eq!(found.next(), None, "{code}, after {before:?}");
}

/// Asserts that `text` has these parts, in this order.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| match rest.split_once(part) {
        Some((_, rest)) => rest,
        None => panic!("no {part:?} in its place in:\n{text}"),
    });
}
