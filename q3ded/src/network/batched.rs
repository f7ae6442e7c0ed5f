//! Linux's socket: many datagrams per system call, each stamped by the kernel as it arrives.
#![allow(unsafe_code)]

use std::io::{self, ErrorKind};
use std::mem::{self, MaybeUninit};
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV6, UdpSocket};
use std::os::fd::{AsFd, AsRawFd};
use std::task::Context;
use std::time::Duration;
use std::{ptr, slice};

use nix::sys::socket::{setsockopt, sockopt};

use super::{Datagram, MAX_DATAGRAM, MAX_PER_WAKE};
use crate::clock::since_1970;
use crate::watched::Watched;

/// Datagrams per read. A millisecond brings 8 from a full server.
const BATCH: usize = 32;
/// Holds a usual message of input. Those of one read then share a page, where each page that is
/// touched after a sleep costs about as much as decoding a message.
const SHORT: usize = 112;
/// The kernel stamps with the wall clock, so a greater age means that the clock was set.
const MAX_AGE: Duration = Duration::from_secs(1);

/// A non-blocking UDP socket.
pub struct Socket {
    socket: Watched,
    _slots: Vec<MaybeUninit<Slot>>,
    _long_buffers: Vec<MaybeUninit<LongBuffer>>,
    /// One for each slot, pointing into it.
    headers: Vec<libc::mmsghdr>,
    outgoing: Vec<Outgoing>,
    outgoing_headers: Vec<libc::mmsghdr>,
}

/// Room for one datagram.
#[repr(C)]
struct Slot {
    /// `start`, and then a [`LongBuffer`].
    parts: [libc::iovec; 2],
    from: Address,
    stamp: Stamp,
    start: [u8; SHORT],
}

/// The kernel puts the rest of a longer datagram here, after a gap for its start.
type LongBuffer = [u8; MAX_DATAGRAM];

/// The one control message that is asked for. Its header needs no padding on Linux.
#[repr(C)]
struct Stamp {
    header: libc::cmsghdr,
    time: libc::timespec,
}

struct Outgoing {
    part: libc::iovec,
    to: Address,
}

impl Socket {
    /// Registers `socket` with the current runtime.
    pub fn new(socket: UdpSocket) -> io::Result<Self> {
        // Without stamps, pings are merely up to a millisecond longer.
        let _ = setsockopt(&socket, sockopt::ReceiveTimestampns, &true);
        let mut slots: Vec<_> = Box::new_uninit_slice(BATCH).into();
        let mut long_buffers: Vec<_> = Box::new_uninit_slice(BATCH).into();
        Ok(Self {
            socket: Watched::new(socket.into())?,
            headers: slots.iter_mut().zip(&mut long_buffers).map(receiving_header).collect(),
            _slots: slots,
            _long_buffers: long_buffers,
            outgoing: Vec::new(),
            outgoing_headers: Vec::new(),
        })
    }

    /// Whether anything has arrived since the last call that said so.
    pub fn take_readiness(&self, context: &mut Context<'_>) -> bool {
        self.socket.take_readiness(context)
    }

    /// Reads up to [`MAX_PER_WAKE`] datagrams, and says how many.
    pub fn receive(&mut self, mut deliver: impl FnMut(Datagram<'_>)) -> usize {
        let mut total = 0;
        while total < MAX_PER_WAKE {
            let count = self.receive_batch(&mut deliver);
            total += count;
            // A short batch shows that the queue is empty, which saves a call to find that out.
            if count < BATCH {
                break;
            }
        }
        total
    }

    fn receive_batch(&mut self, mut deliver: impl FnMut(Datagram<'_>)) -> usize {
        let (socket, headers) = (self.socket.as_fd().as_raw_fd(), self.headers.as_mut_ptr());
        // SAFETY: there are BATCH headers. Each points into its own slot and long buffer with the
        // true sizes, and those stay where they are on the heap for as long as `self` lives.
        let count = unsafe { libc::recvmmsg(socket, headers, BATCH as _, 0, ptr::null_mut()) };
        let Ok(count) = usize::try_from(count) else { return 0 };
        let now = since_1970();
        for header in &mut self.headers[..count] {
            // SAFETY: the kernel has just filled this header, and nothing writes to its slot until
            // the next call.
            if let Some(datagram) = unsafe { received(header, now) } {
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
        }));
        self.outgoing_headers.clear();
        let headers = self.outgoing.iter_mut().map(|it| header(&raw mut it.to, &raw mut it.part));
        self.outgoing_headers.extend(headers);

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
                Err(cause) => {
                    outcome = Err((self.outgoing[done].to.into(), cause));
                    done += 1;
                }
            }
        }
        outcome
    }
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
        header.msg_hdr.msg_control = (&raw mut (*slot).stamp).cast();
        reset_lengths(&mut header.msg_hdr);
        header
    }
}

