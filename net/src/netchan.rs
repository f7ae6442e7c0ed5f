//! One end of a connection: numbered messages over datagrams that may be lost or reordered.
//!
//! A datagram starts with these little-endian fields:
//!
//! | Bytes | Field | Present |
//! |---|---|---|
//! | 4 | the message's number, with the top bit set in a fragment | always |
//! | 2 | the qport, which names the client when a router changes its port | from a client |
//! | 4 | a checksum of the challenge and the number | in ioquake3's format |
//! | 2 + 2 | the fragment's offset and length | in a fragment |
//!
//! A message of [`FRAGMENT_SIZE`] bytes or more is cut into fragments. The first short one ends it,
//! so the last may be empty. Nothing is sent twice, and a message that arrives late is discarded.

use std::collections::VecDeque;

use arrayvec::ArrayVec;

use crate::limits::{FRAGMENT_SIZE, MAX_MESSAGE, MAX_SENT_MESSAGE};
use crate::{BitReader, ClientHeader, Error, Result, scramble};

const FRAGMENT_BIT: u32 = 1 << 31;
/// A fragment of the next message would start as a connectionless packet does.
const LAST_SEQUENCE: u32 = FRAGMENT_BIT - 2;
/// The most bytes that may wait to be sent. A sender that heeds [`Netchan::has_pending`] needs two
/// messages' worth at most; this only stops one that a client keeps asking for gamestates.
const MAX_BACKLOG: usize = 8 * MAX_MESSAGE;
/// The send buffer shrinks to this after a gamestate, since snapshots need far less.
const KEPT_CAPACITY: usize = 4 * FRAGMENT_SIZE;

/// How a connection guards its datagrams. The messages inside are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WireFormat {
    /// id's format, protocol 68 and OpenArena's 71: messages are scrambled.
    Legacy,
    /// ioquake3's protocol 71: datagrams carry a checksum, which a blind spoofer cannot make.
    Ioq3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum End {
    Server,
    Client,
}

/// A whole message has arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Received {
    /// Its number.
    pub sequence: u32,
    /// How many messages were lost since the one before.
    pub dropped: u32,
}

/// A message that is waiting in [`Netchan::outgoing`].
#[derive(Clone, Debug)]
struct Queued {
    sequence: u32,
    length: usize,
    sent: usize,
}

/// One end of a connection.
#[derive(Clone, Debug)]
pub struct Netchan {
    end: End,
    format: WireFormat,
    challenge: i32,
    qport: u16,

    next_sequence: u32,
    queue: VecDeque<Queued>,
    /// The queued messages, back to back, from byte `taken` on.
    outgoing: Vec<u8>,
    taken: usize,

    latest_received: u32,
    /// The message whose first fragments are in `fragments`.
    fragmented_sequence: u32,
    fragments: Vec<u8>,
}

impl Netchan {
    /// The server's end.
    pub fn server(format: WireFormat, challenge: i32, qport: u16) -> Self {
        Self {
            end: End::Server,
            format,
            challenge,
            qport,
            next_sequence: 1,
            queue: VecDeque::new(),
            outgoing: Vec::new(),
            taken: 0,
            latest_received: 0,
            fragmented_sequence: 0,
            fragments: Vec::new(),
        }
    }

    /// The client's end.
    pub fn client(format: WireFormat, challenge: i32, qport: u16) -> Self {
        Self { end: End::Client, ..Self::server(format, challenge, qport) }
    }

    /// The qport in a client's datagram. With the sender's IP address it finds the connection.
    #[inline]
    pub fn peek_qport(datagram: &[u8]) -> Option<u16> {
        datagram.get(4..)?.first_chunk().copied().map(u16::from_le_bytes)
    }

    /// The format that both ends agreed on.
    pub fn format(&self) -> WireFormat {
        self.format
    }

    /// The challenge that the client connected with.
    pub fn challenge(&self) -> i32 {
        self.challenge
    }

    /// The number that the client chose to be known by.
    pub fn qport(&self) -> u16 {
        self.qport
    }

    /// The number that the next message given to [`send`](Self::send) will have. The first is 1.
    #[inline]
    pub fn outgoing_sequence(&self) -> u32 {
        self.next_sequence
    }

    /// The number of the latest whole message that has arrived, or 0.
    #[inline]
    pub fn incoming_sequence(&self) -> u32 {
        self.latest_received
    }

    /// Whether [`write_datagram`](Self::write_datagram) has anything to give.
    #[inline]
    pub fn has_pending(&self) -> bool {
        !self.queue.is_empty()
    }

    fn checksum(&self, sequence: u32) -> [u8; 4] {
        (self.challenge ^ self.challenge.wrapping_mul(sequence.cast_signed())).to_le_bytes()
    }

    /// Queues a message behind any others, and returns its number.
    ///
    /// `acknowledged_command` is the text of the other end's reliable command that the message's
    /// header acknowledges. It is empty before the first.
    pub fn send(&mut self, message: &[u8], acknowledged_command: &[u8]) -> Result<u32> {
        let (sequence, start) = (self.next_sequence, self.outgoing.len());
        if message.len() > MAX_SENT_MESSAGE {
            return Err(Error::Overflow { bytes: message.len() });
        } else if start - self.taken + message.len() > MAX_BACKLOG {
            return Err(Error::Backlog { bytes: start - self.taken });
        } else if sequence > LAST_SEQUENCE {
            return Err(Error::out_of_range("the connection's message count", sequence));
        }
        let header = match (self.format, self.end) {
            (WireFormat::Legacy, End::Client) => Some(read_client_header(message)?),
            _ => None,
        };
        self.outgoing.extend_from_slice(message);
        let copy = &mut self.outgoing[start..];
        if let Some(header) = header {
            scramble::client_message(copy, self.challenge, header, acknowledged_command);
        } else if self.format == WireFormat::Legacy {
            scramble::server_message(copy, self.challenge, sequence, acknowledged_command);
        }
        self.queue.push_back(Queued { sequence, length: message.len(), sent: 0 });
        self.next_sequence += 1;
        Ok(sequence)
    }

