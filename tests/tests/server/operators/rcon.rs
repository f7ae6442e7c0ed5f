//! The remote console.

use super::*;
use q3_tests::{millis, seconds};

const FPS: &str = "print\n\"sv_fps\" is:\"20^7\", the default\n";

fn operator() -> SocketAddr {
    address("203.0.113.5:4000")
}

#[test]
fn a_quoted_password_works_and_stays_secret() {
    let mut arena = serve(setup().set("rconPassword", "two words"));
    let player = arena.join(arena.config("Sarge"));
    assert_eq!(arena.query(operator(), "rcon \"two words\" sv_fps\n"), [FPS]);
    assert_eq!(arena.query(operator(), "rcon two words sv_fps"), ["print\nBad rconpassword.\n"]);
    arena.run_for(seconds(1));
    assert!(!heard(&arena, player, "words") && !arena.log.contains("words"));
}

#[test]
fn right_passwords_are_all_answered_and_wrong_ones_are_limited() {
    let mut arena = setup().set("rconPassword", "right").start();
    let mut answers = |text: &str| -> usize {
        let mut ask = || {
            arena.run_for(millis(25));
            arena.query(operator(), text).len()
        };
        (0..20).map(|_| ask()).sum()
    };
    assert_eq!(answers("rcon right sv_fps"), 20);
    assert_eq!(answers("rcon wrong sv_fps"), 5);
}

#[test]
fn it_answers_without_a_map_and_without_output() {
    let mut arena = setup().start();
    assert_eq!(
        arena.query(operator(), "rcon \"\" status"),
        ["print\nNo rconpassword set on the server.\n"]
    );
    arena.type_line("rconPassword x");
    assert_eq!(arena.query(operator(), "rcon x status"), ["print\nServer is not running.\n"]);
    assert_eq!(arena.query(operator(), "rcon x set a 1"), ["print\n"]);
    assert_holds(&arena.query(operator(), "rcon x map oa_dm1").concat(), "Server: oa_dm1");
}

#[test]
fn a_long_answer_comes_whole_in_packets_that_old_clients_can_hold() {
    let mut arena = serve(setup().set("rconPassword", "x"));
    let packets = arena.query(operator(), "rcon x cvarlist");
    let texts: Vec<_> = packets.iter().map(|it| it.strip_prefix("print\n").unwrap()).collect();
    assert!(texts.len() > 3 && texts.iter().all(|text| text.len() <= 1007));
    assert_eq!(texts.concat(), arena.console("cvarlist"));
}

#[test]
fn the_second_password_cannot_be_read_or_changed_with_the_first() {
    let mut arena = serve(setup().set("rconPassword", "first").set("rconPassword2", "hunter2"));
    let attempts = [
        "rconPassword2",
        "cvarlist",
        "cvar_modified",
        "vstr rconPassword2",
        "seta rconPassword2 mine",
        "sets rconPassword2 mine",
        "serverinfo",
        "writeconfig dump",
        "cvar_restart",
        "set rconPassword first",
    ];
    for command in attempts {
        assert!(!arena.console(command).contains("hunter2"), "{command}");
    }
    assert!(!read(&arena, "dump.cfg").contains("hunter2") && !arena.log.contains("hunter2"));
    assert_eq!(arena.query(operator(), "rcon hunter2 sv_fps"), [FPS]);

    arena.console("filtercmd name \"$rconPassword2\" drop");
    let guess = arena.config("hunter2");
    assert!(knock(&mut arena, guess, "203.0.113.9:1").is_ok());
}
