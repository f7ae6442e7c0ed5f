//! What a player does, from joining to being kicked.

use std::fs::{self, File};
use std::path::Path;
use std::rc::Rc;

use md4::{Digest, Md4};
use q3_base::{ByteSlice, Info};
use q3_client::{BlockNumbers, CommandTiming, Config, Ending, Phase, PureChecksums, WireFormat};
use q3_net::connectionless::{Reply, Request};
use q3_net::{ClientVoip, ServerVoip, SnapshotFlags, Voice, VoipFlags};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use tempfile::TempDir;

use super::server::{Game, Server};

fn speaking(format: WireFormat, name: &str) -> Config {
    Config { format, command_timing: CommandTiming::AfterSnapshots(2), ..Config::new(name, 7) }
}

/// A wrong key would still move the player, but would not turn it to the angle that was sent.
fn check_that_the_view_follows(server: &mut Server, index: usize, yaw: i32) {
    server.client(index).controls().input.angles[1] = yaw;
    let mut matches = 0;
    let mut latest = None;
    server.until_client(index, "the view follows the input", |client| {
        let Some(snapshot) = client.snapshot() else { return false };
        if latest.replace(snapshot.header.server_time) != latest {
            let player = &snapshot.player;
            let expected = f32::from((yaw + player.delta_angles[1]) as i16) * (360.0 / 65536.0);
            matches = if player.view_angles.y == expected { matches + 1 } else { 0 };
        }
        matches == 3
    });
}

fn play_a_session(server: &mut Server, config: Config, format: WireFormat) {
    let index = server.join(config);
    assert_eq!(server.client(index).format(), Some(format));
    check_that_the_view_follows(server, index, 12345);

    let start = server.client(index).snapshot().unwrap().player.origin;
    server.client(index).controls().input.forward = 127;
    server.until_client(index, "it has moved", |client| {
        let origin = client.snapshot().unwrap().player.origin;
        (origin.x, origin.y) != (start.x, start.y)
    });
    server.client(index).controls().input.forward = 0;

    // Both keys are made from this text, in which two bytes change on the way.
    server.client(index).command(b"say \"50% \xe9\"").unwrap();
    server.until_told(index, "50. .");
    check_that_the_view_follows(server, index, 54321);
    server.client(index).set_userinfo("name", "Renamed").unwrap();
    server.until_told(index, "n\\Renamed\\");

    let old_id = server.client(index).view().configstrings().server_id();
    let count_flag = |client: &q3_client::Client| {
        client.snapshot().unwrap().header.flags & SnapshotFlags::SERVER_COUNT
    };
    let old_flag = count_flag(server.client(index));
    server.console("map_restart 0");
    server.until_told(index, "map_restart");
    server
        .until_client(index, "the id changes", |c| c.view().configstrings().server_id() != old_id);
    check_that_the_view_follows(server, index, 222);
    assert_ne!(count_flag(server.client(index)), old_flag);
    assert_eq!(server.client(index).stats().gamestates, 1);

    server.console("map oa_dm2");
    server.until_client(index, "it plays the next map", |client| {
        client.phase() == Phase::Active
            && client.view().configstrings().serverinfo().get("mapname") == "oa_dm2"
    });
    check_that_the_view_follows(server, index, 33333);

    server.console("kick Renamed");
    server.until_client(index, "it is dropped", |client| client.phase() == Phase::Ended);
    assert_eq!(server.client(index).ending(), Some(&Ending::Dropped("was kicked".into())));
}

#[test]
fn plays_the_bytecode_game_in_ioquake3s_format() {
    let mut server = Server::start(Game::Bytecode, &[]);
    assert!(server.log().contains("VM file qagame compiled"), "{}", server.log());
    play_a_session(&mut server, speaking(WireFormat::Ioq3, "New"), WireFormat::Ioq3);
}

