//! A server under measurement. All are started alike, and are watched only from outside.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, UdpSocket};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;
use q3_testkit::{BASEOA, OPENARENA, qagame_qvm, write_pk3};
use tempfile::TempDir;

use crate::Result;

/// Where each server listens.
pub const ADDRESS: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 27980));
const PATIENCE: Duration = Duration::from_secs(30);
const SETTINGS: [(&str, &str); 14] = [
    ("dedicated", "1"),
    ("net_enabled", "1"),
    ("net_ip", "127.0.0.1"),
    ("net_port", "27980"),
    ("fs_basepath", OPENARENA),
    ("fs_game", "bench"),
    ("vm_game", "2"),
    ("sv_pure", "0"),
    ("sv_maxclients", "64"),
    ("fraglimit", "0"),
    ("timelimit", "0"),
    // Loopback would otherwise skip the rate control that real players go through.
    ("sv_lanForceRate", "0"),
    ("g_forcerespawn", "1"),
    ("rconpassword", "bench"),
];

/// A server's binary, and what only it is given.
#[derive(Clone, Default)]
pub struct Program {
    pub path: PathBuf,
    /// A library that it runs in place of the bytecode.
    pub native_game: Option<String>,
    /// A QMM that it runs the game through, with a plugin that does nothing.
    pub proxy: Option<String>,
    pub commands: Vec<String>,
}

impl Program {
    pub fn parse(text: &str) -> Self {
        let mut words = text.split_whitespace().map(String::from).peekable();
        let path = words.next().unwrap_or_default().into();
        let proxy = words.next_if(|word| word.starts_with("qmm=")).map(|word| word[4..].into());
        let native_game = words.next_if(|word| word.ends_with(".so"));
        Self { path, native_game, proxy, commands: words.collect() }
    }

    /// The same with more commands, which its own can overrule.
    pub fn with(&self, commands: &str) -> Self {
        let commands = commands.split(' ').map(String::from).chain(self.commands.clone());
        Self { commands: commands.collect(), ..self.clone() }
    }

    pub fn is_q3ded(&self) -> bool {
        self.name().starts_with("q3ded")
    }

    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into()
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let native = if self.native_game.is_some() { " (native game)" } else { "" };
        let proxy = self.proxy.as_ref().and_then(|path| path.rsplit('/').next());
        let proxy = proxy.map_or(String::new(), |name| format!(" through {name}"));
        write!(f, "{}{native}{proxy}", [&[self.name()], &self.commands[..]].concat().join(" "))
    }
}

/// A running server, which is killed when this is dropped.
pub struct Server {
    process: Child,
    home: TempDir,
    questions: Cell<u8>,
    /// The time from launch to the first answer from the map.
    pub start_up: Duration,
}

impl Server {
    /// Starts ioquake3's `qagame.qvm` on OpenArena's data.
    pub fn start(program: &Program, map: &str, frame_rate: u32) -> Result<Self> {
        let home = tempfile::tempdir()?;
        write_pk3(&home.path().join("bench/game.pk3"), &[("vm/qagame.qvm", &qagame_qvm())]);
        let base_game =
            if program.name().starts_with("quake3e") { "fs_basegame" } else { "com_basegame" };
        let log = File::create(home.path().join("console.log"))?;

        let mut command = Command::new(&program.path);
        command.args(SETTINGS.iter().flat_map(|(name, value)| ["+set", name, value]));
        command.args(["+set", base_game, BASEOA, "+set", "sv_fps", &frame_rate.to_string()]);
        command.args(["+set", "fs_homepath"]).arg(home.path()).env("HOME", home.path());
        if let Some(library) = program.proxy.as_ref().or(program.native_game.as_ref()) {
            let file = fs::read(library).map_err(|cause| format!("{library}: {cause}"))?;
            let is_32_bit = file.starts_with(b"\x7fELF\x01");
            let processor = if is_32_bit { "x86" } else { std::env::consts::ARCH };
            fs::write(home.path().join(format!("bench/qagame{processor}.so")), file)?;
            command.args(["+set", "vm_game", "0"]);
        }
        if program.proxy.is_some() {
            let game = program.native_game.as_ref().map(std::path::absolute).transpose()?;
            let game = game.unwrap_or("auto".into());
            let config = format!(r#"{{ "game": "Q3A", "mod": {game:?}, "plugins": ["idle.so"] }}"#);
            fs::write(home.path().join("bench/qmm2.json"), config)?;
            fs::write(home.path().join("bench/idle.so"), q3_qmm_fixtures::library("idle"))?;
        }
        command.args(&program.commands).args(["+map", map]);
        command.stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log);

        let launch = Instant::now();
        let mut server = Self {
            process: command.spawn()?,
            home,
            questions: Cell::new(0),
            start_up: Duration::ZERO,
        };
        server.await_map(map, Duration::from_millis(1))?;
        server.start_up = launch.elapsed();
        if program.proxy.is_some() {
            // An engine that cannot load the proxy would run the QVM itself.
            let log = fs::read_to_string(server.home.path().join("bench/qmm2.log"));
            if !log.is_ok_and(|log| log.contains("loaded 1 plugin")) {
                return Err("the proxy did not load its plugin".into());
            }
        }
        Ok(server)
    }

