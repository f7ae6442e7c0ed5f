//! What a release has stored opens whole. `tests/stored/1` has files of format 1, as one wrote them.

use q3_client::Playback;
use q3_net::ServerItem;

use super::*;

const DEMO: &str = "20261229-154239_oa_dm1_00_Sarge.dm_71";

fn stored(name: &str) -> Vec<u8> {
    fs::read(format!("{}/stored/1/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn with(names: &[&str]) -> Arena {
    let setup = names
        .iter()
        .fold(puppet(), |setup, name| setup.file(name, stored(name.trim_start_matches("../"))));
    let arena = setup.command("map 1").start();
    assert!(
        arena
            .log
            .problems()
            .iter()
            .all(|it| it.contains("sv_hostname") || it.contains("players will not see"))
    );
    arena
}

#[test]
fn settings() {
    let mut arena = with(&["q3config_server.cfg", "../q3ded_host.cfg"]);
    let lines = [stored("q3config_server.cfg"), stored("q3ded_host.cfg")].concat();
    let settings: Vec<_> =
        lines.lines().map(q3_base::Words::parse).filter(|it| it.is("seta")).collect();
    assert!(settings.len() > 80);
    for words in settings {
        assert_eq!(words.get(2), &arena.cvar(&words.get(1).to_string()), "{}", words.line());
    }
    arena.type_line("vstr night");
    assert_eq!(arena.cvar("sv_limitExempt"), "10.0.0.0/8");
}

#[test]
fn bans() {
    let mut arena = with(&["serverbans.dat"]);
    let list = "Ban #1: 203.0.113.7/32\nBan #2: 198.51.100.77/24\nBan #3: 2001:db8::/32\nExcept #1: 198.51.100.9/32\n";
    assert_eq!(arena.console("listbans"), list);
    arena.console("banaddr 10.0.0.1");
    assert!(read(&arena, "serverbans.dat").as_bytes().starts_with(&stored("serverbans.dat")));
}

#[test]
fn filters() {
    let mut arena = with(&["filter.txt"]);
    for (name, snaps, from, verdict) in [
        ("Sarge", 19, "203.0.113.1:1", Some("Banned.")),
        ("^1UnnamedPlayer", 20, "203.0.113.2:1", Some("Choose a name.")),
        ("$x", 20, "203.0.113.3:1", Some("Banned.")),
        ("Sarge", 20, "192.0.2.1:1", Some("Cool off.")),
        ("Sarge", 20, "203.0.113.4:1", None),
    ] {
        let config = Config::new(name, 1).with("snaps", snaps);
        assert_eq!(knock(&mut arena, config, from).err().as_deref(), verdict, "{name}");
    }
}

#[test]
fn a_demo() {
    let file = stored(DEMO);
    let (mut playback, mut snapshots) = (Playback::new(&file), 0);
    while let Some(items) = playback.step().unwrap() {
        snapshots += items.iter().filter(|item| matches!(item, ServerItem::Snapshot(_))).count();
    }
    assert!(
        (15..=25).contains(&snapshots) && q3_demos::is_demo_name(DEMO.as_bytes()),
        "{snapshots}"
    );
}
