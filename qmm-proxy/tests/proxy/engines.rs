//! Three real engines with their real games. Each runs in a namespace that has no network.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use q3_qmm_fixtures::probe;
use q3_testkit::{IOQ3DED, OPENARENA, OpenArena, openarena_paks, qagame_qvm, write_pk3};
use tempfile::TempDir;

use crate::rig::{install_proxy, scratch_folder, write};

/// A file from the packages that `scripts/test` unpacks.
fn unpacked(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../target/test-tools/engines/usr/lib")
        .join(name);
    assert!(path.exists(), "{} is missing; run scripts/test once", path.display());
    path
}

struct Engine {
    child: Child,
    lines: std::io::Lines<BufReader<std::io::PipeReader>>,
    seen: String,
    /// The mod's folder.
    folder: PathBuf,
    _home: TempDir,
}

impl Engine {
    /// Installs the proxy as `library`, with `game` behind it and a plugin that follows `rules`.
    fn start(
        home: TempDir,
        program: &Path,
        library: &str,
        game: &Path,
        rules: &str,
        flags: &str,
    ) -> Self {
        let library = home.path().join(library);
        install_proxy(&library);
        let real =
            library.with_file_name(format!("qmm_{}", library.file_name().unwrap().display()));
        fs::copy(game, real).unwrap();
        write(&library.with_file_name("probe.so"), probe("4.3", "P", rules));
        write(&library.with_file_name("qmm2.json"), r#"{ "plugins": ["probe.so"] }"#);

        let (reader, writer) = std::io::pipe().unwrap();
        // The new user is not root, which q2ded refuses to be.
        let mut command = Command::new("timeout");
        command.args(["60", "unshare", "--user", "--net", "stdbuf", "-oL"]).arg(program);
        command.args(flags.replace("HOME", home.path().to_str().unwrap()).split_whitespace());
        command.env("HOME", home.path()).env_remove("XDG_DATA_HOME").current_dir(home.path());
        command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
        let (child, lines) = (command.spawn().unwrap(), BufReader::new(reader).lines());
        Self { child, lines, seen: String::new(), folder: library.with_file_name(""), _home: home }
    }

    /// Waits for a line with each of these parts in turn.
    #[track_caller]
    fn expect(&mut self, parts: &[&str]) {
        for part in parts {
            loop {
                let Some(line) = self.lines.next() else {
                    panic!("no {part:?} in:\n{}", self.seen)
                };
                let line = line.unwrap_or_default();
                self.seen += &format!("{line}\n");
                if line.contains(part) {
                    break;
                }
            }
        }
    }

    #[track_caller]
    fn ask(&mut self, command: &str, parts: &[&str]) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{command}").unwrap();
        self.expect(parts);
    }

    fn add_plugin(&mut self, name: &str, rules: &str) {
        write(&self.folder.join(format!("{name}.so")), probe("4.3", name, rules));
        self.ask(&format!("sv qmm load {name}.so"), &[&format!("Loaded {name}")]);
    }

    fn quit(mut self) {
        self.ask("quit", &["P: detached"]);
        self.lines.by_ref().for_each(drop);
        assert!(self.child.wait().unwrap().success(), "{}", self.seen);
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let _ = self.child.stdin.as_ref().map(|mut input| writeln!(input, "quit"));
        self.lines.by_ref().for_each(drop);
        let _ = self.child.wait();
    }
}

const QUAKE3_FLAGS: &str = "+set fs_basepath HOME +set fs_homepath HOME +set dedicated 1 +set net_enabled 0 \
    +set sv_pure 0 +set vm_game 0";

/// A plugin for the engines that number these calls as Quake III does. It moves each `G_ARGV` on by
/// a word, so the game takes "x addip" for "addip".
const QUAKE3_RULES: &str = "detach: text 'detached
    game_post 0: helper 7, text last, helper 2, int last
    sys 9: set 0 arg0+1";

