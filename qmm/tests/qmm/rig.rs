//! A level with plugins, on an engine that writes down what reaches it.

use std::fs;
use std::path::PathBuf;
use std::rc::Rc;

use q3_abi::syscalls::IntrinsicCalls;
use q3_abi::{
    ArgumentReader, Arguments, Buffer, CalendarTime, ClientNum, GameCall, GameError, Place,
};
use q3_base::{BString, Words};
use q3_qmm::{Authority, Config, Flags, Folders, Plugins, Qmm};
use q3_qmm_fixtures::{file_name, library, probe, puppet_bytecode};
use q3_vm::testing::TRUST;
use q3_vm::{Backend, Call, Host, Intrinsics, Module};
use tempfile::TempDir;

pub const BYTECODE: [Backend; 2] = [Backend::Interpreter, Backend::Jit];
pub const BACKENDS: [Backend; 3] = [Backend::Interpreter, Backend::Jit, Backend::Native];

pub const MILLISECONDS: i32 = 2;
pub const SERVER_COMMAND: i32 = 17;
/// Where the puppet keeps the text of an order's first argument. Each has 48 bytes.
pub const FIRST_TEXT: i32 = 128;

pub fn client(number: i32) -> ClientNum {
    ClientNum::new(number).unwrap()
}

pub enum Arg {
    Int(i32),
    Text(&'static str),
    /// An address in the game's memory.
    At(i32),
}

#[derive(Default)]
pub struct Engine {
    plugins: Option<Rc<Plugins>>,
    pub lines: Vec<String>,
    pub commands: Vec<String>,
    pub words: Words,
    order: Vec<u8>,
    files_opened: i32,
}

impl Host for Engine {
    fn syscall(&mut self, call: &Call<'_>) -> q3_abi::Result<i32> {
        let mut args = ArgumentReader::new(call);
        match call.number() {
            0 => self.lines.push(args.take::<BString>()?.to_string().replace('\n', "")),
            1 => return Err(GameError::new(args.take::<BString>()?)),
            2 => {
                self.lines.push("engine: milliseconds".into());
                return Ok(1000);
            }
            6 => return Ok(-(args.take::<BString>()?.len() as i32)),
            7 => {
                let value = format!("value of {}", args.take::<BString>()?);
                args.take::<Buffer>()?.set_text(value.as_bytes());
            }
            8 => return Ok(self.words.len() as i32),
            9 => {
                let word = self.words.get(args.take::<i32>()? as usize);
                args.take::<Buffer>()?.set_text(word);
            }
            10 => {
                args.take::<BString>()?;
                self.files_opened += 1;
                args.take::<Place<i32>>()?.set(self.files_opened);
            }
            12 => {
                let text = BString::from(args.take::<Buffer>()?.to_vec());
                self.lines.push(format!("engine: file {}: {text}", args.take::<i32>()?));
            }
            11 => drop(args.take::<Buffer>()?.fill(self.order.iter().copied())),
            14 => {
                self.commands.push(format!("{} {}", args.take::<i32>()?, args.take::<BString>()?))
            }
            13 | 15 | 43 | 44 | 200.. => {}
            16 => {
                let leaves = GameCall::ClientDisconnect(client(args.take()?));
                self.plugins.clone().unwrap().call(self, leaves)?;
            }
            17 => {
                let (to, text) = (args.take::<i32>()?, args.take::<BString>()?);
                self.lines.push(format!("engine: to {to}: {text}"));
            }
            19 => match args.take::<i32>()? {
                ..0 => return Err(GameError::new("bad configstring")),
                index => args.take::<Buffer>()?.set_text(format!("string {index}").as_bytes()),
            },
            24 => {
                let letter = |index| call.bytes(index, 1).map_or('-', |it| it[0].get().into());
                let letters: String = (0..5).map(letter).collect();
                self.lines.push(format!("engine: trace {letters} {} {}", call.int(5), call.int(6)));
            }
            41 => {
                let time =
                    CalendarTime { year: 126, month: 2, day: 9, hour: 8, ..Default::default() };
                args.take::<Place<CalendarTime>>()?.set(time);
            }
            other => return Intrinsics.dispatch(call).unwrap_or_else(|| panic!("syscall {other}")),
        }
        Ok(0)
    }
}

pub struct Rig {
    pub engine: Engine,
    pub flags: Flags,
    qmm: Qmm,
    backend: Backend,
    root: TempDir,
}

impl Rig {
    /// Empty folders, and no level yet.
    pub fn new(backend: Backend) -> Self {
        let root = tempfile::tempdir().unwrap();
        let rig = Self {
            engine: Engine::default(),
            flags: Flags::default(),
            qmm: Qmm::default(),
            backend,
            root,
        };
        fs::create_dir_all(rig.path("home/mod")).unwrap();
        rig
    }

    /// Installs and lists probes, each given as interface and rules, and called A, B and so on.
    pub fn with_probes(backend: Backend, probes: &[(&str, &str)]) -> Self {
        let rig = Self::new(backend);
        let install = |((interface, rules), name): (&(&str, &str), char)| {
            rig.install(&name.to_string(), &probe(interface, &name.to_string(), rules))
        };
        rig.list(&probes.iter().zip('A'..).map(install).collect::<Vec<_>>());
        rig
    }