    /// Asks every `interval` until the server says that it runs `map`.
    pub fn await_map(&self, map: &str, interval: Duration) -> Result<()> {
        let wanted = format!("\\mapname\\{map}");
        self.await_status(interval, |status| status.contains(&wanted))
    }

    /// Asks every `interval` until the server's status passes `test`.
    pub fn await_status(&self, interval: Duration, test: impl Fn(&str) -> bool) -> Result<()> {
        // A fresh address each time stays clear of the limit that the servers keep for each.
        self.questions.update(|count| count.wrapping_add(1));
        let socket = UdpSocket::bind((Ipv4Addr::new(127, 2, self.questions.get(), 1), 0))?;
        socket.set_nonblocking(true)?;
        let (start, mut answer) = (Instant::now(), [0; 8192]);
        while start.elapsed() < PATIENCE {
            socket.send_to(b"\xff\xff\xff\xffgetstatus", ADDRESS)?;
            thread::sleep(interval);
            if socket
                .recv(&mut answer)
                .is_ok_and(|length| test(&String::from_utf8_lossy(&answer[..length])))
            {
                return Ok(());
            }
        }
        let log = fs::read(self.home.path().join("console.log"))?;
        Err(format!(
            "the server did not get there. Its console:\n{}",
            String::from_utf8_lossy(&log)
        )
        .into())
    }

    pub fn type_line(&self, line: &str) -> Result<()> {
        Ok(self
            .process
            .stdin
            .as_ref()
            .ok_or("no console")?
            .write_all(format!("{line}\n").as_bytes())?)
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// User and kernel time so far, of all its threads.
    pub fn cpu_time(&self) -> Result<Duration> {
        Ok(clock_getcpuclockid(Pid::from_raw(self.process.id().cast_signed()))?.now()?.into())
    }

    /// The same for the thread with this name.
    pub fn thread_time(&self, name: &str) -> Result<Duration> {
        let mut threads = fs::read_dir(format!("/proc/{}/task", self.process.id()))?.flatten();
        let read = |it: &fs::DirEntry, file| fs::read_to_string(it.path().join(file));
        let thread = threads.find(|it| read(it, "comm").is_ok_and(|own| own.trim_end() == name));
        let counts =
            read(&thread.ok_or_else(|| format!("there is no thread {name}"))?, "schedstat")?;
        Ok(Duration::from_nanos(counts.split(' ').next().unwrap_or_default().parse()?))
    }

    /// Where it writes its files.
    pub fn game_home(&self) -> PathBuf {
        self.home.path().join("bench")
    }

    /// The share of one core, in percent, that it uses while `work` runs.
    pub fn cpu_during<T>(&self, work: impl FnOnce() -> T) -> Result<(f64, T)> {
        let (before, start) = (self.cpu_time()?, Instant::now());
        let outcome = work();
        Ok((100.0 * (self.cpu_time()? - before).div_duration_f64(start.elapsed()), outcome))
    }

    pub fn resident_mib(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let field = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
        Ok(field.ok_or("no VmRSS")?.trim().parse::<f64>()? / 1024.0)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