/// Runs both engines of Quake III's family through an edit, a supersede and an override.
fn check_quake3_engine(engine: &mut Engine, code: &str, is_bytecode: bool, map: &str) {
    engine.expect(&["Loaded P", &format!("P: {code}"), &format!("P: {}", u8::from(is_bytecode))]);
    assert!(!engine.seen.contains("[Warning] (QMM)"), "{}", engine.seen);
    engine.ask("qmm_version", &["v2.6.0"]);
    engine.ask("x addip 10.1.2.3\ng_banIPs", &["10.1.2.3 "]);

    engine.add_plugin("Superseder", "game 9: return 2 1, text 'taken");
    engine.ask("x addip 10.4.5.6", &["Superseder: taken"]);
    engine.ask("qmm unload superseder", &["Unloaded Superseder"]);
    // The game finds too few words.
    engine.add_plugin("Overrider", "sys 8: return 1 1");
    engine.ask("x addip 10.4.5.6", &["Usage:"]);
    engine.ask("qmm unload overrider", &["Unloaded Overrider"]);
    engine.ask("x addip 10.7.8.9\ng_banIPs", &["10.1.2.3 10.7.8.9 "]);

    engine.ask("map_restart 0", &["P: detached", "Loaded P"]);
    engine.ask(&format!("map {map}"), &["P: detached", "Loaded P"]);
}

/// A plugin passes the engine a number that it refuses with an error, from inside a game call.
fn check_engines_error(engine: &mut Engine, bad_call: &str, message: &str, map: &str) {
    engine.add_plugin("Breaker", bad_call);
    engine.ask("sv break", &[message, "P: detached"]);
    engine.ask(&format!("map {map}"), &["Loaded P", "Loaded Breaker"]);
    engine.ask("sv qmm unload breaker", &["Unloaded Breaker"]);
}

fn ioq3ded(has_bytecode: bool) {
    let home = scratch_folder();
    let folder = home.path().join("baseoa");
    fs::create_dir(&folder).unwrap();
    for pak in openarena_paks() {
        symlink(&pak, folder.join(pak.file_name().unwrap())).unwrap();
    }
    if has_bytecode {
        write_pk3(&folder.join("zz.pk3"), &[("vm/qagame.qvm", &qagame_qvm())]);
    }
    let game = Path::new(OPENARENA).join("baseoa/qagamex86_64.so");
    let flags = format!("{QUAKE3_FLAGS} +set com_basegame baseoa +map oa_dm1");
    let library = "baseoa/qagamex86_64.so";
    let mut engine = Engine::start(home, IOQ3DED.as_ref(), library, &game, QUAKE3_RULES, &flags);
    check_quake3_engine(&mut engine, "Q3A", has_bytecode, "oa_dm2");
    // Here it is the game's own syscall that the engine jumps out of.
    check_engines_error(
        &mut engine,
        "game 9: game 3 0\nsys 20: set 0 9999",
        "bad index 9999",
        "oa_dm1",
    );
    engine.ask("qmm pause p", &["Paused P"]);
    engine.ask("addbot Sarge 3", &["ClientBegin: 0"]);
    engine.quit();
}

#[test]
fn ioq3ded_with_a_qvm() {
    ioq3ded(true);
}

#[test]
fn ioq3ded_with_a_native_game() {
    ioq3ded(false);
}

#[test]
fn iowolfded() {
    let home = scratch_folder();
    // Wolfenstein's maps are Quake III's with another version.
    let mut map = OpenArena::open().read("maps/oa_dm1.bsp").unwrap();
    map[4] = 47;
    write(&home.path().join("free/maps/a.bsp"), map);
    write(&home.path().join("free/default.cfg"), "\n");
    let (program, game) =
        (unpacked("rtcw/iowolfded.x86_64"), unpacked("rtcw/main/qagame.mp.x86_64.so"));
    let flags = format!("{QUAKE3_FLAGS} +set com_basegame free +map a");
    let mut engine =
        Engine::start(home, &program, "free/qagame.mp.x86_64.so", &game, QUAKE3_RULES, &flags);
    check_quake3_engine(&mut engine, "RTCWMP", false, "a");
    check_engines_error(&mut engine, "game 9: engine 21 9999 buffer 8", "bad index 9999", "a");
    engine.quit();
}

