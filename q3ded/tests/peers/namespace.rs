//! A private network with only a loopback interface, from which no packet can leave.

use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::harness::Running;

pub const Q3DED: &str = env!("CARGO_BIN_EXE_q3ded");
/// What `/usr/games/openarena-server` passes to ioq3ded.
pub const OPENARENA_FLAGS: &str = "+set com_basegame baseoa +set fs_basepath /usr/lib/openarena-server \
    +set com_homepath .openarena +set com_legacyprotocol 71 +set com_protocol 71 \
    +set sv_master1 dpmaster.deathmask.net +set cl_motd 0";

/// A network namespace. It lasts until this and every process in it has gone.
pub struct Namespace {
    holder: Running,
}

impl Namespace {
    pub fn new() -> Self {
        Self::held_by(piped(Command::new("unshare")).arg(if is_root() { "-n" } else { "-rn" }))
    }

    /// Another namespace, which this one can be given a link to.
    pub fn neighbour(&self) -> Self {
        Self::held_by(self.command("unshare").arg("-n"))
    }

    fn held_by(unshare: &mut Command) -> Self {
        let mut holder = Running::start(unshare.args([
            "sh",
            "-c",
            "ip link set lo up && echo ready >&2 && exec cat",
        ]));
        holder.expect("ready");
        Self { holder }
    }

    /// The process by which `ip` can name it.
    pub fn pid(&self) -> String {
        self.holder.child.id().to_string()
    }

    /// A program that will run inside, with its input and its errors piped.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = piped(Command::new("nsenter"));
        command.args(["-t", &self.pid(), "-n"]);
        command
            .args((!is_root()).then_some(["-U", "--preserve-credentials"]).into_iter().flatten());
        command.arg(program);
        command
    }

    /// Starts q3ded or ioq3ded as Debian starts OpenArena's server, for a user whose home is `home`.
    pub fn server(&self, program: &str, home: &Path, commands: &str) -> Running {
        let mut command = self.command(program);
        command
            .env("HOME", home)
            .args(OPENARENA_FLAGS.split_whitespace())
            .args(commands.split_whitespace());
        Running::start(&mut command)
    }
}

fn piped(mut command: Command) -> Command {
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    command
}

fn is_root() -> bool {
    std::fs::metadata("/proc/self").unwrap().uid() == 0
}
