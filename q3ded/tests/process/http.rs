//! The web server.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::*;
use crate::web::{Player, Site, answer};

const DOWNLOADS: &str = "+set sv_allowDownload 1 +set sv_pure 1 +map oa_dm1";
/// The pk3 of [`home_with_small_pak`].
const SMALL: &str = "/baseoa/zzzz.pk3";
/// The pk3 of the map: 40 MB, far more than the system buffers.
const LARGE: &str = "/baseoa/pak1-maps.pk3";

/// A pure server's clients need the pk3 with their menus. Gives its contents too.
fn home_with_small_pak() -> (Home, Vec<u8>) {
    let home = Home::new();
    q3_testkit::write_pk3(&home.file("zzzz.pk3"), &[("vm/ui.qvm", &q3_testkit::qagame_qvm())]);
    let file = fs::read(home.file("zzzz.pk3")).unwrap();
    (home, file)
}

#[test]
fn only_the_levels_pk3s_are_served_and_only_while_downloads_are_on() {
    let (home, file) = home_with_small_pak();
    q3_testkit::write_pk3(&home.file("unused.pk3"), &[("readme", b"x")]);
    fs::write(home.file("server.cfg"), "set rconPassword secret").unwrap();
    let mut site = Site::start(&home, DOWNLOADS);
    for path in [SMALL, "/BaseOA/ZZZZ.pk3", "/baseoa/%7azzz.pk3?x"] {
        assert!(site.get(path).body == file, "{path}");
    }
    for path in [
        "/baseoa/unused.pk3",
        "/baseoa/zzz.pk3",
        "/baseoa/server.cfg",
        "/baseoa/",
        "/baseoa/../baseoa/zzzz.pk3",
        "/baseoa/zzzz.pk3%00",
        "/baseoa/zzzz.pk3/../server.cfg",
        "/%2e%2e/%ff",
    ] {
        assert_eq!(site.get(path).status, 404, "{path}");
    }
    assert_eq!(answer(site.send("PUT", SMALL, "")).status, 404);
    assert_holds(&ask(site.game, "getstatus"), &format!(r"\sv_dlURL\http://{}", site.web));

    site.run("sv_httpHost q3.example.org:80");
    assert_holds(&ask(site.game, "getstatus"), r"\sv_dlURL\http://q3.example.org:80");
    site.run("sv_allowDownload 0");
    assert_eq!(site.get(SMALL).status, 404);
    assert!(!ask(site.game, "getstatus").contains("sv_dlURL"));

    site.run("sv_allowDownload 1");
    assert_eq!(answer(site.send("HEAD", LARGE, "")).status, 200);
    site.run("map oacmpdm1");
    assert_eq!(site.get(LARGE).status, 404);
}

#[test]
fn a_download_can_be_resumed() {
    let (home, file) = home_with_small_pak();
    let site = Site::start(&home, DOWNLOADS);
    let head = answer(site.send("HEAD", SMALL, ""));
    assert_eq!(head.header("content-length"), Some(file.len().to_string().as_str()));
    assert!(head.body.is_empty());

    let resume = |from: usize, tag: &str| {
        answer(site.send("GET", SMALL, &format!("range: bytes={from}-\r\nif-range: {tag}\r\n")))
    };
    let tag = head.header("etag").unwrap();
    let rest = resume(1000, tag);
    let range = format!("bytes 1000-{}/{}", file.len() - 1, file.len());
    assert_eq!((rest.status, rest.header("content-range")), (206, Some(range.as_str())));
    assert!(rest.body == file[1000..]);
    assert_eq!(resume(1000, "\"another\"").status, 200);
    assert_eq!(resume(file.len(), tag).status, 416);
}

#[test]
fn downloads_share_the_rate() {
    let home = Home::new();
    let site = Site::start(&home, &format!("+set sv_httpRate 200 {DOWNLOADS}"));
    let start = Instant::now();
    let streams = [(); 4].map(|()| site.send("GET", LARGE, "range: bytes=0-51199\r\n"));
    assert_eq!(streams.map(|stream| answer(stream).body.len()), [51_200; 4]);
    // Only a lower bound, which no machine is too slow for.
    assert!(start.elapsed() > Duration::from_millis(900), "{:?}", start.elapsed());
    assert_eq!(site.metric("q3ded_http_download_bytes_total"), 204_800.0);
}

