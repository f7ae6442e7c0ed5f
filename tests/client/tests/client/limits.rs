//! The real client's limits, which ioq3ded seldom meets, and the ways to misbehave.

use std::time::Duration;

use q3_abi::PlayerState;
use q3_client::{
    BlockNumbers, Client, CommandTiming, Config, Ending, Error, Phase, Playback, Result,
};
use q3_net::connectionless::{Reply, Request};
use q3_net::{
    ClientHeader, ClientItem, ClientReader, GamestateHeader, Netchan, ServerWriter, SnapshotHeader,
    WireFormat,
};

/// A client, and just enough of a server to say anything to it.
struct Pair {
    client: Client,
    netchan: Netchan,
    now: Duration,
    commands_sent: u32,
    commands_received: u32,
}

impl Pair {
    fn connected(config: Config) -> Self {
        let (mut client, now) = (Client::new(config), Duration::ZERO);
        let Ok(Request::GetChallenge { client_challenge, .. }) =
            Request::parse(client.poll(now).unwrap())
        else {
            panic!("no getchallenge")
        };
        let offer = Reply::Challenge {
            challenge: 5,
            client_challenge: Some(client_challenge),
            protocol: Some(71),
        };
        for reply in [offer, Reply::Connected { challenge: Some(5) }] {
            client.receive(now, &reply.to_packet()).unwrap();
        }
        let netchan = Netchan::server(WireFormat::Ioq3, 5, client.qport());
        let mut pair = Self { client, netchan, now, commands_sent: 0, commands_received: 0 };
        pair.send(|out| out.gamestate(GamestateHeader::default(), [(1, "\\sv_serverid\\8")], []))
            .unwrap();
        pair
    }

    fn send(&mut self, fill: impl FnOnce(&mut ServerWriter)) -> Result<()> {
        let (mut writer, mut datagram) = (ServerWriter::default(), Vec::new());
        writer.begin(self.commands_received);
        fill(&mut writer);
        self.netchan.send(writer.finish()?, b"")?;
        while self.netchan.write_datagram(&mut datagram).is_some() {
            self.client.receive(self.now, &std::mem::take(&mut datagram))?;
        }
        Ok(())
    }

    fn snapshot(&mut self, server_time: i32, commands: &[&str]) -> Result<()> {
        let first = self.commands_sent + 1;
        self.commands_sent += commands.len() as u32;
        self.send(|out| {
            (first..).zip(commands).for_each(|(number, text)| out.command(number, text.as_bytes()));
            let header = SnapshotHeader { server_time, ..SnapshotHeader::default() };
            out.snapshot(&header, None, &PlayerState::default()).finish();
        })
    }

    /// Lets 50 ms pass, and returns the header of the client's message and whether it had input.
    fn listen(&mut self) -> Option<(ClientHeader, bool)> {
        self.now += Duration::from_millis(50);
        let mut message = Vec::new();
        while self
            .netchan
            .receive(self.client.poll(self.now)?, &mut message, |_| b"")
            .unwrap()
            .is_none()
        {}
        let (reader, mut moved) = (ClientReader::new(&message).unwrap(), false);
        for item in reader.clone() {
            match item.unwrap() {
                ClientItem::Command(command) => self.commands_received = command.sequence,
                item => moved |= matches!(item, ClientItem::Moves(_)),
            }
        }
        Some((reader.header(), moved))
    }
}

fn plain() -> Config {
    Config::new("Test", 1)
}

#[test]
fn the_handshake_repeats_and_ignores_a_wrong_echo() {
    let mut client = Client::new(plain());
    let first = client.poll(Duration::ZERO).unwrap().to_vec();
    let forged = Reply::Challenge { challenge: 5, client_challenge: Some(0), protocol: Some(71) };
    client.receive(Duration::ZERO, &forged.to_packet()).unwrap();
    assert_eq!(client.poll(Duration::from_millis(2999)), None);
    assert_eq!(client.poll(Duration::from_secs(3)), Some(&first[..]));
}

#[test]
fn acknowledged_commands_can_be_overwritten_before_they_run() {
    let lagging =
        || Pair::connected(Config { command_timing: CommandTiming::AfterSnapshots(1), ..plain() });
    let mut pair = lagging();
    pair.snapshot(50, &["print a"; 40]).unwrap();
    assert_eq!(pair.listen().unwrap().0.acknowledged_command, 40);
    assert_eq!(pair.client.view().commands().len(), 0);
    pair.snapshot(100, &["print b"; 24]).unwrap();
    assert_eq!(pair.client.view().commands().len(), 40);

    let mut pair = lagging();
    pair.snapshot(50, &["print a"; 40]).unwrap();
    assert_eq!(pair.snapshot(100, &["print b"; 25]), Err(Error::CommandOverrun(1)));
    assert_eq!(pair.client.ending(), Some(&Ending::Failed(Error::CommandOverrun(1))));
}

