//! Few descriptors, little memory and time, a full disk, and a kill in the middle of a write.

use std::fs;
use std::time::Instant;

use q3_testkit::write_pk3;

use crate::harness::{Home, MAP, PATIENCE, Running, assert_serves, eventually};

/// The system ends the process beyond 256 MiB of heap or 30 seconds of work in all.
const CAPPED: [&str; 4] = ["prlimit", "--data=268435456", "--cpu=30", "--nofile=1024"];

#[test]
fn twenty_thousand_pk3s_and_a_megabyte_of_config_fit_the_caps() {
    let home = Home::new();
    write_pk3(&home.file("0.pk3"), &[("a.cfg", b"echo packed")]);
    for number in 1..20_000 {
        fs::hard_link(home.file("0.pk3"), home.file(&format!("{number}.pk3"))).unwrap();
    }
    fs::write(home.file("large.cfg"), "set sv_hostname x\n".repeat(60_000) + "exec a").unwrap();
    let mut server = Running::start(&mut home.command(&CAPPED, &format!("+exec large {MAP}")));
    assert_serves(server.address());
    server.type_line("quit");
    assert!(server.exits_with(0).contains("packed"));
}

#[test]
fn whatever_is_over_a_limit_is_refused_within_the_caps() {
    let home = Home::new();
    let sparse = |name: &str, start: &[u8], size: u64| {
        fs::create_dir_all(home.file(name).parent().unwrap()).unwrap();
        fs::write(home.file(name), start).unwrap();
        fs::File::options().write(true).open(home.file(name)).unwrap().set_len(size).unwrap();
    };
    let lump = [*b"IBSP", [46, 0, 0, 0], [144, 0, 0, 0], (900_u32 << 20).to_le_bytes()].concat();
    sparse("maps/huge.bsp", b"IBSP", 2 << 30);
    sparse("maps/lump.bsp", &lump, 1000 << 20);
    sparse("huge.cfg", b"", 1 << 30);
    sparse("large.cfg", b"", 17 << 20);
    fs::write(home.file("loop.cfg"), "exec loop; exec loop").unwrap();

    let mut server = Running::start(&mut home.command(&CAPPED, MAP));
    let address = server.address();
    for (line, refusal) in [
        ("map huge", "the limit for a map is"),
        ("map lump", "the limit is 16777216"),
        ("exec huge", "the limit is 268435456"),
        ("exec large", "16 MiB at most"),
        ("execq loop", "stopped a script"),
        ("set v \"vstr v; vstr v\"; vstr v", "stopped a script"),
    ] {
        server.type_line(line);
        server.expect(refusal);
    }
    let mut game = q3_testkit::qagame_qvm();
    game[28..32].copy_from_slice(&i32::MAX.to_le_bytes());
    for (size, refusal) in [(game.len() as u64, "bytes of memory"), (33 << 20, "over the limit")] {
        sparse("zzzz.pk3dir/vm/qagame.qvm", &game, size);
        server.type_line("map oa_dm2");
        server.expect(refusal);
    }
    assert_serves(address);
}

/// Puts a ban file and saved settings of some kilobytes each into the home folder.
fn old_files(home: &Home) -> [(&'static str, &'static str, String); 2] {
    let lines = |line: fn(u8) -> String| (1..=250).map(line).collect::<String>();
    let files = [
        ("serverbans.dat", "banaddr 192.0.2.1", lines(|n| format!("0 198.51.100.{n} 32\n"))),
        ("q3config_server.cfg", "seta new 1", lines(|n| format!("seta kept{n} 1\n"))),
    ];
    files.iter().for_each(|(name, _, text)| fs::write(home.file(name), text).unwrap());
    files
}

