//! `q3ded` hands over to `q3ded32`.
//!
//! The tests that need the real `q3ded32` are marked as ignored, and `scripts/test32` runs them.

#[cfg(target_os = "linux")]
mod choice;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(windows)]
mod windows;

use std::env::consts::EXE_SUFFIX;
use std::net::{SocketAddr, UdpSocket};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use q3_base::ByteSlice;
use q3_qmm_fixtures::{file_name, library};
use tempfile::TempDir;

use crate::harness::*;
use crate::web::Player;

const MOD: &str = "+set fs_game native +map oa_dm1";

/// A folder with `q3ded`, and whatever a test puts beside it.
struct Installed(TempDir);

impl Installed {
    fn alone() -> Self {
        let this = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        fs::hard_link(env!("CARGO_BIN_EXE_q3ded"), this.q3ded()).unwrap();
        this
    }

    fn with_real_one() -> Self {
        let this = Self::alone();
        fs::hard_link(from_test32("Q3DED32"), this.q3ded32()).unwrap();
        this
    }

    fn q3ded(&self) -> PathBuf {
        self.0.path().join(format!("q3ded{EXE_SUFFIX}"))
    }

    fn q3ded32(&self) -> PathBuf {
        self.0.path().join(format!("q3ded32{EXE_SUFFIX}"))
    }

    /// Any flags come at the end of `line`.
    fn command(&self, home: &Home, line: &str) -> Command {
        let (commands, flags) = line.split_at(line.find(" --").unwrap_or(line.len()));
        let mut command = Command::new(self.q3ded());
        command.args(home.command(&[], commands).get_args()).args(flags.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        command
    }

    fn start(&self, home: &Home, commands: &str) -> Running {
        Running::start(&mut self.command(home, commands))
    }

    /// Starts a server that must hand over, and gives the address that `q3ded32` opens.
    fn hand_over(&self, home: &Home, commands: &str) -> (Running, SocketAddr) {
        let mut server = self.start(home, commands);
        server.expect("Handing over to ");
        let address = server.address();
        (server, address)
    }
}

fn from_test32(variable: &str) -> PathBuf {
    env::var_os(variable).expect("scripts/test32 builds what this test needs, and runs it").into()
}

/// A real 32-bit build of the `greeter` plugin or the `puppet` game.
fn library32(name: &str) -> Vec<u8> {
    fs::read(from_test32("Q3DED_32_BIT_LIBRARIES").join(file_name(name))).unwrap()
}

fn with_32_bit_plugin() -> (Home, Installed) {
    (Home::new().with_plugin(&library32("greeter")), Installed::with_real_one())
}

#[test]
#[ignore = "needs the 32-bit build; scripts/test32 runs it"]
fn a_32_bit_plugin_sits_on_compiled_bytecode() {
    let (home, installed) = with_32_bit_plugin();
    let wide = file_name("new");
    fs::write(home.file(&wide), library("idle")).unwrap();

    let (mut server, address) = installed.hand_over(&home, FOR_PLAYERS);
    let mut player = Player::join(address, "Ann");
    server.expect("(compiled on load)");
    player.play_until(|client| {
        client.view().commands().iter().any(|command| command.contains_str("Welcome, Ann"))
    });
    server.type_line(&format!("qmm load {wide}"));
    let system = if cfg!(windows) { "Windows" } else { "Linux" };
    let refusal = server.expect(&format!("{wide} is not loaded"));
    assert_holds(&refusal, &format!("it is a library for x86_64 {system}"));
    player.play(5);
    server.type_line("quit");
    assert_holds(server.exits_with(0), "ShutdownGame");
}

#[test]
#[ignore = "needs the 32-bit build; scripts/test32 runs it"]
fn a_32_bit_game_runs_under_each_name_and_the_exit_status_is_passed_on() {
    let installed = Installed::with_real_one();
    for name in q3_base::X86_LIBRARY_NAMES {
        let home = Home::new();
        home.add_native_game(name, &library32("puppet"));
        let (mut server, address) = installed.hand_over(&home, MOD);
        server.expect(&format!("{name} (native)"));
        assert_serves(address);

        let mut check = installed.start(&home, "+set fs_game native +map nowhere --check");
        let output = check.exits_with(1);
        assert_holds(output, "Handing over to ");
        assert_holds(output, "Problems found: 1");
    }
}

#[test]
#[ignore = "needs the 32-bit build; scripts/test32 runs it"]
fn a_supervisor_that_kills_q3ded_leaves_no_server_behind() {
    let (home, installed) = with_32_bit_plugin();
    let (mut server, address) = installed.hand_over(&home, MAP);
    assert_serves(address);
    assert!(UdpSocket::bind(address).is_err());
    server.child.kill().unwrap();
    eventually(|| UdpSocket::bind(address).ok());
}
