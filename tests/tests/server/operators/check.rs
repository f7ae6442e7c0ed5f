//! `--check`.

use super::*;

fn check(config: &str) -> Vec<String> {
    setup().file("server.cfg", config).command("exec server.cfg").check()
}

#[test]
fn each_mistake_is_named_with_its_file_and_line() {
    let config = "set sv_fps fast\n\
        sv_maxclients 99\n\
        rconpasword secret\n\
        exec nowhere\n\
        set mapname x; set sv_cheats 0\n\
        set d1 \"map oa_dm1; set nextmap vstr d2\"\n\
        set d2 \"map oa_dm11; set nextmap vstr d3\"\n\
        set sv_hostnam x\n\
        g_gravity=400\n\
        vstr d1\n";
    let expected = [
        "server.cfg:1: sv_fps must be",
        "server.cfg:2: sv_maxclients must be",
        "server.cfg:3: this looks like a mistyped password setting",
        "server.cfg:4: couldn't exec: nowhere.cfg was not found",
        "server.cfg:5: mapname is read only",
        "server.cfg:9: unknown command \"g_gravity=400\"",
        "server.cfg:7: Can't find map maps/oa_dm11.bsp. Did you mean oa_dm1?",
        "server.cfg:8: sv_hostnam is not a setting",
        "server.cfg:7: vstr d3 will do nothing",
    ];
    assert_problems(&check(config), &expected);
}

#[test]
fn it_looks_inside_scripts_and_the_configs_that_they_would_run() {
    let config =
        "set later \"exec ctf.cfg\"\nset fast \"sv_fps many\"\nnextmap \"vstr fast; map gone\"\n";
    let setup = setup().file("ctf.cfg", "\nmap missing\n").file("server.cfg", config);
    let expected = [
        "ctf.cfg:2: Can't find map",
        "server.cfg:3: Can't find map",
        "server.cfg:2: sv_fps must be",
    ];
    assert_problems(&setup.command("exec server.cfg").check(), &expected);
}

#[test]
fn loops_prose_and_the_games_words_are_not_mistakes() {
    let config = "set sv_hostname \"map night\"\nset g_motd \"map night\"\nsets Info \"exec order\"\n\
        set ad \"say Welcome; wait 6000; vstr ad\"\nvstr ad\nmap oa_dm1\naddbot sarge 3\n\
        wait 100\nexec server.cfg\nquit\n";
    assert_problems(&check(config), &[]);
}

#[test]
fn it_reads_the_lists_and_writes_nothing() {
    let (bans, filters) = ("0 10.0.0.300 8\n", "date \"2001-01-01\" drop\n");
    let config = "seta sv_hostname x; banaddr 10.0.0.1; writeconfig copy; sv_filter other.txt";
    let setup = setup()
        .file("serverbans.dat", bans)
        .file("filter.txt", filters)
        .file("other.txt", "\nname");
    let setup = setup.file("server.cfg", config).command("exec server.cfg");
    let contents = || {
        let files = fs::read_dir(setup.game_folder()).unwrap().map(|file| file.unwrap().path());
        files
            .map(|path| (fs::read(&path).unwrap(), path))
            .collect::<std::collections::BTreeSet<_>>()
    };
    let before = contents();
    assert_problems(
        &setup.check(),
        &["serverbans.dat:1: not a ban", "other.txt:2: expected a value"],
    );
    assert!(contents() == before);
}

#[test]
fn it_verifies_the_games_bytecode() {
    assert_problems(&Setup::with_bytecode(b"not bytecode").check(), &["vm/qagame.qvm"]);
}
