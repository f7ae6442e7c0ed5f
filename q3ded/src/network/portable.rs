//! A socket that makes one system call per datagram.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::task::Context;
use std::time::Duration;

use tokio::io::Interest;

use super::{Datagram, MAX_DATAGRAM, MAX_PER_WAKE};

/// A non-blocking UDP socket.
pub struct Socket {
    /// Used only to wait, because tokio will not read or write until it has seen an event.
    watched: tokio::net::UdpSocket,
    direct: UdpSocket,
    /// One byte longer than allowed, to tell a datagram that was cut off.
    buffer: Vec<u8>,
}

impl Socket {
    /// Registers `socket` with the current runtime.
    pub fn new(socket: UdpSocket) -> io::Result<Self> {
        let watched = tokio::net::UdpSocket::from_std(socket.try_clone()?)?;
        Ok(Self { watched, direct: socket, buffer: vec![0; MAX_DATAGRAM + 1] })
    }

    /// Whether anything has arrived since the last call that said so.
    pub fn take_readiness(&self, context: &mut Context<'_>) -> bool {
        self.watched.poll_recv_ready(context).is_ready()
    }

    /// Reads up to [`MAX_PER_WAKE`] datagrams, and says how many.
    pub fn receive(&mut self, mut deliver: impl FnMut(Datagram<'_>)) -> usize {
        for count in 0..MAX_PER_WAKE {
            match self.direct.recv_from(&mut self.buffer) {
                Ok((length @ ..=MAX_DATAGRAM, from)) => {
                    deliver(Datagram { from, bytes: &self.buffer[..length], age: Duration::ZERO });
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    // Passing `WouldBlock` to tokio clears its readiness, so that the next poll waits.
                    let _ = self.watched.try_io(Interest::READABLE, || Err::<(), _>(error));
                    return count;
                }
                // Windows reports an oversize datagram (10040), and an earlier send to a closed
                // port (10054), as a failure to receive. Neither harms the socket.
                Ok(_) | Err(_) => {}
            }
        }
        MAX_PER_WAKE
    }

    /// Tries to send every datagram, and gives the last failure.
    pub fn send<'a>(
        &mut self,
        datagrams: impl Iterator<Item = (SocketAddr, &'a [u8])>,
    ) -> Result<(), (SocketAddr, io::Error)> {
        let mut outcome = Ok(());
        for (to, bytes) in datagrams {
            if let Err(cause) = self.direct.send_to(bytes, to) {
                outcome = Err((to, cause));
            }
        }
        outcome
    }
}

/// Only Linux can give input a socket of its own.
#[cfg(not(target_os = "linux"))]
impl Socket {
    pub fn separate_input(socket: UdpSocket) -> io::Result<Self> {
        Self::new(socket)
    }

    pub fn input_room(&self) -> Option<u32> {
        None
    }

    pub fn wake_for_input(&mut self, _: bool) {}

    pub fn receive_input(&mut self, _: Duration, _: impl FnMut(Datagram<'_>)) -> super::Traffic {
        super::Traffic::Nothing
    }
}
