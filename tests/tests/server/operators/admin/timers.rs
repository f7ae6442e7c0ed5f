//! Timers.

use super::*;

#[test]
fn timers_outlive_maps_block_nothing_and_do_not_pile_up() {
    let config = "admin every 5s echo tick\nadmin after 7s \"echo once; map 2\"\nset after 1\n";
    let mut arena =
        puppet().file("timers.cfg", config).command("map 1").command("exec timers.cfg").start();
    assert_eq!(arena.cvar("after"), "1");
    assert_eq!(
        arena.console("admin every 5s echo tick"),
        "Timer #1 already runs every 5s: echo tick\n"
    );
    assert_eq!(
        arena.console("admin timers"),
        "#1 every 5s, next in 5s, by timers.cfg:1: echo tick\n#2 once, next in 7s, by timers.cfg:2: echo once; map 2\n"
    );
    arena.log.take();
    arena.type_line("wait 10000; echo late");
    arena.run_for(seconds(21));
    assert_eq!((arena.log.count("tick"), arena.log.count("once"), arena.map()), (4, 1, "2".into()));
    assert_eq!(arena.console("admin cancel 1"), "Cancelled timer #1: echo tick\n");
    assert_eq!(arena.console("admin timers"), "There are no timers.\n");
}

#[test]
fn a_timer_runs_without_a_map_and_once_after_a_stall() {
    let mut arena = puppet().start();
    arena.console("admin every 1s echo \"a;b\" c");
    arena.run_for(millis(1100));
    arena.jump(seconds(100));
    arena.run_for(millis(500));
    assert_eq!(arena.log.count("a;b c"), 2);
}

#[test]
fn a_check_finds_mistakes_and_changes_nothing() {
    let config =
        "admin every 5 say hi\nadmin evry 5m say hi\nadmin token add a owner\nadmin ban 10.0.0.1\n";
    let setup = puppet().file("server.cfg", config).command("exec server.cfg").command("map 1");
    assert_problems(
        &setup.check(),
        &["server.cfg:1: \"5\" has no unit", "server.cfg:2: admin has no \"evry\""],
    );
    assert!(
        !setup.home().join("q3ded-admin").exists()
            && !setup.game_folder().join("serverbans.dat").exists()
    );
}
