//! How long a server takes to answer those who are not playing.

use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::thread;
use std::time::{Duration, Instant};

use crate::Result;
use crate::server::ADDRESS;

const REQUESTS: [&str; 3] = ["getinfo x", "getchallenge 1 Quake3Arena", "rcon bench echo x"];
const COUNT: u8 = 9;
/// The peers answer ten a second. This is no multiple of a frame, so each meets another part of one.
const INTERVAL: Duration = Duration::from_millis(103);

/// Asks while `work` runs for the time that it is given, and gives each answer's milliseconds.
pub fn time_during<T>(work: impl FnOnce(Duration) -> T) -> Result<(Vec<f64>, T)> {
    thread::scope(|scope| {
        let asking = scope.spawn(|| (0..COUNT).map(ask).collect::<io::Result<_>>());
        let outcome = work(INTERVAL * u32::from(COUNT + 1));
        let times = asking.join().map_err(|_| "the thread that asks has panicked")?;
        Ok((times.map_err(|cause| format!("a query got no answer: {cause}"))?, outcome))
    })
}

fn ask(number: u8) -> io::Result<f64> {
    thread::sleep(INTERVAL);
    let socket = UdpSocket::bind((Ipv4Addr::new(127, 3, number, 1), 0))?;
    socket.set_read_timeout(Some(Duration::from_secs(5)))?;
    let request = REQUESTS[usize::from(number) % REQUESTS.len()];
    let (packet, start) = ([b"\xff\xff\xff\xff", request.as_bytes()].concat(), Instant::now());
    socket.send_to(&packet, ADDRESS)?;
    socket.recv(&mut [0; 2048])?;
    Ok(start.elapsed().as_secs_f64() * 1000.0)
}
