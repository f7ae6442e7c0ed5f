//! `record-digests IOQ3DED` asks that program about every map, and rewrites the file of digests.

use std::error::Error;
use std::fmt::Write;
use std::process::{Command, Stdio};
use std::{env, fs};

use q3_oracle::{DIGESTS, Script, digest_line, questions_about, recorded_answers, relay};
use q3_testkit::{BASEOA, OPENARENA, OpenArena, write_pk3};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const MOD: &str = "relay";

fn main() -> Result<()> {
    let server = env::args().nth(1).ok_or("usage: record-digests IOQ3DED")?;
    let (mut files, mut lines, mut version) = (OpenArena::open(), String::new(), String::new());
    for map in files.maps_with("bsp") {
        let script = questions_about(&mut files, &map);
        let answers;
        (version, answers) = ask(&server, &map, &script)?;
        writeln!(lines, "{}", digest_line(&map, &script, &answers))?;
        let copy = recorded_answers(&map);
        fs::create_dir_all(copy.parent().ok_or("a path without a folder")?)?;
        fs::write(copy, answers)?;
    }
    let heading = "# map, count of questions, digest of the questions, digest of the answers";
    Ok(fs::write(DIGESTS, format!("# Answered by {version}\n{heading}\n{lines}"))?)
}

/// Runs the server where no packet can leave, and gives its version and its answers.
fn ask(server: &str, map: &str, script: &Script) -> Result<(String, Vec<u8>)> {
    let home = tempfile::tempdir()?;
    let folder = home.path().join(MOD);
    write_pk3(&folder.join("relay.pk3"), &[("vm/qagame.qvm", &relay::image())]);
    fs::write(folder.join(relay::QUESTIONS), script.bytes())?;

    let mut command = Command::new("timeout");
    command.args(["120", "unshare", "-rn", server]).stdin(Stdio::null());
    command.args(["+set", "fs_homepath"]).arg(home.path());
    let settings = [
        ("fs_basepath", OPENARENA),
        ("com_basegame", BASEOA),
        ("fs_game", MOD),
        ("net_enabled", "0"),
        ("vm_game", "1"),
    ];
    for (name, value) in settings {
        command.args(["+set", name, value]);
    }
    let output = command.args(["+map", map, "+quit"]).output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    let version = log.lines().find(|line| line.starts_with("ioq3 "));
    let version = version.ok_or_else(|| format!("{server} is not ioquake3. It said:\n{log}"))?;
    let answers = fs::read(folder.join(relay::ANSWERS)).unwrap_or_default();
    if !output.status.success() || answers.len() != script.answers_size() {
        return Err(format!("{server} did not finish on {map}. It said:\n{log}").into());
    }
    if log.contains("AAS_LinkEntity: stack overflow") || log.contains("empty aas link heap") {
        return Err(
            format!("the questions about {map} pass one of ioquake3's limits:\n{log}").into()
        );
    }
    // The rest of the line is the day on which it was built.
    Ok((version.split(' ').take(3).collect::<Vec<_>>().join(" "), answers))
}
