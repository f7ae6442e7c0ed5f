//! Connectionless packets that a server sends.

use std::net::Ipv4Addr;

use q3_base::text::until_nul;
use q3_base::{BStr, ByteSlice, Words};

use super::{contents, split_line, write_parts};
use crate::Result;

/// A connectionless packet from a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply<'a> {
    /// The answer to `getchallenge`. id's servers send only the first field.
    Challenge {
        /// What the client must connect with, to prove its address.
        challenge: i32,
        /// The client's own number, echoed.
        client_challenge: Option<i32>,
        /// The server's `com_protocol`.
        protocol: Option<i32>,
    },
    /// The client has a slot.
    Connected {
        /// The challenge that it connected with. id's servers send none.
        challenge: Option<i32>,
    },
    /// Text to show: a refusal, or part of the answer to an rcon command.
    Print(&'a BStr),
    /// The answer to `getinfo`, an info string.
    Info(&'a BStr),
    /// The answer to `getstatus`.
    Status {
        /// The serverinfo.
        info: &'a BStr,
        /// A [`PlayerRow`] for each player.
        players: &'a BStr,
    },
    /// The receiver has no connection here.
    Disconnect,
    /// Asks a master server to query the sender. The text names the game, as `QuakeArena-1` does.
    Heartbeat(&'a BStr),
    /// Asks the CD-key server about a client. It is only ever sent, and parses as `Other`.
    GetIpAuthorize {
        /// To be echoed in the verdict.
        challenge: i32,
        /// The client's address.
        address: Ipv4Addr,
        /// The game folder.
        game: &'a BStr,
        /// Whether to refuse a client whose key is unknown.
        strict: bool,
    },
    /// Anything else, whole.
    Other(&'a BStr),
}

impl<'a> Reply<'a> {
    /// Parses a datagram, marker included.
    pub fn parse(datagram: &'a [u8]) -> Result<Self> {
        let text = contents(datagram)?;
        let (line, body) = split_line(until_nul(text));
        let words = Words::parse(line);
        let number = |index| (index < words.len()).then(|| words.int(index));
        Ok(match &words.get(0).to_ascii_lowercase()[..] {
            b"challengeresponse" => Self::Challenge {
                challenge: words.int(1),
                client_challenge: number(2),
                protocol: number(3),
            },
            b"connectresponse" => Self::Connected { challenge: number(1) },
            b"print" => Self::Print(body.into()),
            b"inforesponse" => Self::Info(body.into()),
            b"statusresponse" => {
                let (info, players) = split_line(body);
                Self::Status { info: info.into(), players: players.into() }
            }
            b"disconnect" => Self::Disconnect,
            b"heartbeat" => Self::Heartbeat(line.split_once_str(" ").unwrap_or_default().1.into()),
            _ => Self::Other(text.into()),
        })
    }

    /// Appends the datagram to `out`.
    pub fn write(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Challenge { challenge, client_challenge, protocol } => {
                let numbers = [Some(challenge), client_challenge, protocol];
                write_numbers(out, b"challengeResponse", &numbers);
            }
            Self::Connected { challenge } => write_numbers(out, b"connectResponse", &[challenge]),
            Self::Print(text) => write_parts(out, &[b"print\n", text]),
            Self::Info(info) => write_parts(out, &[b"infoResponse\n", info]),
            Self::Status { info, players } => {
                write_parts(out, &[b"statusResponse\n", info, b"\n", players]);
            }
            Self::Disconnect => write_parts(out, &[b"disconnect"]),
            Self::Heartbeat(game) => write_parts(out, &[b"heartbeat ", game, b"\n"]),
            Self::GetIpAuthorize { challenge, address, game, strict } => {
                let start = format!("getIpAuthorize {challenge} {address} ");
                write_parts(out, &[start.as_bytes(), game, if strict { b" 0 1" } else { b" 0 0" }]);
            }
            Self::Other(text) => write_parts(out, &[text]),
        }
    }

    /// The datagram.
    pub fn to_packet(&self) -> Vec<u8> {
        let mut packet = Vec::new();
        self.write(&mut packet);
        packet
    }
}

/// Writes a command and its numbers, as far as the first that is missing.
fn write_numbers(out: &mut Vec<u8>, command: &[u8], numbers: &[Option<i32>]) {
    write_parts(out, &[command]);
    for number in numbers.iter().map_while(|&number| number) {
        out.extend(format!(" {number}").bytes());
    }
}

/// A player's line in the answer to `getstatus`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlayerRow<'a> {
    /// The player's score.
    pub score: i32,
    /// The round trip in milliseconds. Browsers take 0 to mean a bot.
    pub ping: i32,
    /// The name, with its colour codes.
    pub name: &'a BStr,
}

impl PlayerRow<'_> {
    /// Appends the line to `out`, without the bytes of the name that would break it.
    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend(format!("{} {} \"", self.score, self.ping).bytes());
        out.extend(self.name.iter().filter(|byte| !matches!(byte, b'"' | b'\n' | 0)));
        out.extend(b"\"\n");
    }
}
