//! Bans by address.

use q3_tests::seconds;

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

#[test]
fn a_command_that_could_mean_something_else_bans_nobody() {
    let mut arena = puppet().command("map 1").start();
    arena.join(Config::new("Sarge", 1));
    let unclear = ["0 1h", "0 1", "0 0", "0 33", "0 -8", "0 24 spam", "10.0.0.1 24", "10.0.0.1 1h"];
    let malformed = ["10.0.0.1/1h", "10.0.0.1/40", "10.0.0.1/", "10.0.0.1/0", "0.0.0.0", "10.0.*"];
    for arguments in unclear.into_iter().chain(malformed) {
        let answer = arena.console(&format!("banaddr {arguments}"));
        assert!(
            answer.starts_with("Error: ") || answer.starts_with("Usage: "),
            "{arguments}: {answer}"
        );
    }
    assert_eq!(arena.console("listbans"), "");
    arena.console("banaddr 10.0.0.0/8");
    assert_holds(&arena.console("bandel 1x"), "Invalid ban number");
    assert_holds(&arena.console("bandel 10.1.1.1"), "No ban lies within 10.1.1.1");
}

#[test]
fn an_ipv4_address_is_banned_in_ipv6s_form_too() {
    let mut arena =
        puppet().file(FILE, "0 ::ffff:203.0.113.7 128 # why\n").command("map 1").start();
    assert_eq!(arena.console("banaddr ::ffff:198.51.100.0/120"), "Added ban: 198.51.100.0/24\n");
    for (from, expected) in
        [("203.0.113.7:1", BANNED), ("198.51.100.9:1", BANNED), ("203.0.113.8:1", None)]
    {
        assert_eq!(refusal(&mut arena, from).as_deref(), expected, "{from}");
    }
}

#[test]
fn servers_that_share_a_file_lose_no_ban_and_honour_each_others() {
    let folder = tempfile::tempdir().unwrap();
    let (path, barrier) = (folder.path().join("shared.dat"), std::sync::Barrier::new(2));
    let serve = |own: u8| {
        let mut arena = puppet().set("sv_banFile", path.display()).command("map 1").start();
        barrier.wait();
        for host in 1..=200 {
            arena.console(&format!("banaddr 100.64.{own}.{host}"));
        }
        // Each first saves what the other's lock held up, and then finds the other's last ban.
        for _ in 0..2 {
            barrier.wait();
            arena.run_for(seconds(3));
        }
        assert_eq!(refusal(&mut arena, &format!("100.64.{}.200:1", 1 - own)).as_deref(), BANNED);
    };
    std::thread::scope(|scope| {
        [0, 1].map(|own| scope.spawn(move || serve(own))).map(|it| it.join().unwrap())
    });
    assert_eq!(fs::read_to_string(&path).unwrap().lines().count(), 400);
}

#[test]
fn what_cannot_be_saved_is_said_to_be_unsaved_holds_and_is_saved_later() {
    for finish in ["wait", "quit"] {
        let mut arena = puppet().command("map 1").start();
        let obstacles = [FILE, "filter.txt"].map(|name| arena.setup.game_folder().join(name));
        obstacles.iter().for_each(|path| fs::create_dir(path).unwrap());
        for line in ["banaddr 203.0.113.1", "filtercmd ip \"203.0.113.2\" drop"] {
            assert_holds(&arena.console(line), "in force but could not be saved");
        }
        arena.console("rehashbans");
        assert!(
            ["203.0.113.1:1", "203.0.113.2:1"].iter().all(|it| refusal(&mut arena, it).is_some())
        );

        obstacles.iter().for_each(|path| fs::remove_dir(path).unwrap());
        fs::write(&obstacles[0], "0 10.0.0.0 8\n").unwrap();
        arena.console(finish);
        arena.run_for(seconds(2));
        assert_eq!(read(&arena, FILE), "0 10.0.0.0 8\n0 203.0.113.1 32\n");
        assert_eq!(read(&arena, "filter.txt"), "ip \"203.0.113.2\" drop\n");
    }
}

#[test]
fn a_file_that_is_missing_or_refused_lifts_nothing() {
    let mut arena = puppet().file(FILE, "0 203.0.113.1 32\n").command("map 1").start();
    fs::remove_file(arena.setup.game_folder().join(FILE)).unwrap();
    arena.console("map 2");
    let absent = arena.setup.home().join("absent.dat").display().to_string();
    for (name, port) in [("../outside.dat", 1), (&*absent, 2)] {
        arena.console(&format!("set sv_banFile \"{name}\""));
        assert_holds(&arena.console("rehashbans"), "the rules in force are kept");
        assert_eq!(refusal(&mut arena, &format!("203.0.113.1:{port}")).as_deref(), BANNED);
    }
    arena.console("banaddr 10.0.0.1");
    assert_eq!(fs::read_to_string(&absent).unwrap(), "0 203.0.113.1 32\n0 10.0.0.1 32\n");
    fs::remove_file(&absent).unwrap();
    assert_holds(&arena.console("rehashbans"), "has been deleted, so its rules are lifted");
    assert_eq!(arena.console("listbans"), "");
}

#[test]
fn a_draft_that_a_kill_left_is_cleared_by_the_next_run() {
    let drafts = [".tmpAb3dEf", ".tmpAb3dEf.q3ded", "../.tmpAb3dEf.q3ded"];
    let arena = drafts.iter().fold(puppet(), |setup, name| setup.file(name, "half")).start();
    assert!(!drafts.iter().any(|name| arena.setup.game_folder().join(name).exists()));
}