/// What another process reads at any moment is what a kill at that moment would leave.
#[test]
fn a_file_is_whole_at_every_moment_and_after_a_kill() {
    let home = Home::new();
    let [(name, ..), _] = old_files(&home);
    let script =
        "set again \"banaddr 192.0.2.1; wait; bandel 192.0.2.1; wait; vstr again\"; vstr again";
    fs::write(home.file("churn.cfg"), script).unwrap();
    let mut server = home.start("+set sv_fps 1000 +exec churn");
    server.expect("Added ban");
    let count = || fs::read_to_string(home.file(name)).unwrap().matches(" 32\n").count();
    let (mut latest, mut changes, start) = (250, 0, Instant::now());
    while changes < 40 {
        let now = count();
        assert!([250, 251].contains(&now) && start.elapsed() < PATIENCE, "{now} bans");
        changes += usize::from(std::mem::replace(&mut latest, now) != now);
    }
    server.child.kill().unwrap();
    server.finish();
    assert!([250, 251].contains(&count()));
}

#[test]
fn a_full_disk_leaves_the_old_files_and_the_match_goes_on() {
    let home = Home::new();
    let files = old_files(&home);
    let folder = home.file("").display().to_string();
    // The shell stays in the folder that the mount hides, and so can copy from it.
    let fill = format!(
        "cd '{folder}' && mount -t tmpfs -o size=2m none '{folder}' && cp * '{folder}' \
         && ! cat /dev/zero > '{folder}/filler' && exec \"$@\""
    );
    let wrapper = ["unshare", "-rm", "sh", "-c", &fill, "sh"];
    let mut server = Running::start(&mut home.command(&wrapper, MAP));
    let address = server.address();
    for (name, command, text) in files {
        server.type_line(command);
        server.expect(&format!("{name}: No space left on device"));
        let seen = format!("/proc/{}/root{folder}/{name}", server.child.id());
        assert_eq!(fs::read_to_string(seen).unwrap(), text);
    }
    assert_serves(address);

    server.type_line("filtercmd name \"x\" drop");
    server.expect("could not be saved");
    let seen = |name: &str| format!("/proc/{}/root{folder}/{name}", server.child.id());
    fs::remove_file(seen("filler")).unwrap();
    for (name, text) in [
        ("serverbans.dat", "192.0.2.1"),
        ("filter.txt", "drop"),
        ("q3config_server.cfg", "seta new"),
    ] {
        eventually(|| fs::read_to_string(seen(name)).ok().filter(|it| it.contains(text)));
    }
}

#[test]
fn a_mod_that_writes_without_end_leaves_room_for_bans() {
    let home = Home::new();
    let game = q3_vm::testing::assemble(
        "words name 6778732; words handle 0; space block 1048576
         vmMain: enter 32; const name; arg 8; const handle; arg 12; const 2; arg 16; syscall 10; pop
         const block; arg 8; const 1048576; arg 12; const handle; load4; arg 16; syscall 12; pop
         const handle; load4; arg 8; syscall 13; pop; const 0; leave",
    );
    write_pk3(&home.file("zzz.pk3"), &[("vm/qagame.qvm", &game.image)]);
    let folder = home.file("").display().to_string();
    let mount = format!(
        "cd '{folder}' && mount -t tmpfs -o size=16m none '{folder}' && cp * '{folder}' && exec \"$@\""
    );
    let wrapper = ["unshare", "-rm", "sh", "-c", &mount, "sh"];
    let mut server = Running::start(&mut home.command(&wrapper, MAP));
    server.expect("log: the disk is nearly full");
    server.type_line("wait 20; banaddr 192.0.2.1; echo done");
    server.expect("done");
    let bans = format!("/proc/{}/root{folder}/serverbans.dat", server.child.id());
    assert_eq!(fs::read_to_string(bans).unwrap(), "0 192.0.2.1 32\n");
}

#[test]
fn nothing_is_written_to_the_shared_temporary_folder() {
    let (home, shared) = (Home::new(), tempfile::tempdir().unwrap());
    let mut server = Running::start(home.command(&[], MAP).env("TMPDIR", shared.path()));
    assert_serves(server.address());
    assert_eq!(fs::read_dir(shared.path()).unwrap().count(), 0);
}