#[test]
fn connections_are_limited() {
    let home = Home::new();
    let mut site = Site::start(&home, &format!("+set sv_httpTimeout 3600 {MAP}"));
    for limits in ["sv_httpConnectionsPerIP 2", "sv_httpConnectionsPerIP 9; sv_httpConnections 2"] {
        site.run(limits);
        let admitted = || {
            let mut stream = site.connect();
            stream.write_all(b"HEAD /healthz HTTP/1.1\r\nhost: x\r\n\r\n").ok()?;
            let mut status = [0; 12];
            stream.read_exact(&mut status).ok()?;
            (&status == b"HTTP/1.1 200").then_some(stream)
        };
        let held = [eventually(admitted), eventually(admitted)];
        assert_eq!(answer(site.connect()).status, 503);
        assert_serves(site.game);
        drop(held);
        assert!(site.metric("q3ded_http_refused_connections_total") >= 1.0);
    }
}

#[test]
fn silent_and_stalled_peers_lose_their_place() {
    let home = Home::new();
    let limits = "+set sv_httpTimeout 1 +set sv_httpConnections 1 +set sv_httpRate 0";
    let mut site = Site::start(&home, &format!("{limits} {DOWNLOADS}"));
    for request in [
        "",
        "GET / HTTP/1.1\r\nhost",
        "GET /healthz HTTP/1.1\r\nhost: x\r\n\r\n",
        &format!("GET {LARGE} HTTP/1.1\r\nhost: x\r\n\r\n"),
    ] {
        site.run("echo the last connection has ended");
        let mut stream = site.connect();
        stream.write_all(request.as_bytes()).unwrap();
        site.await_status("/healthz", 200);
        let got = answer(stream);
        assert!(got.status != 503 && got.body.len() < 20 << 20, "{request}");
    }
    site.run("echo the last connection has ended");
    let long_head = answer(site.send("GET", "/", &format!("x: {}\r\n", "x".repeat(40_000))));
    assert!([431, 0].contains(&long_head.status), "{}", long_head.status);
}

#[test]
fn the_status_has_the_match_and_nothing_private() {
    let home = Home::new();
    let secrets = "+set rconPassword hush +set sv_privatePassword hush +sets note hush";
    let site = Site::start(&home, &format!("+set sv_hostname ^3<i>Pit {secrets} {FOR_PLAYERS}"));
    let _player = Player::join(site.game, "^1<b>&Sarge");
    let mut status = eventually(|| {
        let status: Value = serde_json::from_slice(&site.get("/status.json").body).unwrap();
        (status["players"][0]["team"] == "free" && !status["levelshot"].is_null()).then_some(status)
    });
    assert!(status["players"][0]["ping"].take().is_number());
    assert!(status["clock_seconds"].take().is_number());
    let picture = site.get(&format!("/{}", status["levelshot"].take().as_str().unwrap()));
    assert!(Some(picture.body) == q3_testkit::OpenArena::open().read("levelshots/oa_dm1.jpg"));
    let player = json!({
        "name": "<b>&Sarge", "name_raw": "^1<b>&Sarge", "score": 0, "ping": null, "bot": false,
        "team": "free",
    });
    let expected = json!({
        "hostname": "<i>Pit", "hostname_raw": "^3<i>Pit", "game": "baseoa", "map": "oa_dm1",
        "levelshot": null, "gametype": 0, "max_players": 8, "needs_password": false,
        "team_scores": null, "players": [player], "state": "playing", "clock_seconds": null,
        "timelimit": 0, "fraglimit": 20, "capturelimit": 8, "draining": false, "results": [],
    });
    assert_eq!(status, expected);

    let page = site.get("/");
    assert_holds(page.text(), r#"<span class="c1">&#60;b&#62;&#38;Sarge</span>"#);
    for private in ["hush", "127.0.0.1", "<i>", "http:", "https:"] {
        assert!(!page.text().contains(private), "{private}");
    }
    assert_eq!([site.metric("q3ded_players"), site.metric("q3ded_bots")], [1.0, 0.0]);
    for part in ["game", "snapshots"] {
        assert!(site.metric(&format!("q3ded_frame_part_seconds_total{{part=\"{part}\"}}")) > 0.0);
    }
}

#[test]
fn health_fails_without_a_map_and_returns_with_one() {
    let home = Home::new();
    let mut site = Site::start(&home, MAP);
    site.server.type_line("killserver");
    assert_eq!(site.await_status("/healthz", 503).text(), "no map is running\n");
    assert_holds(site.get("/").text(), "No map is running.");
    site.server.type_line("map oa_dm1");
    site.await_status("/healthz", 200);
}

/// Opening a pipe that nobody reads blocks, and the game opens its log on the game thread.
#[cfg(unix)]
#[test]
fn health_fails_while_the_game_thread_is_stuck() {
    let home = Home::new();
    let mut site = Site::start(&home, MAP);
    let pipe = home.file("stuck.log");
    nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU).unwrap();
    site.server.type_line("set g_log stuck.log; map oa_dm1");
    assert_holds(site.await_status("/healthz", 503).text(), "no frame for");
    let _reader = fs::File::open(pipe).unwrap();
    site.await_status("/healthz", 200);
}

