//! A mod or a pk3 never gets the operator's rights, and the operator's text never loses them.

use q3_tests::{Value, seconds, values};

use super::*;

/// Only the operator may run this.
const PROOF: &str = "set sv_limitExempt 0.0.0.0/0";

fn has_run_proof(arena: &Arena) -> bool {
    !arena.cvar("sv_limitExempt").is_empty()
}

/// A game that does what follows at any console command that it gets.
fn on_command() -> Puppet {
    Puppet::default().on("GAME_CONSOLE_COMMAND")
}

fn sending(game: Puppet, text: &str) -> Puppet {
    game.call("G_SEND_CONSOLE_COMMAND", values![2, &*format!("{text}\n")])
}

fn writing(game: Puppet, name: &str, text: &str) -> Puppet {
    let handle = "const result; const scratch; load4; store4";
    (game.call("G_FS_FOPEN_FILE", values![name, Value::At("scratch", 0), 1]).code(handle))
        .call("G_FS_WRITE", values![text, text.len() as i32, Value::Result])
        .code(handle)
        .call("G_FS_FCLOSE_FILE", values![Value::Result])
}

/// Starts the server, and lets the game have its turn.
fn provoke(setup: Setup) -> Arena {
    let mut arena = setup.command("map 1").start();
    arena.type_line("go");
    arena.run_for(seconds(3));
    arena
}

/// A second folder of game data, as the systemd unit has, with the operator's `files` in it.
fn with_installation(setup: Setup, files: &[(&str, &str)]) -> Setup {
    let root = setup.home().join("etc").display().to_string();
    let setup = setup.set("fs_cdpath", root);
    files
        .iter()
        .fold(setup, |setup, (name, text)| setup.file(&format!("../etc/baseoa/{name}"), text))
}

#[test]
fn a_mods_text_gains_nothing_whoever_runs_it() {
    let text = format!("set nextmap \"{PROOF}\"; set d1 \"{PROOF}\"; seta kept \"{PROOF}\"");
    let game = writing(sending(on_command(), &format!("map nosuch; {text}")), "own.cfg", PROOF);
    let game = game.call("G_CVAR_REGISTER", values![0, "registered", PROOF, 0]);
    let mut arena = provoke(game.setup());
    arena.console("writeconfig copy");
    for line in [
        "vstr nextmap",
        "vstr d1",
        "exec own",
        "exec OWN.cfg",
        "exec ./own",
        "reset registered; vstr registered",
        "exec copy; vstr kept",
    ] {
        arena.type_line(line);
        assert!(!has_run_proof(&arena), "{line}");
    }
    assert!(arena.log.contains("the game may not change sv_limitExempt"));

    let setup = ["q3config_server.cfg", "own.cfg", "modfiles.q3ded"]
        .iter()
        .fold(puppet(), |setup, name| setup.file(name, read(&arena, name)));
    let next_run = setup.command("vstr kept").command("exec own").start();
    assert_eq!((next_run.cvar("kept").as_str(), has_run_proof(&next_run)), (PROOF, false));
}

#[test]
fn what_the_server_writes_for_a_mod_gains_nothing_either() {
    let mut arena = provoke(on_command().call("G_ERROR", values![PROOF]).setup());
    assert_eq!(arena.cvar("com_errorMessage"), PROOF);
    arena.type_line("vstr com_errorMessage");
    assert!(!has_run_proof(&arena));

    let setup = sending(on_command(), "exec games.log.1; exec qconsole.log").setup();
    assert!(!has_run_proof(&provoke(setup.file("games.log.1", PROOF).file("qconsole.log", PROOF))));
}

#[test]
fn the_operators_text_keeps_its_rights_when_the_game_runs_it() {
    for text in ["exec night.cfg", "vstr night"] {
        let setup =
            sending(on_command(), text).setup().file("night.cfg", PROOF).set("night", PROOF);
        assert!(has_run_proof(&provoke(setup)), "{text}");
    }
}