/// The least map that Quake II loads: a floor at height 0.
fn quake2_map() -> Vec<u8> {
    let words = |values: &[i32]| values.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>();
    let [one, low, high] = [1f32, -512.0, 512.0].map(|it| it.to_bits().cast_signed());
    let mut lumps = vec![Vec::new(); 19];
    lumps[0] =
        b"{ \"classname\" \"worldspawn\" }\n{ \"classname\" \"info_player_deathmatch\" }\n\0"
            .into();
    lumps[1] = words(&[0, 0, one, 0, 2]);
    lumps[4] = words(&[0, -2, -1, 0, 0, 0, 0]);
    lumps[8] = words(&[1, 0xffff, 0, 0, 0, 0, 0, 0, 1 << 16, 0, 0, 0, 0, 0]);
    lumps[13] = words(&[low, low, low, high, high, high, 0, 0, 0, 0, 0, 0]);
    [lumps[5], lumps[10], lumps[17]] = [76, 2, 16].map(|len| vec![0; len]);
    let mut header = [&b"IBSP"[..], &words(&[38])].concat();
    let mut offset = 8 + 8 * lumps.len();
    for lump in &mut lumps {
        header.extend(words(&[offset as i32, lump.len() as i32]));
        lump.resize(lump.len().next_multiple_of(4), 0);
        offset += lump.len();
    }
    [header, lumps.concat()].concat()
}

#[test]
fn q2ded() {
    let home = scratch_folder();
    write(&home.path().join("baseq2/maps/box.bsp"), quake2_map());
    // The engine looks for the game beside itself first, so it runs from a copy.
    let program = home.path().join("q2ded");
    fs::hard_link(unpacked("yamagi-quake2/q2ded"), &program)
        .or_else(|_| fs::copy(unpacked("yamagi-quake2/q2ded"), &program).map(drop))
        .unwrap();
    // `sys 40` moves each `G_ARGV` on by a word. The item makes the game trace for its floor, and a
    // trace returns a struct.
    let rules = "attach: print_by -96
        detach: text 'detached
        game 3: text arg0, set 1 '{~\"classname\"~\"worldspawn\"~}~{~\"classname\"~\"item_quad\"~}
        sys_post 12: text 'traced
        sys 40: set 0 arg0+1";
    let (game, flags) = (
        unpacked("yamagi-quake2/baseq2/game.so"),
        "-datadir HOME +set public 0 +set deathmatch 1 +map box",
    );
    let mut engine = Engine::start(home, &program, "baseq2/game.so", &game, rules, flags);
    engine.expect(&["(QUAKE2)", "Loaded P", "P: box", "P: traced"]);
    engine.ask("qmm_version", &["v2.6.0"]);
    engine.ask("sv x addip 10.1.2.3\nsv x listip", &["10.  1.  2.  3"]);

    engine.add_plugin("Superseder", "attach: print_by -96\ngame 15: return 2 0, text 'taken");
    engine.ask("sv x removeip 10.1.2.3", &["Superseder: taken"]);
    engine.ask("sv qmm unload superseder", &["Unloaded Superseder"]);
    engine.add_plugin("Overrider", "sys 40: return 1 'listip");
    engine.ask("sv x y", &["10.  1.  2.  3"]);
    engine.ask("sv qmm unload overrider", &["Unloaded Overrider"]);

    check_engines_error(&mut engine, "game 15: engine 6 9999 'x", "bad index 9999", "box");
    engine.quit();
}
