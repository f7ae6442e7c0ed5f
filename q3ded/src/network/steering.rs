//! Gives players' input a socket of its own on Linux, so that it can gather without waking the
//! server while a query still does.
//!
//! Two sockets share the port, and a filter chooses between them by a datagram's first four bytes.
//! See `SO_REUSEPORT` and `SO_ATTACH_REUSEPORT_CBPF` in socket(7). The first socket is bound without
//! leave to share, so it is refused a port that another server has.

use std::io;
use std::net::UdpSocket;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::rc::Rc;
use std::task::Context;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter, sock_fprog};
use nix::sys::socket::{getsockopt, setsockopt, sockopt};

use super::plan::unbound;
use crate::watched::Watched;

/// What Linux charges a socket's buffer for a small datagram, with the drivers that give each a
/// whole page.
const CHARGE: usize = 4096 + 512;

const fn step(code: u32, k: u32, skip_if_false: u8) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: skip_if_false, k }
}

/// Gives the socket's number in the order of binding. A datagram that is too short gives 0.
const FILTER: [sock_filter; 4] = [
    step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
    step(BPF_JMP | BPF_JEQ | BPF_K, u32::MAX, 1),
    step(BPF_RET | BPF_K, 0, 0),
    step(BPF_RET | BPF_K, 1, 0),
];

/// The socket that gets every datagram which is not connectionless.
pub struct InputSocket {
    socket: Rc<OwnedFd>,
    watched: Option<Watched>,
    /// How many small datagrams it is sure to hold.
    pub room: u32,
}

impl InputSocket {
    /// Opens it on the port of `first`. `prepare` sets its options before anything can arrive.
    pub fn beside(
        first: &UdpSocket,
        prepare: impl FnOnce(&UdpSocket) -> io::Result<()>,
    ) -> io::Result<Self> {
        let address = first.local_addr()?;
        let second = UdpSocket::from(unbound(address)?);
        prepare(&second)?;
        let room = (getsockopt(&second, sockopt::RcvBuf)? / CHARGE) as u32;
        let mut filter = FILTER;
        let program = sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        let share = || {
            setsockopt(first, sockopt::ReusePort, &true)?;
            setsockopt(&second, sockopt::ReusePort, &true)?;
            socket2::SockRef::from(&second).bind(&address.into())?;
            setsockopt(first, sockopt::AttachReusePortCbpf, &program).map_err(io::Error::from)
        };
        share().inspect_err(|_| _ = setsockopt(first, sockopt::ReusePort, &false))?;
        Ok(Self { socket: Rc::new(second.into()), watched: None, room })
    }

    /// Says whether input wakes the server. If the system refuses, input is still read each frame.
    pub fn watch(&mut self, is_wanted: bool) {
        if is_wanted != self.watched.is_some() {
            self.watched = is_wanted.then(|| Watched::new(Rc::clone(&self.socket)).ok()).flatten();
        }
    }

    /// Whether it is watched, and anything has arrived since the last call that said so.
    pub fn take_readiness(&self, context: &mut Context<'_>) -> bool {
        self.watched.as_ref().is_some_and(|watched| watched.take_readiness(context))
    }
}

impl AsFd for InputSocket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
