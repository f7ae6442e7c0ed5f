//! What the server tells the web server, and tells clients about it.

use std::net::SocketAddr;

use q3_qmm_fixtures::{file_name, probe};
use q3_server::{DownloadSite, Part, Team};
use q3_tests::{Arena, PlayerId, Setup, millis, seconds};

const URL: &str = "http://192.168.1.5:8080";

fn download_url(arena: &Arena, player: PlayerId) -> String {
    arena[player].view().configstrings().serverinfo().get("sv_dlURL").to_string()
}

fn with_site(is_private: bool) -> Arena {
    let mut arena = Setup::qvm().set("sv_allowDownload", 1).command("map oa_dm1").start();
    arena.server.set_download_site(Some(DownloadSite { url: URL.into(), is_private }));
    arena
}

#[test]
fn the_site_is_named_while_it_is_allowed_and_the_operator_names_none() {
    let mut arena = with_site(false);
    let player = arena.join(arena.config("Sarge"));
    assert_eq!((download_url(&arena, player).as_str(), arena.cvar("sv_dlURL").as_str()), (URL, ""));
    for (command, url, is_served) in [
        ("set sv_dlURL \"http://example.org/q3\"", "http://example.org/q3", true),
        ("set sv_dlURL \"\"", URL, true),
        ("set sv_allowDownload 3", "", false),
        ("set sv_allowDownload 5", URL, true),
        ("set sv_allowDownload 0", "", false),
    ] {
        arena.console(command);
        arena.run_for(seconds(1));
        assert_eq!(download_url(&arena, player), url, "{command}");
        assert_eq!(arena.server.web_downloads().find("qvm/game.pk3").is_ok(), is_served);
    }
}

#[test]
fn a_private_site_is_named_only_to_the_lan() {
    let mut arena = with_site(true);
    let near = arena.add_at(arena.config("Near"), ([192, 168, 1, 9], 27960).into());
    let far = arena.join(arena.config("Far"));
    assert_eq!([near, far].map(|player| download_url(&arena, player)), [URL, ""]);
}

#[test]
fn the_report_has_teams_and_spectators() {
    let mut arena = Setup::qvm().set("g_gametype", 3).command("map oa_dm1").start();
    for (name, team) in [("A", "team red"), ("B", "team blue"), ("C", "team follow1")] {
        let player = arena.join(arena.config(name));
        arena[player].command(team).unwrap();
    }
    arena.run_for(seconds(2));
    arena[PlayerId(0)].command("kill").unwrap();
    arena.run_for(seconds(1));
    let report = arena.server.report();
    let rows: Vec<_> = report.players.iter().map(|it| (it.team, it.score)).collect();
    assert_eq!(rows, [(Team::Red, -1), (Team::Blue, 0), (Team::Spectator, 0)]);
    assert_eq!(report.team_scores, Some([-1, 0]));
}

#[test]
fn stalls_and_floods_are_counted() {
    let mut arena = Setup::qvm().command("map oa_dm1").start();
    arena.run_for(seconds(1));
    assert_eq!(arena.server.metrics().timing.duration.count, 0);
    arena.server.time_frames(true);
    arena.jump(millis(130));
    arena.run_for(millis(10));
    let from: SocketAddr = ([198, 18, 9, 9], 1).into();
    let answered = (0..50).flat_map(|_| arena.query(from, "getinfo")).count() as u64;

    let metrics = arena.server.metrics();
    assert_eq!((metrics.frames, metrics.late_frames), (21, 1));
    assert_eq!((metrics.timing.delay.count, metrics.timing.delay.sum), (1, millis(80)));
    assert_eq!((metrics.received.packets, metrics.received.bytes), (50, 50 * 11));
    assert_eq!((metrics.sent.packets, metrics.drops.queries), (answered, 50 - answered));
    assert!(answered < 50);
}

/// Plugins keep their own time, so theirs passes even on the simulated clock.
#[test]
fn plugins_have_their_own_part_of_a_frame() {
    let setup = Setup::qvm().file("qmm2.json", format!(r#"{{"plugins": ["{}"]}}"#, file_name("p")));
    let mut arena =
        setup.file(&file_name("p"), probe("4.3", "P", "")).command("map oa_dm1").start();
    arena.server.time_frames(true);
    arena.run_for(seconds(5));
    assert!(!arena.server.metrics().timing.spent_on(Part::Plugins).is_zero());
}
