//! Linux's socket: many datagrams per system call, each stamped by the kernel as it arrives.
//!
//! A socket that is bound to every address answers each peer from the address that it wrote to.
#![allow(unsafe_code)]

use std::io::{self, ErrorKind};
use std::mem::{self, MaybeUninit};
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::task::Context;
use std::time::Duration;
use std::{ptr, slice};

use nix::sys::socket::{setsockopt, sockopt};
use q3_net::connectionless::is_connectionless;
use tracing::debug;

use super::address::Address;
use super::control::{self, Arrival};
use super::sources::Sources;
use super::steering::InputSocket;
use super::{Datagram, MAX_DATAGRAM, MAX_PER_WAKE, Traffic};
use crate::clock::since_1970;
use crate::watched::Watched;

/// Datagrams per read.
const BATCH: usize = 32;
/// The bytes of a datagram that go into its slot, which is enough for a player's usual input. Small
/// slots keep a read within few pages. After a sleep, each page costs as much as decoding a message.
const SHORT: usize = 112;

/// A non-blocking UDP socket.
pub struct Socket {
    socket: Watched,
    input: Option<InputSocket>,
    _slots: Vec<MaybeUninit<Slot>>,
    _long_buffers: Vec<MaybeUninit<LongBuffer>>,
    /// One for each slot, pointing into it.
    headers: Vec<libc::mmsghdr>,
    /// It stays empty if the socket is bound to one address.
    sources: Sources,
    outgoing: Vec<Outgoing>,
    outgoing_headers: Vec<libc::mmsghdr>,
}

/// Room for one datagram.
#[repr(C)]
struct Slot {
    /// `start`, and then a [`LongBuffer`].
    parts: [libc::iovec; 2],
    from: Address,
    control: control::Room,
    start: [u8; SHORT],
}

/// The kernel puts the rest of a longer datagram here, after a gap for its start.
type LongBuffer = [u8; MAX_DATAGRAM];

struct Outgoing {
    part: libc::iovec,
    to: Address,
    source: Option<IpAddr>,
    control: control::Room,
}

impl Socket {
    /// Registers `socket` with the current runtime.
    pub fn new(socket: UdpSocket) -> io::Result<Self> {
        // Without stamps, pings are merely up to a millisecond longer.
        let _ = ask_for_details(&socket, socket.local_addr()?.ip());
        let mut slots: Vec<_> = Box::new_uninit_slice(BATCH).into();
        let mut long_buffers: Vec<_> = Box::new_uninit_slice(BATCH).into();
        Ok(Self {
            socket: Watched::new(OwnedFd::from(socket))?,
            input: None,
            headers: slots.iter_mut().zip(&mut long_buffers).map(receiving_header).collect(),
            _slots: slots,
            _long_buffers: long_buffers,
            sources: Sources::default(),
            outgoing: Vec::new(),
            outgoing_headers: Vec::new(),
        })
    }

    /// Moves players' input to a second socket, if the system can do that and can stamp it.
    pub fn separate_input(socket: UdpSocket) -> io::Result<Self> {
        let local = socket.local_addr()?.ip();
        let input = InputSocket::beside(&socket, |second| ask_for_details(second, local));
        let input =
            input.inspect_err(|cause| debug!("input shares one socket with queries: {cause}"));
        Ok(Self { input: input.ok(), ..Self::new(socket)? })
    }

    /// How many datagrams of input can gather, if that has a socket of its own.
    pub fn input_room(&self) -> Option<u32> {
        self.input.as_ref().map(|input| input.room)
    }

    /// Says whether input on its own socket wakes the server.
    pub fn wake_for_input(&mut self, is_wanted: bool) {
        if let Some(input) = &mut self.input {
            input.watch(is_wanted);
        }
    }

    /// Whether anything has arrived since the last call that said so.
    pub fn take_readiness(&self, context: &mut Context<'_>) -> bool {
        self.socket.take_readiness(context)
            | self.input.as_ref().is_some_and(|input| input.take_readiness(context))
    }