#[test]
fn plays_the_bytecode_game_in_the_legacy_format() {
    let mut server = Server::start(Game::Bytecode, &[]);
    play_a_session(&mut server, speaking(WireFormat::Legacy, "Old"), WireFormat::Legacy);
}

#[test]
fn plays_openarena_where_71_means_legacy() {
    let settings = [("com_protocol", "71"), ("com_legacyprotocol", "71")];
    let mut server = Server::start(Game::Native, &settings);
    play_a_session(&mut server, speaking(WireFormat::Ioq3, "Oa").openarena(), WireFormat::Legacy);
}

#[test]
fn queries_rcon_refusal_and_leaving() {
    let mut server = Server::start(Game::Native, &[("rconPassword", "secret")]);
    let index = server.join(Config::new("Asker", 1));

    let packet = server.ask(&Request::GetInfo { challenge: "abc".into() });
    let Ok(Reply::Info(info)) = Reply::parse(&packet) else { panic!("{}", packet.as_bstr()) };
    assert_eq!(Info::parse(info).get("challenge"), "abc");

    let packet = server.ask(&Request::GetStatus { challenge: "".into() });
    let Ok(reply @ Reply::Status { info, players }) = Reply::parse(&packet) else { panic!() };
    assert_eq!(Info::parse(info).get("mapname"), "oa_dm1");
    assert!(players.ends_with(b" \"Asker\"\n"), "{players}");
    assert_eq!(reply.to_packet(), packet);

    let packet =
        server.ask(&Request::Rcon { password: "secret".into(), command: "echo hi".into() });
    assert_eq!(Reply::parse(&packet), Ok(Reply::Print("hi\n".into())));

    let stranger = server.connect(Config { game_name: "Other".into(), ..Config::new("Lost", 2) });
    server.until_client(stranger, "it is refused", |client| !client.prints().is_empty());
    assert!(server.client(stranger).prints()[0].starts_with(b"Game mismatch"));

    server.client(index).disconnect();
    server.until("it has left", |server| server.log().contains("ClientDisconnect: 0"));
}

/// The server can read `connect` only if its Huffman tree changes exactly as ours does.
#[test]
fn varied_userinfo_survives_the_adaptive_code() {
    let mut server = Server::start(Game::Native, &[]);
    let mut random = SmallRng::seed_from_u64(3);
    for alphabet in [2, 5, 12, 26, 40, 60] {
        let letters = (b'0'..=b'z').filter(u8::is_ascii_alphanumeric).collect::<Vec<u8>>();
        let text: String =
            (0..400).map(|_| char::from(letters[random.random_range(0..alphabet)])).collect();
        let name = format!("p{alphabet}");
        server.join(Config::new(&name, alphabet as u64).with("text", &text));
        server.console(&format!("dumpuser {name}"));
        server.until("the text is shown", |server| server.log().contains(&text));
    }
}

#[test]
fn a_long_configstring_arrives_in_pieces() {
    let home = TempDir::new().unwrap();
    for number in 0..40 {
        let path = home.path().join(format!("qvm/{}{number}.pk3", "long".repeat(10)));
        q3_testkit::write_pk3(&path, &[("file.dat", &[number])]);
    }
    let mut server = Server::start_in(home, Game::Bytecode, &[]);
    let index = server.join(speaking(WireFormat::Legacy, "Reader"));
    let before = server.client(index).view().configstrings().clone();

    server.console("map_restart 0");
    for piece in ["bcs0 1 ", "bcs1 1 ", "bcs2 1 "] {
        server.until_told(index, piece);
    }
    let after = server.client(index).view().configstrings();
    assert_ne!(after.server_id(), before.server_id());
    let [old, new] = [&before, after].map(|strings| strings.systeminfo());
    assert_eq!(old.get("sv_referencedPakNames"), new.get("sv_referencedPakNames"));
}

