//! Bans by address.

use super::*;

const FILE: &str = "serverbans.dat";
const BANNED: Option<&str> = Some("You are banned from this server.");

#[test]
fn bans_and_exceptions_decide_who_joins_and_are_saved() {
    let mut arena = serve(setup());
    assert_eq!(refusal(&mut arena, "203.0.113.7:1"), None);
    assert_eq!(arena.console("banaddr 0 24"), "Added ban: 203.0.113.7/24\n");
    arena.console("exceptaddr 203.0.113.9");
    arena.console("banaddr 2001:db8::/32");
    assert_eq!(read(&arena, FILE), "0 203.0.113.7 24\n1 203.0.113.9 32\n0 2001:db8:: 32\n");
    for (from, expected) in
        [("203.0.113.8:1", BANNED), ("203.0.113.9:1", None), ("[2001:db8::5]:1", BANNED)]
    {
        assert_eq!(refusal(&mut arena, from).as_deref(), expected, "{from}");
    }
    assert_eq!(arena.console("bandel 1"), "Deleting ban 203.0.113.7/24\n");
    assert_eq!(refusal(&mut arena, "203.0.113.8:2"), None);
}

#[test]
fn the_file_is_read_however_it_was_saved() {
    for text in as_saved("0 10.0.0.0 8\n\n 1\t10.1.2.3  32 \n") {
        let mut arena = setup().file(FILE, text).start();
        assert_eq!(arena.console("listbans"), "Ban #1: 10.0.0.0/8\nExcept #1: 10.1.2.3/32\n");
    }
}

#[test]
fn notes_mistakes_and_edits_by_hand_survive_a_change() {
    let text = "// cheaters\n0 10.0.0.1 32 // aimbot\n10.0.0.2\n";
    let mut arena = setup().file(FILE, text).start();
    assert_problems(&arena.log.problems(), &["serverbans.dat:3: not a ban"]);
    let edited = format!("{text}0 10.0.0.3 32\n");
    fs::write(arena.setup.game_folder().join(FILE), &edited).unwrap();
    arena.console("banaddr 10.0.0.4");
    assert_eq!(read(&arena, FILE), edited + "0 10.0.0.4 32\n");
}

#[test]
fn a_file_that_cannot_be_read_is_not_written_over() {
    let mut arena = setup().file(FILE, "0\0 \x001").start();
    assert_holds(&arena.console("banaddr 10.0.0.4"), "serverbans.dat is not a text file");
    assert_eq!(read(&arena, FILE), "0\0 \x001");
}

#[test]
fn a_config_can_name_another_file() {
    let setup =
        setup().file("mine.dat", "0 203.0.113.1 32\n").file("a.cfg", "set sv_banFile mine.dat");
    let mut arena = serve(setup.command("exec a.cfg"));
    assert_eq!(refusal(&mut arena, "203.0.113.1:1").as_deref(), BANNED);
}