    /// Appends the next waiting datagram to `out` and returns its length. Fragments come one at a
    /// time, so that the caller can pace them.
    pub fn write_datagram(&mut self, out: &mut Vec<u8>) -> Option<usize> {
        let Queued { sequence, length, sent } = *self.queue.front()?;
        let is_fragment = length >= FRAGMENT_SIZE;
        let size = (length - sent).min(FRAGMENT_SIZE);

        let mut header = ArrayVec::<u8, 14>::new();
        header.extend((if is_fragment { sequence | FRAGMENT_BIT } else { sequence }).to_le_bytes());
        if self.end == End::Client {
            header.extend(self.qport.to_le_bytes());
        }
        if self.format == WireFormat::Ioq3 {
            header.extend(self.checksum(sequence));
        }
        if is_fragment {
            header.extend([sent, size].into_iter().flat_map(|value| (value as u16).to_le_bytes()));
        }
        out.extend_from_slice(&header);
        out.extend_from_slice(&self.outgoing[self.taken..][..size]);

        self.taken += size;
        self.queue[0].sent += size;
        if size < FRAGMENT_SIZE {
            self.queue.pop_front();
            self.outgoing.drain(..std::mem::take(&mut self.taken));
            self.outgoing.shrink_to(KEPT_CAPACITY);
        }
        Some(header.len() + size)
    }

    /// Takes in a datagram. If it completes a message, that replaces the contents of `message`.
    ///
    /// `own_command` gives the text of one of this end's reliable commands. It is asked for the
    /// number that the message acknowledges, which nothing has checked yet.
    ///
    /// An error means that the datagram is to be ignored; the connection goes on. Follow a client
    /// to a new port only after a whole message, since a legacy fragment proves nothing.
    pub fn receive<'a>(
        &mut self,
        mut datagram: &[u8],
        message: &mut Vec<u8>,
        own_command: impl FnOnce(u32) -> &'a [u8],
    ) -> Result<Option<Received>> {
        let marked = u32::from_le_bytes(take(&mut datagram)?);
        let (sequence, latest) = (marked & !FRAGMENT_BIT, self.latest_received);
        if self.end == End::Server {
            take::<2>(&mut datagram)?;
        }
        if self.format == WireFormat::Ioq3 && take(&mut datagram)? != self.checksum(sequence) {
            return Err(Error::BadChecksum);
        }
        if sequence <= latest {
            return Err(Error::Stale { sequence, latest });
        }
        if marked & FRAGMENT_BIT == 0 {
            if datagram.len() > MAX_MESSAGE {
                return Err(Error::too_long("a message", MAX_MESSAGE));
            }
            message.clear();
            message.extend_from_slice(datagram);
        } else if self.add_fragment(sequence, datagram)? {
            *message = std::mem::take(&mut self.fragments);
        } else {
            return Ok(None);
        }
        if self.format == WireFormat::Legacy {
            self.unscramble(sequence, message, own_command)?;
        }
        self.latest_received = sequence;
        Ok(Some(Received { sequence, dropped: sequence - latest - 1 }))
    }

    /// Returns whether the fragment was its message's last.
    fn add_fragment(&mut self, sequence: u32, mut body: &[u8]) -> Result<bool> {
        let offset = usize::from(u16::from_le_bytes(take(&mut body)?));
        let length = usize::from(u16::from_le_bytes(take(&mut body)?));
        let data = body.get(..length).ok_or(Error::Truncated)?;
        if offset + length > MAX_SENT_MESSAGE {
            return Err(Error::too_long("a fragmented message", MAX_SENT_MESSAGE));
        }
        if sequence != self.fragmented_sequence && offset == 0 {
            self.fragmented_sequence = sequence;
            self.fragments.clear();
        }
        if sequence != self.fragmented_sequence || offset != self.fragments.len() {
            return Err(Error::FragmentGap { sequence });
        }
        self.fragments.extend_from_slice(data);
        Ok(length != FRAGMENT_SIZE)
    }

    fn unscramble<'a>(
        &self,
        sequence: u32,
        message: &mut [u8],
        own_command: impl FnOnce(u32) -> &'a [u8],
    ) -> Result<()> {
        if self.end == End::Client {
            let command = own_command(BitReader::new(message).u32()?);
            scramble::server_message(message, self.challenge, sequence, command);
            return Ok(());
        }
        // This format has no checksum. Without this test, one stray datagram with a high number,
        // say from the client's previous connection, would make all the real ones look late.
        let header = read_client_header(message)?;
        if header.acknowledged_message >= self.next_sequence {
            return Err(Error::UnsentAcknowledged(header.acknowledged_message));
        }
        let command = own_command(header.acknowledged_command);
        scramble::client_message(message, self.challenge, header, command);
        Ok(())
    }
}

fn read_client_header(message: &[u8]) -> Result<ClientHeader> {
    ClientHeader::read(&mut BitReader::new(message))
}

/// Removes the first `N` bytes.
pub(crate) fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk().ok_or(Error::Truncated)?;
    *bytes = rest;
    Ok(*first)
}
