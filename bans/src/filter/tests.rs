use super::*;

const RULES: &str = r#"
        ip "10.0.0.1" { // a comment
            fname * "[x]*" drop "No clans."
            date "2030-01-01"
            { drop }
        }
        snaps < $sv_fps drop "Raise your snaps."
    "#;

fn clean(text: &str) -> Filters {
    let (filters, mistakes) = Filters::parse(text.as_bytes());
    assert_eq!(mistakes, [], "{text}");
    filters
}

fn refusal(filters: &Filters, userinfo: &str, date: &str) -> Option<String> {
    let userinfo = &Info::parse(userinfo);
    let address = userinfo.get("ip").to_string().parse().unwrap_or([192, 0, 2, 1].into());
    filters.refusal(&Facts { userinfo, address, date, cvar: &|_| "20".into() }).map(BStr::to_string)
}

fn refuses(filters: &Filters, userinfo: &str) -> bool {
    refusal(filters, userinfo, "2029-01-01 00:00").is_some()
}

#[test]
fn the_first_drop_reached_wins() {
    let filters = clean(RULES);
    let reason = |userinfo, date| refusal(&filters, userinfo, date);
    assert_eq!(reason(r"\ip\10.0.0.1\name\^1[X]a", "2029-01-01 00:00").unwrap(), "No clans.");
    assert_eq!(reason(r"\ip\10.0.0.1\snaps\20", "2029-01-01 00:00").unwrap(), "Banned.");
    assert_eq!(reason(r"\ip\10.0.0.1\snaps\20", "2030-01-01 00:00"), None);
    assert_eq!(reason(r"\ip\10.0.0.2\snaps\9", "2029-01-01 00:00").unwrap(), "Raise your snaps.");
}

#[test]
fn expired_rules_go_with_their_conditions_and_the_rest_of_the_text_stays() {
    let mut filters = clean(RULES);
    filters.apply(&Edit::Add(vec![r#"name "a" date "2020-1-1" drop"#.into()]));
    assert_eq!(filters.ended("2029-01-01 00:00"), [r#"name "a" date "2020-1-1" drop"#]);
    filters.apply(&Edit::Prune("2029-01-01 00:00".into()));
    assert_eq!(
        (filters.text.to_string(), filters.ended("2029-01-01 00:00")),
        (RULES.into(), vec![])
    );

    let moved = clean(&filters.ended("2030-01-01 00:00")[0].to_string());
    assert!(refuses(&moved, r"\ip\10.0.0.1") && !refuses(&moved, r"\ip\10.0.0.2"));
    filters.apply(&Edit::Prune("2030-01-01 00:00".into()));
    let lines: Vec<_> = RULES.split('\n').collect();
    assert_eq!(filters.text, [&lines[..3], &lines[5..]].concat().join("\n"));
}

#[test]
fn mistakes_name_their_line() {
    let deep = "a 1 ".repeat(500);
    for (text, line) in [
        ("a 1 drop\nb 2", 2),
        ("a 1 {\n drop\n", 1),
        ("\n\nip 10.0.0.1 drop", 3),
        (&deep, 1),
        ("a 1 drop\n/* open\nb 1 drop", 2),
        ("a 1 drop \"open\nb \"x\" drop", 1),
        ("\ndate \"01/02/2030\" drop", 2),
        ("a 1 drop 'single'", 1),
        ("\nip \"10.0.0.*\" drop", 2),
        ("\nip \"10.0.0.0/40\" drop", 2),
        ("\nfname \"^1red\" drop", 2),
        ("\nname \"a;b\" drop", 2),
        ("\nname \"a\" { }", 2),
    ] {
        let lines: Vec<_> = Filters::parse(text.as_bytes()).1.iter().map(|it| it.0).collect();
        assert_eq!(lines, [line], "{text}");
    }
}

#[test]
fn a_mistake_lifts_no_other_rule_and_widens_none() {
    for broken in [
        "name \"x\" dorp \"y\"",
        "name x drop",
        "name \"x drop",
        "name \"x\"\ndrop",
        "name \"x\"\n  team \"red\" drop\n  drop\n}",
        "name x {\nteam \"red\" drop\ndrop\n}",
        "name x\n{\nteam \"red\" { drop }\n}",
        "name \"x\" {\n  team \"red\" drop\n  drop",
        "name \"x\" { team \"red\" drop }\ndrop\n}",
        "team \"red\" {\n  name \"x\"\n  drop\n}",
        "team \"red\" {\n  name x drop \"a } in a reason\"\n}",
        "team \"red\" { name x drop }",
        "/* never closed",
        "}",
    ] {
        let text = format!("name \"first\" drop\n{broken}\nname \"last\" drop\n");
        let (filters, mistakes) = Filters::parse(text.as_bytes());
        assert!(!mistakes.is_empty(), "{broken}");
        assert!(refuses(&filters, r"\name\first") && refuses(&filters, r"\name\last"), "{broken}");
        assert!(!refuses(&filters, r"\name\honest\team\red"), "{broken}");
    }
}

#[test]
fn a_rule_reads_alike_however_it_was_typed() {
    for text in [
        "name \"x\" drop # why",
        "# note\nNAME == \"X\" DROP",
        "name\u{a0}\u{201c}x\u{201d}\u{a0}drop \u{201e}Go.\u{201c}",
        "\u{feff}name \"x\" drop;",
    ] {
        assert!(refuses(&clean(text), r"\name\x") && !refuses(&clean(text), r"\name\y"), "{text}");
    }
}

#[test]
fn an_address_matches_in_any_spelling() {
    for value in ["203.0.113.0/24", "::ffff:203.0.113.7", "203.0.113.7:27960", " 203.0.113.7 "] {
        for operator in ["", "==", "*"] {
            let filters = clean(&format!("ip {operator} \"{value}\" drop"));
            assert!(
                refuses(&filters, r"\ip\203.0.113.7") && !refuses(&filters, r"\ip\203.0.114.7")
            );
        }
    }
    assert!(refuses(&clean("ip \"2001:DB8:0:0::/32\" drop"), r"\ip\2001:db8::1"));
    assert!(!refuses(&clean("ip != \"10.0.0.0/8\" drop"), r"\ip\10.1.1.1"));
    assert!(refuses(&clean("ip * \"10.0.*\" drop"), r"\ip\10.0.1.1"));
}
