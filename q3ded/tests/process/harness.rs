//! Starts the program, and follows its output.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use q3_client::load::{Formats, Load, Options};
use q3_testkit::{BASEOA, OPENARENA};
use tempfile::TempDir;

/// Long enough for an emulator on a busy machine. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);
pub const MAP: &str = "+map oa_dm1";
/// Runs what [`Home::add_native_game`] has installed.
pub const NATIVE_GAME: &str = "+set fs_game native +set vm_game 0 +map oa_dm1";
pub const FOR_PLAYERS: &str = "+set sv_pure 0 +map oa_dm1";

/// The program behind `wrapper`, and behind qemu if cargo was told to use that. Wine needs no such
/// help, since it runs whatever its programs start.
pub fn program(wrapper: &[&str]) -> Command {
    let name =
        format!("CARGO_TARGET_{}_UNKNOWN_LINUX_GNU_RUNNER", env::consts::ARCH.to_uppercase());
    let runner = env::var(name).ok().filter(|_| cfg!(unix)).unwrap_or_default();
    let mut words = wrapper.iter().copied().chain(runner.split_whitespace());
    let mut words = words.by_ref().chain([env!("CARGO_BIN_EXE_q3ded")]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    command
}

/// A home folder that holds the real bytecode, which runs on every platform.
pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        let game = q3_testkit::qagame_qvm();
        q3_testkit::write_pk3(&home.file("zzz.pk3"), &[("vm/qagame.qvm", &game)]);
        home
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// A path in the game's folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.path().join(BASEOA).join(name)
    }

    /// Installs a library of `q3_qmm_fixtures` as the only plugin.
    pub fn with_plugin(self, library: &[u8]) -> Self {
        let name = q3_qmm_fixtures::file_name("plugin");
        fs::write(self.file(&name), library).unwrap();
        fs::write(self.file("qmm2.json"), format!(r#"{{"plugins": ["{name}"]}}"#)).unwrap();
        self
    }

    /// Installs the native game of a mod called `native`.
    pub fn add_native_game(&self, name: &str, library: &[u8]) -> PathBuf {
        let folder = self.path().join("native");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(name), library).unwrap();
        folder.join(name)
    }

    /// A server on a free loopback port.
    pub fn command(&self, wrapper: &[&str], commands: &str) -> Command {
        let mut command = self.without_address(wrapper);
        command.arg("+set net_ip 127.0.0.1 +set net_port 0");
        command.args((!commands.is_empty()).then_some(commands));
        command
    }

    /// A server that has yet to be given a loopback address.
    pub fn without_address(&self, wrapper: &[&str]) -> Command {
        let mut command = program(wrapper);
        command.args(["+set", "fs_basepath", OPENARENA, "+set", "fs_homepath"]).arg(self.path());
        command.arg("+set dedicated 1 +set bot_enable 0");
        command
    }

    pub fn start(&self, commands: &str) -> Running {
        Running::start(&mut self.command(&[], commands))
    }
}

/// A process, which is killed if the test ends first.
pub struct Running {
    pub child: Child,
    lines: Receiver<String>,
    /// Everything read so far.
    pub output: String,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let stderr = child.stderr.take().unwrap();
        Self::reading(child, stderr)
    }

    pub fn reading(child: Child, output: impl Read + Send + 'static) -> Self {
        let (sender, lines) = mpsc::channel();
        let mut read = BufReader::new(output).lines().map_while(Result::ok);
        thread::spawn(move || read.try_for_each(|line| sender.send(line)));
        Self { child, lines, output: String::new() }
    }

    fn next_line(&mut self) -> Option<String> {
        let line = self.lines.recv_timeout(PATIENCE).ok()?;
        self.output.extend([&line, "\n"]);
        Some(line)
    }

    /// The next line that holds `text`.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> String {
        let found = std::iter::from_fn(|| self.next_line()).find(|line| line.contains(text));
        found.unwrap_or_else(|| panic!("no line holds {text:?} in:\n{}", self.output))
    }

    /// The address of the next socket that is opened.
    pub fn address(&mut self) -> SocketAddr {
        self.expect(" socket: ").rsplit(' ').next().unwrap().parse().unwrap()
    }

    pub fn type_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Waits for the exit, and reads the rest of the output.
    pub fn finish(&mut self) -> ExitStatus {
        let status = eventually(|| self.child.try_wait().unwrap());
        while self.next_line().is_some() {}
        status
    }

    #[track_caller]
    pub fn exits_with(&mut self, code: i32) -> &str {
        assert_eq!(self.finish().code(), Some(code), "{}", self.output);
        &self.output
    }
}

impl Drop for Running {
    /// A test often fails on one process because of what another did, so each has a last word.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let status = self.child.wait();
        if thread::panicking() {
            let lines = self.output.lines().map(String::from).chain(self.lines.try_iter());
            let lines: Vec<_> = lines.collect();
            let last = lines[lines.len().saturating_sub(40)..].join("\n");
            eprintln!("Process {} ended with {status:?}, after:\n{last}\n", self.child.id());
        }
    }
}

/// The first value that `attempt` gives.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(value) = attempt() {
            return value;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("it did not happen within {PATIENCE:?}");
}

/// The answer to a connectionless request, which is repeated until there is one.
pub fn ask(server: SocketAddr, request: &str) -> String {
    let socket = UdpSocket::bind((server.ip(), 0)).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(1))).unwrap();
    let mut reply = [0; 4096];
    let length = eventually(|| {
        socket.send_to(&[b"\xff\xff\xff\xff", request.as_bytes()].concat(), server).unwrap();
        socket.recv(&mut reply).ok()
    });
    String::from_utf8_lossy(&reply[4..length]).into_owned()
}

/// Players over UDP. The server needs [`FOR_PLAYERS`].
pub fn join(server: SocketAddr, clients: u8, flood: u32) -> Load {
    assert_serves(server);
    let options =
        Options { format: Formats::Openarena, join_interval_ms: 1, ..Options::new(server) };
    Load::join(&Options { clients, flood, packets: 250, ..options }).unwrap()
}

#[track_caller]
pub fn assert_serves(server: SocketAddr) {
    let info = ask(server, "getinfo x");
    assert!(info.contains(r"\mapname\oa_dm1"), "{info}");
}

#[track_caller]
pub fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
