//! The configs that the server writes by itself.

use q3_tests::seconds;

use super::*;

const GAME_FILE: &str = "q3config_server.cfg";
const HOST_FILE: &str = "../q3ded_host.cfg";

#[test]
fn settings_are_saved_for_their_game_or_for_the_host() {
    let mut arena = serve(setup().environment("SV_DLURL", "http://example.org"));
    arena.type_line("sv_hostname \"Mine; all // mine\"; seta sv_statusLayout b3; set sv_fps 40; g_friendlyFire 1");
    arena.run_for(seconds(3));
    let (game, host) = (read(&arena, GAME_FILE), read(&arena, HOST_FILE));
    assert!(!game.contains("sv_statusLayout") && !host.contains("sv_hostname"));
    let values = |arena: &Arena| {
        ["sv_hostname", "g_friendlyFire", "sv_statusLayout", "sv_fps", "sv_dlURL"]
            .map(|it| arena.cvar(it))
    };

    let mut again =
        serve(setup().file(GAME_FILE, game).file(HOST_FILE, host).with_game_in("other"));
    assert_eq!(values(&again), ["Mine; all // mine", "1", "b3", "20", ""]);
    again.console("game_restart other");
    assert_eq!(values(&again), ["noname", "", "b3", "20", ""]);
    again.console("game_restart qvm");
    assert_eq!(values(&again), ["Mine; all // mine", "1", "b3", "20", ""]);
}

#[test]
fn a_change_is_saved_without_a_map_and_at_the_exit() {
    let mut arena = setup().start();
    arena.console("sv_hostname idle");
    arena.run_for(seconds(3));
    assert_holds(&read(&arena, GAME_FILE), "seta sv_hostname \"idle\"\n");
    arena.type_line("sv_hostname last; quit");
    assert_holds(&read(&arena, GAME_FILE), "seta sv_hostname \"last\"\n");
}

#[test]
fn writeconfig_writes_only_configs_in_the_games_folder() {
    let mut arena = setup().set("sv_hostname", "Mine").start();
    assert_eq!(arena.console("writeconfig copy"), "Writing copy.cfg.\n");
    assert_holds(&read(&arena, "copy.cfg"), "seta sv_hostname \"Mine\"\n");
    assert_holds(&arena.console("writeconfig game.pk3"), "Only the \".cfg\" extension");
    assert_holds(&arena.console("writeconfig ../up.cfg"), "is refused");
}
