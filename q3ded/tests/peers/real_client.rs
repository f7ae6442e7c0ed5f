//! Debian's OpenArena client on a virtual screen, driven through its console.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::harness::{Running, eventually};
use crate::namespace::Namespace;

/// A small window, no sound, and few frames, since they are drawn in software.
const FLAGS: &str = "+set net_port 27999 +set s_initsound 0 +set cl_renderer opengl1 +set r_mode 0 \
    +set r_fullscreen 0 +set com_introplayed 1 +set com_maxfps 20 +set r_picmip 3 +set r_vertexLight 1 \
    +set name Tester";

/// A running client. As a [`Running`] it takes commands and gives its console.
pub struct RealClient {
    process: Running,
    screen: Running,
    home: TempDir,
}

impl RealClient {
    /// Starts at the main menu, then runs the `+` commands given.
    pub fn start(network: &Namespace, commands: &str) -> Self {
        Self::start_in(tempfile::tempdir().unwrap(), network, commands)
    }

    /// The same, with a home path that the test has put files into.
    pub fn start_in(home: TempDir, network: &Namespace, commands: &str) -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "640x480x24"]);
        let mut xvfb = xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let display = xvfb.stdout.take().unwrap();
        let mut screen = Running::reading(xvfb, display);

        let mut command = network.command("/usr/games/openarena");
        command.env("DISPLAY", format!(":{}", screen.expect(""))).env("HOME", home.path());
        command.args(["+set", "fs_homepath"]).arg(home.path());
        command.args(FLAGS.split_whitespace()).args(commands.split_whitespace());
        let mut process = Running::start(&mut command);
        process.expect("Common Initialization Complete");
        Self { process, screen, home }
    }

    /// A path in its game folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.home.path().join("baseoa").join(name)
    }

    /// Waits until it has drawn some frames of the map that it is loading.
    pub fn await_map(&mut self) {
        self.expect("CL_InitCGame");
        self.run("wait 20");
    }

    /// Runs a line of commands, waits included, to its end.
    pub fn run(&mut self, line: &str) {
        self.type_line(&format!("{line}; echo line done"));
        self.expect("line done");
    }

    /// Waits until it has been dropped for this reason, which it shows only in its menu.
    pub fn await_drop(&mut self, reason: &str) {
        eventually(|| {
            self.type_line("wait 4; print com_errorMessage");
            self.expect("com_errorMessage").contains(reason).then_some(())
        });
    }

    /// Where its camera is.
    pub fn position(&mut self) -> [f32; 3] {
        self.type_line("viewpos");
        let line = self.expect(") : ");
        let mut numbers = line.split(['(', ' ', ')']).filter_map(|word| word.parse().ok());
        std::array::from_fn(|_| numbers.next().unwrap())
    }

    /// What it shows now, as an uncompressed TGA file.
    pub fn screenshot(&mut self) -> Vec<u8> {
        self.run("screenshot shot; wait 4");
        eventually(|| std::fs::read(self.file("screenshots/shot.tga")).ok())
    }
}

impl Deref for RealClient {
    type Target = Running;

    fn deref(&self) -> &Running {
        &self.process
    }
}

impl DerefMut for RealClient {
    fn deref_mut(&mut self) -> &mut Running {
        &mut self.process
    }
}

impl Drop for RealClient {
    /// Xvfb removes its socket only if it is asked to stop.
    fn drop(&mut self) {
        let _ = self.process.child.kill();
        let _ = Command::new("kill").arg(self.screen.child.id().to_string()).status();
        let _ = self.screen.child.wait();
    }
}
