//! Connectionless packets that a server receives.

use q3_base::text::{cut, starts_with_folded};
use q3_base::{BString, ByteSlice, Info, Words};

use super::{contents, split_line, write_parts};
use crate::huffman::adaptive;
use crate::limits::{MAX_QUERY_CHALLENGE, MAX_STRING};
use crate::text::wire_bytes;
use crate::{Error, Result};

/// What comes before the compressed part of a `connect` packet.
const CONNECT: &[u8] = b"connect ";

/// A connectionless packet for a server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Asks for the short description that browsers list.
    GetInfo {
        /// To be echoed in the reply.
        challenge: BString,
    },
    /// Asks for the serverinfo and the players.
    GetStatus {
        /// To be echoed in the reply.
        challenge: BString,
    },
    /// Starts the handshake.
    GetChallenge {
        /// To be echoed in the reply. id's clients send none, which reads as 0.
        client_challenge: i32,
        /// The client's `com_gamename`. id's clients send none.
        game: BString,
    },
    /// Asks for a slot.
    Connect {
        /// The player's settings, with `protocol`, `qport` and `challenge`.
        userinfo: Info,
    },
    /// A console command. Both parts are the bytes that were sent, `%` and all.
    Rcon {
        /// The password, without its quotes.
        password: BString,
        /// The rest of the line.
        command: BString,
    },
    /// The CD-key server's verdict on a client.
    IpAuthorize {
        /// The challenge that the client was to be given.
        challenge: i32,
        /// `accept`, `demo`, `unknown`, or another word to refuse.
        verdict: BString,
        /// Text to show the client.
        reason: BString,
    },
    /// Another server's answer to a stray datagram. Answering it would start an endless exchange.
    Disconnect,
    /// Any other line.
    Other(BString),
}

impl Request {
    /// Whether the packet is compressed. Those cost far more to parse, so limit their rate first.
    pub fn is_compressed(datagram: &[u8]) -> bool {
        contents(datagram).is_ok_and(|text| text.starts_with(CONNECT))
    }

    /// Parses a datagram, marker included.
    pub fn parse(datagram: &[u8]) -> Result<Self> {
        let text = contents(datagram)?;
        if let Some(compressed) = text.strip_prefix(CONNECT) {
            let arguments = adaptive::decompress(compressed, MAX_STRING - CONNECT.len())?;
            return Ok(Self::Connect { userinfo: Info::parse(words(&arguments).get(0)) });
        }
        if starts_with_folded(text, b"rcon") && matches!(text.get(4), None | Some(..=b' ' | b'"')) {
            return Ok(parse_rcon(split_line(&text[4..]).0));
        }
        let words = words(text);
        let word = |index| words.get(index).to_owned();
        let challenge = || match words.get(1).len() {
            ..=MAX_QUERY_CHALLENGE => Ok(word(1)),
            _ => Err(Error::too_long("a query's challenge", MAX_QUERY_CHALLENGE)),
        };
        Ok(match &words.get(0).to_ascii_lowercase()[..] {
            b"getinfo" => Self::GetInfo { challenge: challenge()? },
            b"getstatus" => Self::GetStatus { challenge: challenge()? },
            b"getchallenge" => Self::GetChallenge { client_challenge: words.int(1), game: word(2) },
            b"ipauthorize" => {
                Self::IpAuthorize { challenge: words.int(1), verdict: word(2), reason: word(3) }
            }
            b"disconnect" => Self::Disconnect,
            _ => Self::Other(words.line().to_owned()),
        })
    }

    /// Appends the datagram to `out`.
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::GetInfo { challenge } => write_parts(out, &[b"getinfo ", challenge]),
            Self::GetStatus { challenge } => write_parts(out, &[b"getstatus ", challenge]),
            Self::GetChallenge { client_challenge, game } => {
                write_parts(out, &[format!("getchallenge {client_challenge} ").as_bytes(), game]);
            }
            Self::Connect { userinfo } => {
                write_parts(out, &[CONNECT]);
                adaptive::compress(&[b"\"", userinfo.as_bytes(), b"\""].concat(), out);
            }
            Self::Rcon { password, command } => {
                let needs_quotes = password.is_empty() || password.iter().any(is_blank);
                let quote: &[u8] = if needs_quotes { b"\"" } else { b"" };
                write_parts(out, &[b"rcon ", quote, password, quote, b" ", command]);
            }
            Self::IpAuthorize { challenge, verdict, reason } => {
                let start = format!("ipAuthorize {challenge} ");
                write_parts(out, &[start.as_bytes(), verdict, b" \"", reason, b"\""]);
            }
            Self::Disconnect => write_parts(out, &[b"disconnect"]),
            Self::Other(line) => write_parts(out, &[line]),
        }
    }

    /// The datagram.
    pub fn to_packet(&self) -> Vec<u8> {
        let mut packet = Vec::new();
        self.write(&mut packet);
        packet
    }
}

/// The words of the first line, under the rules for text on the wire.
fn words(text: &[u8]) -> Words {
    Words::parse(wire_bytes(split_line(cut(text, MAX_STRING)).0).collect::<Vec<u8>>())
}

fn is_blank(byte: &u8) -> bool {
    *byte <= b' '
}

fn skip_blanks(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| is_blank(byte)).count()..]
}

/// The password is not tokenized, so that `//` or an accent in it does not cut it short.
fn parse_rcon(arguments: &[u8]) -> Request {
    let (password, rest) = match skip_blanks(arguments) {
        [b'"', quoted @ ..] => quoted.split_once_str("\"").unwrap_or((quoted, b"")),
        bare => bare.split_at(bare.iter().position(is_blank).unwrap_or(bare.len())),
    };
    Request::Rcon { password: password.into(), command: skip_blanks(rest).into() }
}
