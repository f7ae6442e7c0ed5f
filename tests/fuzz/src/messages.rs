//! A client that has a slot sends what it likes. An honest player beside it must not notice.
//!
//! An input is a byte of options, then a row of steps.

use std::net::SocketAddr;

use q3_abi::UserCommand;
use q3_base::Info;
use q3_client::Config;
use q3_net::connectionless::{MARKER, Request};
use q3_net::{BitWriter, ClientHeader, ClientVoip, ClientWriter, CommandKey, Netchan, WireFormat};
use q3_tests::{Arena, Puppet, Value, millis, values};

use crate::choices::{Choices, counted};

const QPORT: u16 = 7;
const COMMAND: u8 = 0;
const MOVES: u8 = 1;
const WAIT: u8 = 2;
const SPEECH: u8 = 3;
/// A message with a valid header and any fields after it.
const FIELDS: u8 = 4;
/// A datagram with the right qport and nothing else right.
const DATAGRAM: u8 = 5;
const HEADER: u8 = 6;
const OPERATOR: u8 = 7;

pub fn seeds() -> Vec<Vec<u8>> {
    let command = |text: &str| [&[COMMAND][..], &counted(text.as_bytes()), &[WAIT, 60]].concat();
    let moves = vec![MOVES, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, WAIT, 60];
    let play = [
        moves.clone(),
        command("say \"hello\" there"),
        command(r#"userinfo "\name\b\rate\1000\cl_voipProtocol\opus""#),
        command("voip ignore 0"),
        [&[SPEECH, 1][..], &counted(b"opus"), &[OPERATOR, 0]].concat(),
        [&[FIELDS][..], &counted(&[2, 1, 0, 0, 0, 0, 0, 0, 5]), &[HEADER, 0, 0, 0]].concat(),
        [&[DATAGRAM][..], &counted(&[9, 0, 0, 128, 0, 0, 0, 0, 1, 0, 5])].concat(),
        moves.clone(),
        command("disconnect"),
    ];
    let download = ["download baseoa/client.pk3", "nextdl 0", "nextdl 1", "stopdl", "donedl"];
    let pure = ["cp 2000000000 1 2 @ 3 4", "vdr"];
    let rows = [play.concat(), download.map(command).concat(), pure.map(command).concat()];
    (0..4).flat_map(|options| rows.iter().map(move |row| [&[options], &row[..]].concat())).collect()
}

pub fn run(input: &[u8]) -> bool {
    let mut choices = Choices(input);
    let options = choices.byte();
    let scratch = || Value::At("scratch", 0);
    let game = (Puppet::default().on("GAME_CLIENT_COMMAND"))
        .call("G_ARGV", values![1, scratch(), 1024])
        .call("G_PRINT", values![scratch()])
        .on("GAME_CLIENT_THINK")
        .call("G_GET_USERCMD", values![Value::Subject, scratch()]);
    let mut arena = (game.setup().set("sv_pure", options & 1).set("sv_allowDownload", 1))
        .pk3("client.pk3", &[("vm/cgame.qvm", b"c"), ("vm/ui.qvm", b"u"), ("maps/4.bsp", b"")])
        .command("map 1")
        .start();
    let config = Config::new("honest", 1).with("cl_voipProtocol", "opus");
    let honest = arena.add(Config { packet_interval: millis(50), ..config });
    let format = if options & 2 == 0 { WireFormat::Ioq3 } else { WireFormat::Legacy };
    let mut rogue = Rogue::connect(&mut arena, format);
    while choices.remain() {
        rogue.step(&mut arena, &mut choices);
    }
    arena.run_for(millis(100));

    assert_eq!((arena[honest].ending(), &arena.client_errors), (None, &vec![]));
    assert_eq!((arena.log.count("ERROR: "), &arena.events), (0, &vec![]));
    crate::assert_log_is_text(&arena);
    rogue.header.acknowledged_message > 0
}

struct Rogue {
    address: SocketAddr,
    channel: Netchan,
    header: ClientHeader,
    commands: u32,
    time: i32,
}

impl Rogue {
    /// Gets a slot and a gamestate.
    fn connect(arena: &mut Arena, format: WireFormat) -> Self {
        let address = ([203, 0, 113, 1], 1).into();
        let answer = arena.query(address, "getchallenge").concat();
        let challenge = answer.split(' ').nth(1).and_then(|word| word.parse().ok());
        let challenge: i32 = challenge.expect("a challenge");
        let protocol = if format == WireFormat::Ioq3 { 71 } else { 68 };
        let userinfo = Info::parse(format!(
            r"\challenge\{challenge}\protocol\{protocol}\qport\{QPORT}\rate\90000"
        ));
        arena.server.receive(address, &Request::Connect { userinfo }.to_packet(), arena.now());
        let channel = Netchan::client(format, challenge, QPORT);
        let mut rogue = Self { address, channel, header: Default::default(), commands: 0, time: 0 };
        rogue.write(arena, |_| {});
        rogue.wait(arena, 100);
        rogue
    }

    fn step(&mut self, arena: &mut Arena, choices: &mut Choices<'_>) {
        match choices.byte() % 8 {
            COMMAND => {
                self.commands += 1;
                let number = self.commands;
                self.write(arena, |message| message.command(number, choices.bytes()));
            }
            MOVES => {
                let count = choices.byte() % 32 + 1;
                let moves: Vec<_> = (0..count).map(|_| self.input(choices)).collect();
                let key = CommandKey::new(0, 0, b"");
                self.write(arena, |message| message.moves(count > 1, key, &moves));
            }
            WAIT => self.wait(arena, choices.byte().into()),
            SPEECH => {
                let mut speech = ClientVoip { recipients: u64::MAX, ..Default::default() };
                (speech.voice.frames, speech.voice.data) = (choices.byte(), choices.bytes().into());
                self.write(arena, |message| message.voip(&speech));
            }
            FIELDS => {
                let mut fields = BitWriter::default();
                fields.i32(self.header.server_id);
                fields.u32(self.header.acknowledged_message);
                fields.u32(self.header.acknowledged_command);
                choices.bytes().iter().for_each(|&byte| fields.u8(byte));
                self.send(arena, fields.finish().unwrap_or_default());
            }
            DATAGRAM => {
                let (sequence, rest) = choices.bytes().split_at_checked(4).unwrap_or_default();
                let from = SocketAddr::new(self.address.ip(), rest.len() as u16 % 2 + 1);
                let datagram = [sequence, &QPORT.to_le_bytes(), rest].concat();
                arena.server.receive(from, &datagram, arena.now());
            }
            HEADER => {
                self.header.server_id ^= choices.int();
                self.header.acknowledged_message ^= choices.int() as u32;
                self.header.acknowledged_command ^= choices.int() as u32;
            }
            _ => drop(arena.console(choices.pick(&["map_restart 0", "map 2", "say x", "status"]))),
        }
    }

    fn input(&mut self, choices: &mut Choices<'_>) -> UserCommand {
        self.time = self.time.wrapping_add(choices.int());
        UserCommand { server_time: self.time, weapon: choices.byte(), ..Default::default() }
    }

    /// Lets time pass, and catches up with what the server has sent.
    fn wait(&mut self, arena: &mut Arena, time: u64) {
        arena.run_for(millis(time));
        self.header.server_id = arena.cvar("sv_serverid").parse().expect("a number");
        for (_, datagram) in arena.strays.drain(..).filter(|(_, it)| !it.starts_with(&MARKER)) {
            let sequence = u32::from_le_bytes(*datagram.first_chunk().expect("a header"));
            self.header.acknowledged_message = sequence & (u32::MAX >> 1);
        }
    }

    fn write(&mut self, arena: &mut Arena, fill: impl FnOnce(&mut ClientWriter)) {
        let mut message = ClientWriter::default();
        message.begin(self.header);
        fill(&mut message);
        self.send(arena, message.finish().unwrap_or_default());
    }

    fn send(&mut self, arena: &mut Arena, message: &[u8]) {
        let mut datagram = Vec::new();
        let _ = self.channel.send(message, b"");
        while self.channel.write_datagram(&mut datagram).is_some() {
            arena.server.receive(self.address, &std::mem::take(&mut datagram), arena.now());
        }
    }
}