#[test]
fn what_stops_the_real_client_is_an_error() {
    let mut pair = Pair::connected(plain());
    pair.snapshot(100, &[]).unwrap();
    assert_eq!(pair.snapshot(50, &[]), Err(Error::TimeWentBack { from: 100, to: 50 }));

    let run = |commands: &[&str]| Pair::connected(plain()).snapshot(50, commands);
    assert_eq!(run(&["cs 1024 x"]), Err(Error::BadConfigstring(1024)));
    let text = "\u{1}".repeat(1000);
    assert_eq!(run(&[format!("bcs1 5 \"{text}\"").as_str(); 9]), Err(Error::BigConfigstring));
    let many: Vec<String> = (10..26).map(|index| format!("cs {index} \"{text}\"")).collect();
    let mut pair = Pair::connected(plain());
    let error = many.iter().find_map(|command| pair.snapshot(50, &[command]).err());
    assert_eq!(error, Some(Error::ConfigstringsFull));

    let mut pair = Pair::connected(plain());
    assert_eq!(pair.send(|out| out.command(2, b"x")), Err(Error::CommandGap { latest: 0, got: 2 }));
    let mut pair = Pair::connected(plain());
    assert_eq!((0..65).map(|_| pair.client.command("say")).position(|r| r.is_err()), Some(64));
}

#[test]
fn a_delta_from_nothing_is_reported_and_play_goes_on() {
    let mut pair = Pair::connected(plain());
    let header = SnapshotHeader { delta_age: 1, ..SnapshotHeader::default() };
    let result = pair.send(|out| out.snapshot(&header, None, &PlayerState::default()).finish());
    assert_eq!(result, Err(Error::UnusableSnapshot { sequence: 2, age: 1 }));
    pair.snapshot(50, &[]).unwrap();
    assert_eq!((pair.client.phase(), pair.client.stats().errors), (Phase::Active, 1));
}

#[test]
fn controls_change_what_is_sent() {
    let mut pair = Pair::connected(plain());
    let listen = |pair: &mut Pair| pair.listen().map(|(header, moved)| (header.server_id, moved));
    assert_eq!(listen(&mut pair), Some((8, true)));
    pair.snapshot(50, &["cs 1 \"\\sv_serverid\\9\""]).unwrap();
    assert_eq!(listen(&mut pair), Some((9, true)));
    pair.client.controls().server_id = Some(8);
    pair.client.controls().withhold_moves = true;
    assert_eq!(listen(&mut pair), Some((8, false)));
    pair.client.controls().silent = true;
    assert_eq!(listen(&mut pair), None);

    pair.client.controls().silent = false;
    pair.now += Duration::from_secs(201);
    assert_eq!((listen(&mut pair), pair.client.ending()), (None, Some(&Ending::TimedOut)));
}

#[test]
fn block_numbers_wrap_unless_they_are_signed() {
    const SIZE: u32 = 66_000;
    for (block_numbers, expected) in [(BlockNumbers::Wrapping, SIZE), (BlockNumbers::Signed, 32768)]
    {
        let mut pair =
            Pair::connected(Config { downloads: vec!["a.pk3".into()], block_numbers, ..plain() });
        // id's client misreads a block whose number has wrapped to 0, so it is not sent that far.
        let blocks: Vec<u32> = (0..=SIZE.min(expected + 100)).collect();
        for window in blocks.chunks(48) {
            let data = |block| if block < SIZE { &b"x"[..] } else { b"" };
            pair.send(|out| window.iter().for_each(|&n| out.download_block(n, SIZE, data(n))))
                .unwrap();
            pair.listen().unwrap();
        }
        let file = pair.client.partial_download().or(pair.client.downloads().first()).unwrap();
        assert_eq!(file.data.len(), expected as usize);
        assert_eq!(pair.client.downloads().len(), usize::from(expected == SIZE));
    }
}

#[test]
fn a_recording_plays_back_even_if_cut_short() {
    let mut pair = Pair::connected(Config { record: true, ..plain() });
    pair.snapshot(50, &["cs 7 \"a b\""]).unwrap();
    pair.snapshot(100, &[]).unwrap();
    let demo = pair.client.demo();

    let mut whole = Playback::new(&demo);
    whole.finish().unwrap();
    assert_eq!(whole.view().configstrings().get(7), "a b");
    assert_eq!(whole.view().snapshot(), pair.client.snapshot());

    let mut cut = Playback::new(&demo[..demo.len() - 9]);
    assert_eq!((cut.finish(), cut.snapshots()), (Err(q3_net::Error::Truncated.into()), 1));
}
