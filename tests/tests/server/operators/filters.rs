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
        assert_eq!(arena.console("filtercmd name \"x\" drop"), "Added filter: name \"x\" drop\n");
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
fn a_mistake_is_named_once_and_kept_and_the_other_rules_apply() {
    let text = "ip \"203.0.113.0/24\" drop\nname \"x\" dorp \"y\"\n";
    let mut arena = serve(setup().file(FILE, text));
    assert_eq!(refusal(&mut arena, "203.0.113.1:1").unwrap(), "Banned.");
    arena.console("filtercmd name \"b\" drop");
    assert_problems(&arena.log.problems(), &["filter.txt:2: expected "]);
    assert_holds(&arena.console("filtercmd drop"), "would refuse everyone");
    assert_holds(&arena.console("filtercmd ip \"10.0.0.*\" drop"), "can match nobody");
    assert_holds(&arena.console("rehashbans"), "filter.txt:3: ");
    assert_eq!(read(&arena, FILE), format!("name \"b\" drop\n{text}"));
}

#[test]
fn a_filter_on_a_name_hits_that_name_alone() {
    for name in ["$*", "*", "$sv_hostname", "$$", "?", "a\u{201d} drop", "{x} // y"] {
        let mut arena = puppet().command("map 1").start();
        arena.join(Config::new(name, 1));
        assert_holds(&arena.console("filter 0 name"), "Added filter: name ");
        arena.console("rehashbans");
        for (other, port) in [(name, 1), ("noname", 2), ("a*", 3), ("$a", 4)] {
            let verdict =
                knock(&mut arena, Config::new(other, port), &format!("203.0.113.1:{port}"));
            assert_eq!(verdict.is_err(), other == name, "{other} after a filter on {name}");
        }
        assert_problems(&arena.log.problems(), &[]);
    }
}

#[test]
fn the_answer_gives_the_date_at_which_a_filter_ends() {
    let mut arena = puppet().command("map 1").start();
    arena.join(Config::new("Sarge", 1));
    assert_holds(&arena.console("filter 0 date 2001-01-01"), "would have ended already");
    let answer = arena.console("filter 0 ip date +30m");
    assert_holds(&answer, "ip \"198.18.0.1\" date \"2032-07-01 00:00\" drop");
    assert_holds(&answer, "That is 30 months. For 30 minutes, write +30.");
}

#[test]
fn a_clock_that_is_years_fast_loses_no_rule() {
    let rule = "ip \"203.0.113.1\" { date \"2031-01-01\" drop \"Next year.\" }\n";
    let mut fast = puppet().file(FILE, rule).start();
    fast.jump(seconds(20 * 365 * 86_400));
    fast.console("map 1");
    assert_eq!(read(&fast, FILE), "");
    assert!(fast.log.contains("moved to filter.txt.expired: 1"));

    let setup = puppet().file("filter.txt.expired", read(&fast, "filter.txt.expired"));
    let mut corrected = setup.command("map 1").start();
    assert_eq!(refusal(&mut corrected, "203.0.113.1:1").unwrap(), "Next year.");
}
