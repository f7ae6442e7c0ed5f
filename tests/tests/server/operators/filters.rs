//! Quake3e's userinfo filters.

use q3_client::Ending;
use q3_tests::seconds;

use super::*;

const FILE: &str = "filter.txt";
const RULES: &str = "// House rules\nfname * \"Unnamed*\" {\n\tdrop \"Choose a name.\"\n}\n\
    snaps < $sv_fps drop \"Raise your snaps.\"\n";

#[test]
fn filters_apply_on_joining_and_on_each_change() {
    let mut arena = serve(setup().file(FILE, RULES));
    let cases =
        [("name", "^1unnamed^7Player", "Choose a name."), ("snaps", "19", "Raise your snaps.")];
    for (key, value, reason) in cases {
        let config = arena.config("Sarge").with(key, value);
        assert_eq!(knock(&mut arena, config, "203.0.113.1:1").unwrap_err(), reason);
    }
    let player = arena.join(arena.config("Sarge"));
    arena[player].set_userinfo("name", "UnnamedPlayer").unwrap();
    arena.run_for(seconds(1));
    assert_eq!(arena[player].ending(), Some(&Ending::Dropped("Choose a name.".into())));
}

#[test]
fn the_file_is_read_however_it_was_saved() {
    for text in as_saved(RULES) {
        let mut arena = setup().file(FILE, text).start();
        assert_eq!(arena.console("filtercmd name \"x\" drop"), "");
        assert_eq!(read(&arena, FILE).trim_end(), format!("name \"x\" drop\n{RULES}").trim_end());
    }
}

#[test]
fn a_timed_filter_drops_refuses_and_then_leaves_the_file() {
    let mut arena = serve(setup().file(FILE, RULES));
    assert_eq!(refusal(&mut arena, "203.0.113.1:1"), None);
    assert_holds(&arena.console("filter 0 guid"), "That player has no guid");
    assert_holds(&arena.console("filter 0 date tomorrow"), "expected a date");
    arena.console("filter Visitor ip name date +2h reason \"Cool off.\"");
    let rule = r#"ip "203.0.113.1" name "Visitor" date "2030-01-01 02:00" drop "Cool off.""#;
    assert_eq!(read(&arena, FILE), format!("{rule}\n{RULES}"));
    arena.run_for(seconds(5));
    assert_eq!(arena.players[0].client.ending(), Some(&Ending::Dropped("Cool off.".into())));
    assert_eq!(refusal(&mut arena, "203.0.113.1:2").unwrap(), "Cool off.");

    arena.jump(seconds(2 * 3600));
    assert_eq!(refusal(&mut arena, "203.0.113.1:3"), None);
    arena.console("map oa_dm1");
    assert_eq!(read(&arena, FILE), RULES);
}

#[test]
fn a_mistake_is_named_once_and_the_file_is_left_alone() {
    let text = "name \"a\" drop\nip 10.0.0.1 drop\n";
    let mut arena = serve(setup().file(FILE, text));
    assert_problems(&arena.log.problems(), &["filter.txt:2: expected a value"]);
    assert_holds(&arena.console("filtercmd name \"b\" drop"), "could not be saved");
    assert_holds(&arena.console("filtercmd drop"), "would refuse everyone");
    assert_holds(&arena.console("rehashbans"), "filter.txt:2: ");
    assert_eq!(read(&arena, FILE), text);
}
