//! Game code on this platform: bytecode on its JIT, plugins, and libraries that are for another.

use q3_base::ByteSlice;
use q3_base::LIBRARY_NAMES;
use q3_qmm_fixtures::library;

use crate::harness::*;
use crate::web::Player;

#[test]
fn clients_and_bots_play_compiled_bytecode_behind_a_plugin() {
    let home = Home::new().with_plugin(&library("greeter"));
    let bots = "+addbot Sarge 5 +addbot Major 5";
    let mut server = home.start(&format!("+set bot_enable 1 {FOR_PLAYERS} {bots}"));
    let address = server.address();
    server.expect("(compiled on load)");
    server.expect("Item: ");

    let mut player = Player::join(address, "Ann");
    player.play_until(|client| {
        client.view().commands().iter().any(|command| command.contains_str("Welcome, Ann"))
    });
    let start = player.client.snapshot().unwrap().player.origin;
    player.play_until(|client| (client.snapshot().unwrap().player.origin - start).length() > 64.0);
    server.type_line("quit");
    let output = server.exits_with(0);
    assert!(!output.contains("WARNING") && !output.contains("ERROR"), "{output}");
}

#[test]
fn a_library_built_for_another_platform_is_refused_with_advice() {
    let home = Home::new();
    // The header of a 32-bit Arm library for Linux.
    let header = [&b"\x7fELF\x01\x01\x01"[..], &[0; 9], &[3, 0, 40, 0], &[0; 32]].concat();
    let path = home.add_native_game(LIBRARY_NAMES[0], &header);
    let mut server = home.start(NATIVE_GAME);
    let output = server.exits_with(1);
    assert_holds(output, &format!("{}: this is a library for 32-bit arm Linux", path.display()));
    assert_holds(output, "or use its QVM (vm_game 2)");
}

#[test]
fn a_library_named_for_another_platform_is_passed_over_with_advice() {
    let home = Home::new();
    let path = home.add_native_game("qagameppc.so", b"");
    let mut server = home.start(NATIVE_GAME);
    let warning = server.expect(&format!("WARNING: passing over {}", path.display()));
    assert_holds(&warning, LIBRARY_NAMES[0]);
    assert_holds(&warning, "install the mod's build for this platform");
    server.expect("(compiled on load)");

    home.add_native_game(LIBRARY_NAMES[0], &library("puppet"));
    let mut server = home.start(NATIVE_GAME);
    server.expect("(native)");
    assert!(!server.output.contains("passing over"), "{}", server.output);
}