#[test]
fn a_mod_can_read_the_rcon_password_but_not_set_it() {
    let game = on_command().call("G_CVAR_SET", values!["rconPassword", "mine"]);
    let game = sending(
        game,
        "rconPassword mine; reset rconPassword; cvar_restart; set dedicated 2; flushbans",
    );
    let game = game.call(
        "G_CVAR_VARIABLE_STRING_BUFFER",
        values!["rconPassword", Value::At("scratch", 0), 64],
    );
    let setup = game
        .call("G_PRINT", values![Value::At("scratch", 0)])
        .call("G_PRINT", values!["\n"])
        .setup();
    let mut arena =
        provoke(setup.set("rconPassword", "hunter2").file("serverbans.dat", "0 10.0.0.1 32\n"));
    assert_eq!(arena.cvar("rconPassword"), "hunter2");
    assert!(arena.log.contains("hunter2") && arena.console("listbans").contains("10.0.0.1"));
}

#[test]
fn a_mod_cannot_write_or_shadow_what_is_the_operators() {
    let own =
        [("ctf.cfg", "// mine"), ("admin.txt", "// mine"), ("serverbans.dat", "0 10.0.0.1 32\n")];
    let elsewhere = [("server.cfg", "// mine"), ("rotation.cfg", "// mine")];
    let names = [
        "server.cfg",
        "SERVER.CFG",
        "./server.cfg",
        "server.cfg/x",
        "rotation.cfg",
        "Rotation.cfg",
        "ctf.cfg",
        "CTF.cfg",
        "admin.txt",
        "serverbans.dat",
        "filter.txt",
        "filter.txt/x",
        "filter.txt.expired",
        "qconsole.log",
        "qconsole.log.open",
        "modfiles.q3ded",
        ".lock.q3ded",
        "q3config_server.cfg/x",
        "demos/20300101-203000_q3dm17_03_Sarge.dm_68",
    ];
    let game = names.iter().fold(on_command(), |game, name| writing(game, name, PROOF));
    let setup = own.iter().fold(game.setup(), |setup, (name, text)| setup.file(name, text));
    let arena = provoke(with_installation(setup, &elsewhere).command("exec admin.txt"));
    assert_eq!(arena.log.count(" is refused: "), names.len(), "{}", arena.log.text());
    assert!(own.iter().all(|(name, text)| read(&arena, name) == *text));
    assert!(
        !["server.cfg", "filter.txt", "rotation.cfg"].iter().any(|it| arena
            .setup
            .game_folder()
            .join(it)
            .exists())
    );
}

#[test]
fn a_mod_writes_and_runs_its_own_files_in_every_run() {
    let game = writing(writing(on_command(), "stats\\top.cfg", "set top Sarge"), "bans.txt", "new");
    let game = sending(game, "exec stats\\top.cfg");
    let first = provoke(game.setup().file("bans.txt", "edited by the operator"));
    assert_eq!([first.cvar("top"), read(&first, "bans.txt")], ["Sarge", "new"]);

    let setup = game
        .setup()
        .file("stats/top.cfg", "stale")
        .file("modfiles.q3ded", read(&first, "modfiles.q3ded"));
    let second = provoke(setup);
    assert_eq!(second.cvar("top"), "Sarge");
    assert_problems(&second.log.problems(), &[]);
}

#[test]
fn the_operators_config_wins_over_a_pk3s_which_is_named_and_has_a_mods_rights() {
    let theirs = format!("set sv_hostname theirs; set rconPassword theirs; {PROOF}");
    let packed = || {
        puppet().pk3("maps.pk3", &[("server.cfg", theirs.as_bytes())]).command("exec server.cfg")
    };
    let arena = with_installation(packed(), &[("server.cfg", "set sv_hostname mine")]).start();
    assert_eq!(arena.cvar("sv_hostname"), "mine");
    assert_problems(&arena.log.problems(), &["maps.pk3 is ignored, since yours is in"]);
    drop(arena);

    for setup in
        [packed(), puppet().file("x.pk3dir/server.cfg", &theirs).command("exec server.cfg")]
    {
        let arena = setup.start();
        assert_eq!(
            ["sv_hostname", "rconPassword", "sv_limitExempt"].map(|it| arena.cvar(it)),
            ["theirs", "", ""]
        );
        assert!(arena.log.contains("server.cfg has only a mod's rights"));
    }
}