#[test]
fn the_port_follows_its_setting_and_one_in_use_is_explained() {
    let home = Home::new();
    let mut site = Site::start(&home, DOWNLOADS);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    site.server.type_line(&format!("sv_httpPort {}", address.port()));
    site.server.expect(&format!("ERROR: cannot listen on TCP {address}: the port is in use"));
    assert!(TcpStream::connect(site.web).is_err());
    let status = ask(site.game, "getstatus");
    assert!(status.contains("oa_dm1") && !status.contains("sv_dlURL"), "{status}");

    site.web.set_ip([127, 0, 0, 2].into());
    site.server
        .type_line(&format!("net_ip 127.0.0.2; net_restart; sv_httpPort {}", site.web.port()));
    site.server.expect(&format!("Serving HTTP on {}", site.web));
    site.await_status("/healthz", 200);
}

/// Clients put the name from `sv_referencedPakNames` into the URL as it is, and curl then drops
/// whatever follows a `#`. Windows has no files with most of these names.
#[cfg(unix)]
#[test]
fn a_pk3_of_any_name_downloads_by_the_name_that_clients_hear() {
    let home = Home::new();
    let marks = "#?`<> %\"&+;=@[]^{|}*:'$~,\u{e9}";
    let mut files = Vec::new();
    for mark in marks.chars() {
        let path = home.path().join(format!("m/a{mark}1.pk3"));
        q3_testkit::write_pk3(&path, &[("readme", mark.to_string().as_bytes())]);
        files.push(fs::read(path).unwrap());
    }
    let mut site = Site::start(&home, &format!("+set fs_game m {DOWNLOADS}"));
    site.server.type_line("sv_referencedPakNames");
    let line = site.server.expect("\"sv_referencedPakNames\" is:");
    let names = line.split('"').nth(3).unwrap().trim_end_matches("^7").split(' ');
    let fetch = |name| site.get(format!("/{name}.pk3").split('#').next().unwrap()).body;
    let mut fetched: Vec<_> = names.filter(|name| name.starts_with("m/")).map(fetch).collect();
    fetched.sort();
    files.sort();
    assert!(fetched == files, "{line}");
}

#[test]
fn with_a_password_only_those_who_have_been_let_in_can_download() {
    let (home, _) = home_with_small_pak();
    fs::create_dir(home.file("../mod")).unwrap();
    fs::rename(home.file("zzzz.pk3"), home.file("../mod/mod.pk3")).unwrap();
    let commands =
        format!("+set fs_game mod +set sv_allowDownload 1 +set g_password pw {FOR_PLAYERS}");
    let mut site = Site::start(&home, &commands);
    assert_eq!(site.get("/mod/mod.pk3").status, 403);

    Player::join_with(site.game, "Guest", "pw").play(1);
    site.run("kick Guest");
    assert_eq!(site.get("/mod/mod.pk3").status, 200);
    let counts = ["matches", "joins", "leaves"].map(|it| site.metric(&format!("q3ded_{it}_total")));
    assert_eq!(counts, [1.0; 3]);
    site.run("g_password other");
    site.await_status("/mod/mod.pk3", 403);
    site.run("g_password \"\"");
    site.await_status("/mod/mod.pk3", 200);
}
