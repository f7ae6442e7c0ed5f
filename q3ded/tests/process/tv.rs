//! Recorded matches on a real disk, and TV, relays and replays on real sockets.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use q3_base::ByteSlice;
use q3_client::{Client, Ending, Playback};

use crate::harness::*;
use crate::web::Player;

const SECRET: &str = "+set sv_tvSecret correct-horse";

/// Runs `--export-demo`, and gives its exit code and all that it printed.
fn export(file: &Path, flags: &str) -> (i32, String) {
    let mut command = program(&[]);
    command.current_dir(file.parent().unwrap()).arg("--export-demo").arg(file);
    let done = command
        .args(flags.split_whitespace())
        .stdout(std::process::Stdio::piped())
        .output()
        .unwrap();
    (
        done.status.code().unwrap(),
        [done.stdout, done.stderr].concat().to_str_lossy().replace('\r', ""),
    )
}

fn recording(home: &Home) -> Option<PathBuf> {
    let mut paths = fs::read_dir(home.file("demos/matches")).ok()?.map(|it| it.unwrap().path());
    paths.find(|path| path.to_str().unwrap().ends_with("_oa_dm1.q3m"))
}

/// Sets `sv_tvPort` to a free port. Another test may take one between the look and the server's turn.
fn open_tv(server: &mut Running) -> SocketAddr {
    eventually(|| {
        let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        server.type_line(&format!("sv_tvPort {}", free.port()));
        let mut opened = || server.expect(&free.to_string());
        let is_open = opened().contains("socket") && opened().contains("viewers can");
        (is_open && opened().contains("relays can")).then_some(free)
    })
}

fn start_with(
    home: &Home,
    flag: &str,
    value: impl AsRef<std::ffi::OsStr>,
    commands: &str,
) -> Running {
    Running::start(home.command(&[], commands).arg(flag).arg(value))
}

fn is_on(map: &str) -> impl Fn(&Client) -> bool {
    move |client| {
        client.snapshot().is_some()
            && client.view().configstrings().serverinfo().get("mapname") == map
    }
}

#[test]
fn a_killed_servers_match_is_listed_exported_and_replayed() {
    let home = Home::new();
    let others =
        ["20000101-000000_old.q3m", "final.q3m"].map(|it| home.file("demos/matches").join(it));
    fs::create_dir_all(home.file("demos/matches")).unwrap();
    for path in &others {
        let file = File::create(path).unwrap();
        file.set_len(2 << 20).and_then(|()| file.set_modified(SystemTime::UNIX_EPOCH)).unwrap();
    }
    let mut server =
        home.start(&format!("+set sv_matchRecord 1 +set sv_matchRecordLimit 1 {FOR_PLAYERS}"));
    let address = server.address();
    let mut players = ["^1Sarge", "Twin", "Twin"].map(|name| Player::join(address, name));
    players[0].play(100);
    server.child.kill().unwrap();
    server.finish();
    assert_eq!(others.map(|path| path.exists()), [false, true]);

    let file = recording(&home).unwrap();
    for (flags, code, parts) in [
        ("", 0, &["map: oa_dm1\n", "length: 0:", " Sarge\n", "cut short"][..]),
        ("--player sarge --from 0:01 --out a.dm_71", 0, &["Wrote a.dm_71: Sarge"]),
        ("--player 1 --out a.dm_71", 1, &["a.dm_71 exists; --force replaces it"]),
        ("--player 1 --out b", 0, &["only if its name ends in .dm_71"]),
        ("--player Twin --out c.dm_71", 1, &["fits 2 stays", "--player 2 --from "]),
        (
            "--player Doom --out c.dm_71",
            1,
            &["no player in that time has the slot or the name Doom"],
        ),
        ("--player 0 --from 1:00:00 --out c.dm_71", 1, &["past the end"]),
        ("--player 0 --from 2 --to 1 --out c.dm_71", 1, &["later than --from"]),
        ("--player 0 --from soon --out c.dm_71", 2, &["such as 90"]),
        ("--player 0", 2, &["--out"]),
        ("--out c.dm_71", 2, &["--player"]),
    ] {
        let (found, output) = export(&file, flags);
        assert_eq!(found, code, "{flags}: {output}");
        parts.iter().for_each(|part| assert_holds(&output, part));
    }
    let demo = fs::read(file.with_file_name("a.dm_71")).unwrap();
    let mut playback = Playback::new(&demo);
    playback.finish().unwrap();
    assert!(playback.snapshots() > 40 && !file.with_file_name("c.dm_71").exists());
    assert_holds(&export(&file.with_file_name("b"), "").1, "it is not a match");

    let mut replay = start_with(&home, "--replay", &file, "+pause +seek 2 +set rconPassword pw");
    let address = replay.address();
    let mut viewer = Player::join(address, "Viewer");
    assert_holds(&ask(address, "rcon pw tv"), "a replay at 0:02");
    let paused_at = viewer.client.snapshot().unwrap().header.server_time;
    replay.type_line("resume");
    viewer.play_until(|it| it.snapshot().unwrap().header.server_time > paused_at + 500);
    replay.type_line("quit");
    viewer.play_until(|client| client.ending().is_some());
    assert_eq!(viewer.client.ending(), Some(&Ending::Dropped("TV has closed".into())));
    replay.exits_with(0);
}

