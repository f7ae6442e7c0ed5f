//! Configs and command lines as people really write them.

use super::*;
use q3_tests::seconds;

fn run_config(text: impl AsRef<[u8]>) -> Arena {
    serve(setup().file("server.cfg", text).command("exec server.cfg"))
}

#[test]
fn the_way_that_a_config_is_saved_or_spaced_changes_nothing() {
    let clean = "set sv_hostname \"Café night\"\nset sv_maxclients 12\nset fraglimit 7\n";
    let sloppy =
        "  SET\tSV_HOSTNAME   \"Café night\" \n\nSv_MaxClients 12;\nsetA fraglimit \"7\"//\n";
    for text in as_saved(clean).into_iter().chain([sloppy.into()]) {
        let arena = setup().file("Server.CFG", text).command("exec server").start();
        let slots = arena.server.cvars().pending(q3_server::settings::SV_MAXCLIENTS);
        assert_eq!([arena.cvar("sv_hostname"), arena.cvar("fraglimit")], ["Café night", "7"]);
        assert_eq!(slots.unwrap(), "12");
        assert_problems(&arena.log.problems(), &[]);
    }
}

#[test]
fn a_config_that_is_not_text_is_named() {
    let arena = run_config(b"s\0e\0t\0 \0a\0 \x001\0");
    assert_problems(
        &arena.log.problems(),
        &["server.cfg: it is not a text file; save it as UTF-8"],
    );
}

#[test]
fn an_unquoted_url_reaches_clients_whole() {
    let mut arena = run_config("sets sv_dlURL http://example.org/q3 // the web server\n");
    let player = arena.join(arena.config("Sarge"));
    let serverinfo = arena[player].view().configstrings().serverinfo();
    assert_eq!(serverinfo.get("sv_dlURL"), "http://example.org/q3");
}

#[test]
fn a_config_of_136_kilobytes_runs_to_its_end() {
    let filler: String =
        (0..4000).map(|it| format!("set sv_keywords \"line number {it:6}\"\n")).collect();
    assert!(filler.len() > 136_000);
    let arena = run_config(filler + "set sv_hostname last\n");
    assert_eq!(arena.cvar("sv_hostname"), "last");
}

#[test]
fn lines_mean_what_they_seem_to_or_are_named() {
    let text = "sets k \"a;b\"\nset rconPassword \"\" # off\n# set timelimit 5; set fraglimit 1\n\
        set z “b c”\nset sv_hostname Zürich Arena\nset g_password = pw\nset channel #ctf\nset q 'a b'\n";
    let mut arena = run_config(text);
    let names = ["k", "rconPassword", "fraglimit", "z", "sv_hostname", "g_password", "channel"];
    assert_eq!(
        names.map(|it| arena.cvar(it)),
        ["a;b", "", "20", "b c", "Zürich Arena", "pw", "#ctf"]
    );
    assert!(!arena.console("serverinfo").contains("a;b"));
    assert_eq!(arena.console("say #1"), "console: #1\n");
    let expected = [
        "server.cfg:1: players will not see k",
        "server.cfg:8: single quotes",
        "k is left out of the serverinfo",
    ];
    assert_problems(&arena.log.problems(), &expected);
}

#[test]
fn a_mistyped_password_never_reaches_the_game_but_other_words_do() {
    let mut arena = serve(setup());
    let player = arena.join(arena.config("Sarge"));
    let mistakes = [
        ("rconpasword hunter2", "Did you mean rconPassword"),
        ("rconPassword=hunter2", "Did you mean rconPassword"),
        ("g_pasword hunter2", "Did you mean g_password"),
        ("sett sv_privatePassword hunter2", "Did you mean sv_privatePassword"),
        ("\\set rconPassword hunter2", "Did you mean rconPassword"),
        ("setenv KEY hunter2", "setenv is not available"),
    ];
    mistakes.iter().for_each(|(line, _)| arena.type_line(line));
    arena.type_line("# the old one was hunter2");
    arena.type_line("hello all");
    arena.run_for(seconds(1));
    assert!(heard(&arena, player, "hello all"));
    assert!(!heard(&arena, player, "hunter2") && !arena.log.contains("hunter2"));
    assert_problems(&arena.log.problems(), &mistakes.map(|(_, warning)| warning));
}

#[test]
fn a_typo_of_the_servers_or_the_games_cvar_gets_the_nearest_name() {
    let text = "set sv_hostnam a\nset g_friendlyFier 1\nset g_friendlyFire 1\nset nextmap2 \"map oa_dm2\"\n";
    let expected = ["server.cfg:1: sv_hostnam is not", "server.cfg:2: g_friendlyFier is not"];
    let problems = run_config(text).log.problems();
    assert_problems(&problems, &expected);
    assert_problems(&problems, &["Did you mean sv_hostname?", "Did you mean g_friendlyFire?"]);
}

#[test]
fn a_map_after_a_rotation_ends_it_with_a_warning() {
    let arena = run_config("set d1 \"map oa_dm2; set nextmap vstr d1\"\nvstr d1\n");
    assert_eq!([arena.map(), arena.cvar("nextmap")], ["oa_dm1", "map_restart 0"]);
    assert_problems(&arena.log.problems(), &["the map command ended the rotation"]);
}

#[test]
fn linuxgsms_command_line_is_accepted_quietly() {
    let setup = setup().set("sv_punkbuster", 0).set("com_hunkMegs", 32).command("map oa_dm1");
    let config = "unbindall\nbind x quit\nseta com_zoneMegs 24\ng_motd Welcome\n";
    let arena = setup.file("server.cfg", config).command("exec server.cfg").start();
    assert_eq!(arena.cvar("g_motd"), "Welcome");
    assert_problems(&arena.log.problems(), &[]);
}

#[test]
fn each_source_wins_over_the_one_before() {
    let sets = |source: &str, names: &[&str]| -> String {
        names.iter().map(|name| format!("set {name} {source}\n")).collect()
    };
    let arena = setup()
        .file("q3config_server.cfg", sets("saved", &["a", "b", "c", "d", "e"]))
        .file("autoexec.cfg", format!("say early\n{}", sets("autoexec", &["b", "c", "d", "e"])))
        .file("server.cfg", sets("exec", &["c", "e"]))
        .environment("C", "environment")
        .environment("D", "environment")
        .set("d", "set")
        .set("e", "set")
        .command("exec server.cfg")
        .start();
    let values = ["a", "b", "c", "d", "e"].map(|name| arena.cvar(name));
    assert_eq!(values, ["saved", "autoexec", "environment", "set", "exec"]);
}

#[test]
fn autoexec_can_start_a_rotation() {
    let arena = setup().file("autoexec.cfg", "map oa_dm1; set nextmap map oa_dm2\n").start();
    assert_eq!([arena.map(), arena.cvar("nextmap")], ["oa_dm1", "map oa_dm2"]);
}
