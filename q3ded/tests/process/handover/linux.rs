//! The real `q3ded32` on Linux: a real game, and signals.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;

use nix::sys::signal::Signal::{SIGSEGV, SIGTERM};
use q3_testkit::{BASEOA, openarena_paks};

use super::{Installed, from_test32, with_32_bit_plugin};
use crate::harness::*;
use crate::signals::send;
use crate::web::Player;

#[test]
#[ignore = "needs the 32-bit build; scripts/test32 runs it"]
fn a_match_is_played_on_debians_i386_openarena() {
    // An installation as it is on a 32-bit machine, with no QVM and no 64-bit library.
    let (home, installed) = (Home::new(), Installed::with_real_one());
    fs::remove_file(home.file("zzz.pk3")).unwrap();
    let base = home.path().join("installed");
    fs::create_dir_all(base.join(BASEOA)).unwrap();
    for file in openarena_paks().into_iter().chain([from_test32("Q3DED_I386_GAME")]) {
        symlink(&file, base.join(BASEOA).join(file.file_name().unwrap())).unwrap();
    }
    let start = |commands: &str| {
        Running::start(installed.command(&home, commands).args(["+set", "fs_basepath"]).arg(&base))
    };
    assert_holds(start(&format!("{MAP} --check")).exits_with(0), "Handing over to ");

    let mut server =
        start(&format!("+set bot_enable 1 {FOR_PLAYERS} +addbot Sarge 5 +addbot Major 5"));
    server.expect("Handing over to ");
    let address = server.address();
    server.expect("qagamex86.so (native)");
    server.expect("Item: ");
    let mut player = Player::join(address, "Ann");
    let origin = player.client.snapshot().unwrap().player.origin;
    player.play_until(|client| (client.snapshot().unwrap().player.origin - origin).length() > 64.0);
    server.type_line("map_restart 0");
    server.expect("InitGame");
    player.play(10);
    send(server.child.id(), SIGTERM);
    let output = server.exits_with(0);
    assert!(!output.contains("WARNING") && !output.contains("ERROR"), "{output}");
    assert_holds(output, "ShutdownGame");
}

#[test]
#[ignore = "needs the 32-bit build; scripts/test32 runs it"]
fn a_crash_is_reported_and_reaches_the_supervisor() {
    let (home, installed) = with_32_bit_plugin();
    let (mut server, address) = installed.hand_over(&home, MAP);
    assert_serves(address);
    send(server.child.id(), SIGSEGV);
    assert_eq!(server.finish().signal(), Some(SIGSEGV as i32));
    assert_holds(&server.output, "crashed with SIGSEGV in ");
}
