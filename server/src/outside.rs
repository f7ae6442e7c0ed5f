//! What passes between the server and the program around it.

use std::net::SocketAddr;
use std::ops::Range;
use std::time::Duration;

use q3_abi::CalendarTime;
use q3_base::ByteSlice;
use q3_net::connectionless::Reply;
use q3_net::limits::MAX_PRINT;

use crate::metrics::Flow;

/// The server's only source of time. Tests supply one that they can jump.
pub trait Clock {
    /// The time since the program started. It never goes back.
    fn now(&self) -> Duration;
    /// The date and the time of day.
    fn calendar(&self) -> Calendar;
    /// The same moment as time since 1970, with fractions of a second if the clock has them.
    fn since_1970(&self) -> Duration {
        Duration::from_secs(self.calendar().unix.try_into().unwrap_or(0))
    }
}

/// A moment as people name it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Calendar {
    /// Seconds since 1970, in UTC.
    pub unix: i64,
    /// The same moment in the local time zone.
    pub local: CalendarTime,
}

/// Something that only the program around the server can do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// Look up a host name, and pass the answer to the server's `resolved`.
    Resolve {
        /// The name, without a port.
        host: String,
    },
    /// Close the sockets and open them again from the `net_*` settings.
    RestartNetwork,
    /// Send what is in the outbox, then end the process.
    Exit {
        /// False if a supervisor should take note.
        success: bool,
    },
}

/// What the program around the server may put off, without anyone being able to tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slack {
    /// Nothing: someone is joining or downloading, and is answered between frames.
    None,
    /// Players' input, until the frame at this time. Connectionless packets never wait.
    InputUntil(Duration),
    /// The frames themselves, for up to [`Self::MAX_VACANCY`], since nobody plays or watches. Call
    /// the server's `make_up_frames` before anything else.
    Vacant,
}

impl Slack {
    /// How long a vacant server's frames may wait.
    pub const MAX_VACANCY: Duration = Duration::from_secs(1);
}

/// The datagrams that are waiting to be sent, packed into one buffer.
#[derive(Debug, Default)]
pub struct Outbox {
    bytes: Vec<u8>,
    datagrams: Vec<(SocketAddr, Range<usize>)>,
    total: Flow,
}

impl Outbox {
    /// Each datagram and its destination, oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (SocketAddr, &[u8])> {
        self.datagrams.iter().map(|(to, range)| (*to, &self.bytes[range.clone()]))
    }

    /// Whether there is nothing to send.
    pub fn is_empty(&self) -> bool {
        self.datagrams.is_empty()
    }

    /// Forgets the datagrams, keeping the buffer.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.datagrams.clear();
    }

    /// All that has ever been put in.
    pub(crate) fn total(&self) -> Flow {
        self.total
    }

    /// Adds the datagram that `write` appends to the buffer, and gives its length.
    pub(crate) fn push_with(&mut self, to: SocketAddr, write: impl FnOnce(&mut Vec<u8>)) -> usize {
        let start = self.bytes.len();
        write(&mut self.bytes);
        self.datagrams.push((to, start..self.bytes.len()));
        self.total.count(self.bytes.len() - start);
        self.bytes.len() - start
    }

    /// Adds a datagram that another port has made.
    pub fn push(&mut self, to: SocketAddr, datagram: &[u8]) {
        self.push_with(to, |bytes| bytes.extend_from_slice(datagram));
    }

    /// Adds a connectionless packet.
    pub fn reply(&mut self, to: SocketAddr, reply: Reply<'_>) {
        self.push_with(to, |bytes| reply.write(bytes));
    }

    /// Tells a client why it cannot join.
    pub fn refuse(&mut self, to: SocketAddr, reason: impl AsRef<[u8]>) {
        let text = [q3_base::text::cut(reason.as_ref(), MAX_PRINT), b"\n"].concat();
        self.reply(to, Reply::Print(text.as_bstr()));
    }
}