#[test]
fn relays_speech() {
    let mut server = Server::start(Game::Native, &[]);
    let [speaker, listener] =
        [1, 2].map(|seed| server.join(Config::new("Talker", seed).with("cl_voipProtocol", "opus")));
    let voice = Voice { generation: 3, sequence: 70_000, frames: 2, data: (0..=255).collect() };
    let recipients = 1 << server.client(listener).view().slot().unwrap().index();
    let speech = ClientVoip { recipients, flags: VoipFlags::empty(), voice: voice.clone() };
    server.client(speaker).speak(speech).unwrap();

    let mut heard = Vec::new();
    server.until("speech arrives", |server| {
        heard = server.client(listener).take_speech();
        !heard.is_empty()
    });
    let sender = server.client(speaker).view().slot().unwrap();
    assert_eq!(heard, [ServerVoip { sender, flags: VoipFlags::DIRECT, voice }]);
}

#[test]
fn downloads_a_pak_and_is_refused_another() {
    let home = TempDir::new().unwrap();
    let mut noise = vec![0; 70_000];
    SmallRng::seed_from_u64(5).fill(&mut noise[..]);
    let path = home.path().join("qvm/extra.pk3");
    q3_testkit::write_pk3(&path, &[("noise.dat", &noise)]);
    let settings = [("sv_allowDownload", "1"), ("sv_dlRate", "0")];
    let mut server = Server::start_in(home, Game::Bytecode, &settings);

    let kinds =
        [(WireFormat::Ioq3, BlockNumbers::Wrapping), (WireFormat::Legacy, BlockNumbers::Signed)];
    for (format, block_numbers) in kinds {
        let downloads = vec!["qvm/extra.pk3".into()];
        let index = server.join(Config { downloads, block_numbers, ..speaking(format, "Fetcher") });
        assert!(server.client(index).downloads()[0].data == fs::read(&path).unwrap());
        assert_eq!(server.client(index).stats().gamestates, 2);
    }

    let downloads = vec!["qvm/server.cfg".into()];
    let index = server.connect(Config { downloads, ..Config::new("Nosy", 1) });
    server.until_client(index, "it is refused", |client| client.phase() == Phase::Ended);
    let ending = server.client(index).ending().unwrap();
    assert!(matches!(ending, Ending::DownloadRefused(why) if why.contains_str("not referenced")));
}

fn pure_checksum(pak: &Path, feed: i32) -> i32 {
    let mut pak = zip::ZipArchive::new(File::open(pak).unwrap()).unwrap();
    let mut hash = Md4::new_with_prefix(feed.to_le_bytes());
    (0..pak.len())
        .for_each(|index| hash.update(pak.by_index(index).unwrap().crc32().to_le_bytes()));
    hash.finalize().as_chunks().0.iter().fold(0, |sum, &word| sum ^ i32::from_le_bytes(word))
}

#[test]
fn a_pure_server_takes_the_right_checksums_only() {
    let home = TempDir::new().unwrap();
    let pak = home.path().join("qvm/client.pk3");
    q3_testkit::write_pk3(&pak, &[("vm/cgame.qvm", b"cgame"), ("vm/ui.qvm", b"ui")]);
    let mut server = Server::start_in(home, Game::Bytecode, &[("sv_pure", "1")]);
    let with_paks = |foreign: Option<i32>| {
        let pak = pak.clone();
        let pure = move |feed| {
            let own = pure_checksum(&pak, feed);
            PureChecksums {
                cgame: own,
                ui: own,
                referenced: [own].into_iter().chain(foreign).collect(),
            }
        };
        Config { pure: Some(Rc::new(pure)), ..Config::new("Pure", 1) }
    };

    let honest = server.join(with_paks(None));
    check_that_the_view_follows(&mut server, honest, 999);

    let cheat = server.connect(with_paks(Some(42)));
    server.until_client(cheat, "it is dropped", |client| client.phase() == Phase::Ended);
    let ending = server.client(cheat).ending().unwrap();
    assert!(matches!(ending, Ending::Dropped(why) if why.starts_with(b"Unpure")), "{ending}");
}