/// The kernel replaces these sizes with how much it used.
fn reset_lengths(header: &mut libc::msghdr) {
    header.msg_namelen = size_of::<Address>() as _;
    header.msg_controllen = size_of::<Stamp>() as _;
}

/// The datagram behind `header`, unless it was too long.
///
/// # Safety
/// `header` comes from [`receiving_header`], and `recvmmsg` has filled it.
unsafe fn received(header: &libc::mmsghdr, now: Duration) -> Option<Datagram<'_>> {
    let message = &header.msg_hdr;
    if message.msg_flags & libc::MSG_TRUNC != 0 {
        return None;
    }
    let is_stamped = message.msg_controllen as u64 == size_of::<Stamp>() as u64;
    // SAFETY: the kernel wrote the address, `msg_len` bytes, and `msg_controllen` bytes of stamp.
    // The second part has a gap of SHORT bytes before it, and nothing else refers to that.
    let (from, bytes, stamp) = unsafe {
        let [mut start, rest] =
            [0, 1].map(|part| (*message.msg_iov.add(part)).iov_base.cast::<u8>());
        if header.msg_len as usize > SHORT {
            start.copy_to_nonoverlapping(rest.sub(SHORT), SHORT);
            start = rest.sub(SHORT);
        }
        let stamp = is_stamped.then(|| (*message.msg_control.cast::<Stamp>()).time);
        (
            *message.msg_name.cast::<Address>(),
            slice::from_raw_parts(start, header.msg_len as _),
            stamp,
        )
    };
    let age = stamp.and_then(|at| now.checked_sub(Duration::new(at.tv_sec as _, at.tv_nsec as _)));
    Some(Datagram {
        from: from.into(),
        bytes,
        age: age.filter(|age| *age < MAX_AGE).unwrap_or_default(),
    })
}

/// A socket address of either family, a fifth the size of `sockaddr_storage`.
#[repr(C)]
#[derive(Clone, Copy)]
union Address {
    v4: libc::sockaddr_in,
    v6: libc::sockaddr_in6,
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        // SAFETY: both variants are plain integers.
        let mut raw: Self = unsafe { mem::zeroed() };
        match address {
            SocketAddr::V4(address) => {
                raw.v4.sin_family = libc::AF_INET as _;
                raw.v4.sin_port = address.port().to_be();
                raw.v4.sin_addr.s_addr = address.ip().to_bits().to_be();
            }
            SocketAddr::V6(address) => {
                raw.v6.sin6_family = libc::AF_INET6 as _;
                raw.v6.sin6_port = address.port().to_be();
                raw.v6.sin6_addr.s6_addr = address.ip().octets();
                raw.v6.sin6_scope_id = address.scope_id();
            }
        }
        raw
    }
}

impl From<Address> for SocketAddr {
    fn from(raw: Address) -> Self {
        // SAFETY: both variants are plain integers, and an address starts out as zeroes.
        let (v4, v6) = unsafe { (raw.v4, raw.v6) };
        let port = u16::from_be(v4.sin_port);
        if i32::from(v4.sin_family) == libc::AF_INET {
            (Ipv4Addr::from_bits(u32::from_be(v4.sin_addr.s_addr)), port).into()
        } else {
            SocketAddrV6::new(v6.sin6_addr.s6_addr.into(), port, 0, v6.sin6_scope_id).into()
        }
    }
}