    /// Reads all that input's own socket had at the wall-clock time `now`. What has come since is
    /// read only up to a limit.
    pub fn receive_input(
        &mut self,
        now: Duration,
        mut deliver: impl FnMut(Datagram<'_>),
    ) -> Traffic {
        let Some(socket) = self.input.as_ref().map(|input| input.as_fd().as_raw_fd()) else {
            return Traffic::Nothing;
        };
        let (mut total, mut age) = (0, Duration::MAX);
        loop {
            let mut old = 0;
            let count = self.receive_batch(socket, now, |datagram| {
                // Setting the wall clock must not make a datagram older than the one before it.
                age = age.min(datagram.age);
                old += usize::from(!age.is_zero());
                // Both sockets get a broadcast, such as a LAN scan.
                if !is_connectionless(datagram.bytes) {
                    deliver(Datagram { age, ..datagram });
                }
            });
            total += count;
            if count < BATCH {
                return Traffic::of(total).min(Traffic::Drained);
            } else if old == 0 && total >= MAX_PER_WAKE {
                return Traffic::Backlog;
            }
        }
    }

    /// Reads up to [`MAX_PER_WAKE`] datagrams, and says how many.
    pub fn receive(&mut self, mut deliver: impl FnMut(Datagram<'_>)) -> usize {
        let (socket, now, mut total) = (self.socket.as_fd().as_raw_fd(), since_1970(), 0);
        while total < MAX_PER_WAKE {
            let count = self.receive_batch(socket, now, &mut deliver);
            total += count;
            // A short batch shows that the queue is empty, which saves a call to find that out.
            if count < BATCH {
                break;
            }
        }
        total
    }

    fn receive_batch(
        &mut self,
        socket: RawFd,
        now: Duration,
        mut deliver: impl FnMut(Datagram<'_>),
    ) -> usize {
        let headers = self.headers.as_mut_ptr();
        // SAFETY: there are BATCH headers. Each points into its own slot and long buffer with the
        // true sizes, and those stay where they are on the heap for as long as `self` lives.
        let count = unsafe { libc::recvmmsg(socket, headers, BATCH as _, 0, ptr::null_mut()) };
        let Ok(count) = usize::try_from(count) else { return 0 };
        for header in &mut self.headers[..count] {
            // SAFETY: the kernel has just filled this header, and nothing writes to its slot until
            // the next call.
            if let Some((datagram, local)) = unsafe { received(header, now) } {
                if let Some(local) = local {
                    self.sources.note(datagram.from, local);
                }
                deliver(datagram);
            }
            reset_lengths(&mut header.msg_hdr);
        }
        count
    }

    /// Tries to send every datagram, and gives the last failure.
    pub fn send<'a>(
        &mut self,
        datagrams: impl Iterator<Item = (SocketAddr, &'a [u8])>,
    ) -> Result<(), (SocketAddr, io::Error)> {
        self.outgoing.clear();
        self.outgoing.extend(datagrams.map(|(to, bytes)| Outgoing {
            part: libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() },
            to: to.into(),
            source: self.sources.choose(to, bytes),
            control: control::Room::EMPTY,
        }));
        self.outgoing_headers.clear();
        self.outgoing_headers.extend(self.outgoing.iter_mut().map(|it| {
            let mut header = header(&raw mut it.to, &raw mut it.part);
            if let Some(source) = it.source {
                control::set_source(&mut header.msg_hdr, &mut it.control, source);
            }
            header
        }));

        let (mut done, mut outcome) = (0, Ok(()));
        while let rest @ [_, ..] = &mut self.outgoing_headers[done..] {
            // SAFETY: each header points into `outgoing`, which has not changed since, and from
            // there to bytes that are borrowed for this whole call. The kernel only reads those.
            let sent = unsafe {
                libc::sendmmsg(
                    self.socket.as_fd().as_raw_fd(),
                    rest.as_mut_ptr(),
                    rest.len() as _,
                    0,
                )
            };
            match usize::try_from(sent).map_err(|_| io::Error::last_os_error()) {
                Ok(sent) => done += sent,
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                // The machine may have lost that address, so try again and let the system choose.
                Err(cause)
                    if cause.kind() != ErrorKind::WouldBlock
                        && rest[0].msg_hdr.msg_controllen > 0 =>
                {
                    rest[0].msg_hdr.msg_controllen = 0;
                    self.sources.forget(self.outgoing[done].to.into());
                }
                Err(cause) => {
                    outcome = Err((self.outgoing[done].to.into(), cause));
                    done += 1;
                }
            }
        }
        outcome
    }
}

/// Asks for each datagram's time of arrival, and for the address that it was sent to unless that can
/// only be `local`.
fn ask_for_details(socket: &UdpSocket, local: IpAddr) -> io::Result<()> {
    // Without these, as under some emulators, the system chooses the address to answer from.
    let _ = match local {
        IpAddr::V4(it) if it.is_unspecified() => setsockopt(socket, sockopt::Ipv4PacketInfo, &true),
        IpAddr::V6(it) if it.is_unspecified() => {
            setsockopt(socket, sockopt::Ipv6RecvPacketInfo, &true)
        }
        _ => Ok(()),
    };
    Ok(setsockopt(socket, sockopt::ReceiveTimestampns, &true)?)
}

fn header(address: *mut Address, part: *mut libc::iovec) -> libc::mmsghdr {
    // SAFETY: the header is integers and nullable pointers.
    let mut header: libc::mmsghdr = unsafe { mem::zeroed() };
    header.msg_hdr.msg_name = address.cast();
    header.msg_hdr.msg_namelen = size_of::<Address>() as _;
    header.msg_hdr.msg_iov = part;
    header.msg_hdr.msg_iovlen = 1;
    header
}

fn receiving_header(
    (slot, long): (&mut MaybeUninit<Slot>, &mut MaybeUninit<LongBuffer>),
) -> libc::mmsghdr {
    let slot = slot.as_mut_ptr();
    // SAFETY: every pointer is into `slot` or `long`, and no reference to uninitialised bytes is
    // made. The address is zeroed because IPv4 fills only part of it.
    unsafe {
        let (start, rest) = (&raw mut (*slot).start, long.as_mut_ptr().byte_add(SHORT));
        (&raw mut (*slot).parts).write([
            libc::iovec { iov_base: start.cast(), iov_len: SHORT },
            libc::iovec { iov_base: rest.cast(), iov_len: MAX_DATAGRAM - SHORT },
        ]);
        (&raw mut (*slot).from).write_bytes(0, 1);
        let mut header = header(&raw mut (*slot).from, (&raw mut (*slot).parts).cast());
        header.msg_hdr.msg_iovlen = 2;
        header.msg_hdr.msg_control = (&raw mut (*slot).control).cast();
        reset_lengths(&mut header.msg_hdr);
        header
    }
}

/// The kernel replaces these sizes with how much it used.
fn reset_lengths(header: &mut libc::msghdr) {
    header.msg_namelen = size_of::<Address>() as _;
    header.msg_controllen = size_of::<control::Room>() as _;
}

/// The datagram behind `header` and the address to answer it from, unless it was too long.
///
/// # Safety
/// `header` comes from [`receiving_header`], and `recvmmsg` has filled it.
unsafe fn received(
    header: &libc::mmsghdr,
    now: Duration,
) -> Option<(Datagram<'_>, Option<IpAddr>)> {
    let message = &header.msg_hdr;
    if message.msg_flags & libc::MSG_TRUNC != 0 {
        return None;
    }
    // SAFETY: the kernel wrote the address, `msg_len` bytes, and the control messages.
    // The second part has a gap of SHORT bytes before it, and nothing else refers to that.
    let (from, bytes, Arrival { time, local }) = unsafe {
        let [mut start, rest] =
            [0, 1].map(|part| (*message.msg_iov.add(part)).iov_base.cast::<u8>());
        if header.msg_len as usize > SHORT {
            start.copy_to_nonoverlapping(rest.sub(SHORT), SHORT);
            start = rest.sub(SHORT);
        }
        (
            *message.msg_name.cast::<Address>(),
            slice::from_raw_parts(start, header.msg_len as _),
            control::read(message),
        )
    };
    let age = time.and_then(|time| now.checked_sub(time));
    Some((Datagram { from: from.into(), bytes, age: age.unwrap_or_default() }, local))
}