#[test]
fn relays_chain_and_come_back_by_themselves() {
    let home = Home::new();
    let mut game = home.start(&format!("{SECRET} +set sv_tvDelay 0 {FOR_PLAYERS}"));
    game.address();
    let source = open_tv(&mut game);
    let mut first = start_with(&home, "--relay", source.to_string(), SECRET);
    first.expect("TV: relaying");
    let middle = open_tv(&mut first);
    let mut second = start_with(&home, "--relay", middle.to_string(), SECRET);
    let mut viewer = Player::join(second.address(), "Viewer");
    game.type_line("map oa_dm2");
    viewer.play_until(is_on("oa_dm2"));

    game.type_line("sv_tvSecret another");
    first.expect("do not have the same sv_tvSecret");
    game.expect("TV has refused a relay");
    game.type_line("sv_tvSecret \"\"; map oa_dm3");
    first.expect("nothing listens on that TCP port");
    viewer.play(5);
    assert!(is_on("oa_dm2")(&viewer.client));
    game.type_line("sv_tvSecret correct-horse");
    viewer.play_until(is_on("oa_dm3"));

    // A stranger gets a greeting, which holds nothing but chance, and then nothing.
    let (mut stranger, mut answer) = (TcpStream::connect(source).unwrap(), Vec::new());
    stranger.write_all(&[b'x'; 40]).and_then(|()| stranger.read_to_end(&mut answer)).unwrap();
    assert!(answer.len() == 40 && answer.starts_with(b"Q3TV\x01\0\0\0"));
    assert!([game, first, second].iter().all(|it| !it.output.contains("correct-horse")));
}

#[test]
fn a_relay_names_a_false_source_and_gives_it_no_secret() {
    let (home, listener) = (Home::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut relay =
        start_with(&home, "--relay", listener.local_addr().unwrap().to_string(), SECRET);
    let greeting = |start: &[u8]| [start, &[7; 32]].concat();
    let accepted = |rest: &[u8]| [&greeting(b"Q3TV\x01\0\0\0")[..], &[1], rest].concat();
    for (sent, complaint) in [
        (greeting(b"HTTP/1.1"), "no q3ded TV port"),
        (greeting(b"Q3TV\x02\0\0\0"), "feed has version 2"),
        (accepted(&[0xff; 4]), "over 16 MiB"),
        (accepted(&[&[20, 0, 0, 0][..], &[0; 20]].concat()), "does not have sv_tvSecret"),
    ] {
        let (mut stream, mut received) = (listener.accept().unwrap().0, Vec::new());
        stream.write_all(&sent).unwrap();
        relay.expect(complaint);
        stream.read_to_end(&mut received).unwrap();
        assert!(received.len() <= 72 && !received.contains_str("horse"));
    }
}

#[test]
fn what_cannot_work_is_named() {
    let (home, taken) = (Home::new(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port();
    let mut game = home.start(&format!("+set sv_tvPort {port} {MAP}"));
    let address = game.address();
    assert_holds(&game.expect("TV is off"), "+set sv_tvPort NUMBER");
    assert_serves(address);

    let clash = format!("+set net_port {port} +set sv_tvPort {port} {MAP}");
    let mut check = Running::start(home.command(&[], &clash).arg("--check"));
    assert_holds(check.exits_with(1), "which is the players' port too");
    let busy = format!("{SECRET} +set net_port {port}");
    for (flag, value, commands, code, part) in [
        ("--relay", "127.0.0.1", "", 2, "its sv_tvPort"),
        ("--relay", "127.0.0.1:1", "", 1, "needs the sv_tvSecret"),
        ("--relay", &format!("127.0.0.1:{port}"), &busy, 1, "the port is in use"),
        ("--replay", "missing.q3m", "", 1, "cannot replay missing.q3m"),
    ] {
        assert_holds(start_with(&home, flag, value, commands).exits_with(code), part);
    }
}
