//! The time that a server spends in the game's own code, without the syscalls that it makes.
//!
//! `perf` samples the server from outside. Compiled bytecode lies in memory that no file backs, and
//! a native game lies in its library, so no server needs to be changed or to have symbols.

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::Result;

const SAMPLES_PER_SECOND: u32 = 10_000;
/// What `perf` calls such memory, and the name of every native game.
const GAME_PLACES: [&str; 2] = ["/perf-", "/qagame"];

/// The share of one core, in percent, that the game uses while `work` runs for `time`.
pub fn share_during<T>(process: u32, time: Duration, work: impl FnOnce() -> T) -> Result<(f64, T)> {
    let samples = tempfile::NamedTempFile::new()?;
    let recorder = Command::new("perf")
        .args(["record", "--quiet", "--no-buildid", "--event=cpu-clock:u", "--output=-"])
        .args([format!("--freq={SAMPLES_PER_SECOND}"), format!("--pid={process}")])
        .args(["sleep", &time.as_secs_f64().to_string()])
        .stdout(samples.reopen()?)
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|cause| format!("cannot run perf (Debian's linux-perf): {cause}"))?;
    let outcome = work();
    let recorded = recorder.wait_with_output()?;

    let listing = Command::new("perf")
        .args(["script", "--fields=ip,dso", "--input=-"])
        .stdin(samples.reopen()?)
        .output()?;
    let is_game = |line: &&str| GAME_PLACES.iter().any(|place| line.contains(place));
    match String::from_utf8_lossy(&listing.stdout).lines().filter(is_game).count() {
        0 => Err(format!(
            "perf saw no game code; it may need root. {}",
            String::from_utf8_lossy(&recorded.stderr)
        ))?,
        count => {
            let seconds = count as f64 / f64::from(SAMPLES_PER_SECOND);
            Ok((100.0 * seconds / time.as_secs_f64(), outcome))
        }
    }
}