    /// A level that has started with those probes.
    pub fn running(backend: Backend, probes: &[(&str, &str)]) -> Self {
        let mut rig = Self::with_probes(backend, probes);
        rig.start().unwrap();
        let loaded = format!("(QMM) Successfully loaded {} plugin(s)", probes.len());
        assert!(rig.lines().contains(&loaded));
        rig
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        relative.split('/').fold(self.root.path().into(), |path: PathBuf, part| path.join(part))
    }

    pub fn write(&self, relative: &str, data: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, data).unwrap();
    }

    /// Puts a library in the mod's folder, and gives its name.
    pub fn install(&self, stem: &str, file: &[u8]) -> String {
        self.write(&format!("home/mod/{}", file_name(stem)), file);
        file_name(stem)
    }

    pub fn list(&self, plugins: &[String]) {
        let keys = r#""own": { "text": "hi", "int": 7, "on": true, "texts": ["a", "b c"], "ints": [4, -5] }"#;
        self.write("home/mod/qmm2.json", format!(r#"{{ "plugins": {plugins:?}, {keys} }}"#));
    }

    pub fn folders(&self) -> Folders {
        Folders {
            home_path: self.path("home"),
            base_paths: vec![self.path("base")],
            game: "mod".into(),
            proxy: None,
        }
    }

    pub fn config(&self) -> Result<Option<Config>, q3_qmm::Error> {
        self.qmm.find_config(self.folders(), self.flags.clone())
    }

    pub fn start(&mut self) -> q3_abi::Result {
        let module = if self.backend == Backend::Native {
            self.write(&file_name("puppet"), library("puppet"));
            Module::from_library(&self.path(&file_name("puppet")), TRUST)
        } else {
            Module::from_bytecode("puppet.qvm", &puppet_bytecode(), None, self.backend)
        };
        let (module, config) = (module.unwrap(), self.config().unwrap().unwrap());
        self.engine.plugins =
            Some(Rc::new(self.qmm.start(config, module.into(), TRUST, &mut self.engine)?));
        self.try_call(GameCall::Init { time: 400, seed: 5, restart: false }).map(drop)
    }

    pub fn stop(&mut self) {
        self.call(GameCall::Shutdown { restart: false });
        self.abandon();
    }

    /// Stops the plugins as the engine does after an error, with no word to the game.
    pub fn abandon(&mut self) {
        self.engine.plugins.take().unwrap().stop(&mut self.engine);
    }

    fn plugins(&self) -> Rc<Plugins> {
        self.engine.plugins.clone().unwrap()
    }

    pub fn try_call(&mut self, call: GameCall) -> q3_abi::Result<q3_vm::Returned> {
        self.plugins().call(&mut self.engine, call)
    }

    pub fn call(&mut self, call: GameCall) -> i32 {
        self.try_call(call).unwrap().int()
    }

    /// Game call 3, for which the puppet gives 1000 from `G_MILLISECONDS` plus the client's number.
    pub fn begin(&mut self) -> i32 {
        self.call(GameCall::ClientBegin(client(1)))
    }

    /// Has the game make a syscall.
    pub fn try_syscall(&mut self, number: i32, args: &[Arg]) -> q3_abi::Result<i32> {
        let mut order = vec![0; 512];
        let mut words = vec![number, 0];
        for (index, arg) in args.iter().enumerate() {
            words[1] |= i32::from(!matches!(arg, Arg::Int(_))) << index;
            words.push(match *arg {
                Arg::Int(value) | Arg::At(value) => value,
                Arg::Text(text) => {
                    order[64 + 48 * index..][..text.len()].copy_from_slice(text.as_bytes());
                    FIRST_TEXT + 48 * index as i32
                }
            });
        }
        order.splice(..4 * words.len(), words.iter().flat_map(|word| word.to_le_bytes()));
        self.engine.order = order;
        Ok(self.try_call(GameCall::RunFrame { time: 0 })?.int())
    }

    pub fn syscall(&mut self, number: i32, args: &[Arg]) -> i32 {
        self.try_syscall(number, args).unwrap()
    }

    pub fn command_by(&self, authority: Authority, line: &str) -> Option<String> {
        Some(self.plugins().command(&Words::parse(line), authority)?.join("\n"))
    }

    pub fn command(&self, line: &str) -> String {
        self.command_by(Authority::Operator, line).unwrap()
    }

    pub fn between_frames(&mut self) {
        self.plugins().apply_changes(&mut self.engine).unwrap();
    }

    /// What has been printed since the last look.
    pub fn lines(&mut self) -> Vec<String> {
        std::mem::take(&mut self.engine.lines)
    }

    /// The same without the layer's own lines.
    pub fn probe_lines(&mut self) -> Vec<String> {
        self.lines().into_iter().filter(|line| !line.starts_with("(QMM)")).collect()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("home/mod/qmm2.log")).unwrap()
    }
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "no {part:?} in:\n{}", text.as_ref());
}
