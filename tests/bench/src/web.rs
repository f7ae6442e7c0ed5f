//! Clients of q3ded's web server.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use crate::Result;
use crate::server::ADDRESS;

/// It holds `wrackdm17`, so players of that map may download it.
const PK3: &str = "/baseoa/pak1-maps.pk3";
const PATIENCE: Duration = Duration::from_secs(10);

/// The value of a metric that has no labels.
pub fn metric(name: &str) -> Result<f64> {
    let metrics = io::read_to_string(get("/metrics")?)?;
    let value = metrics.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
    Ok(value.ok_or_else(|| format!("there is no {name} in /metrics"))?.parse()?)
}

/// Keeps `count` downloads going for `time`, while `work` runs. Gives the bytes that they got.
pub fn download_during<T>(
    count: usize,
    time: Duration,
    work: impl FnOnce() -> T,
) -> Result<(u64, T)> {
    let end = Instant::now() + time;
    thread::scope(|scope| {
        let downloads: Vec<_> = (0..count).map(|_| scope.spawn(|| download_until(end))).collect();
        let outcome = work();
        let bytes = downloads.into_iter().map(|it| it.join().expect("a download does not panic"));
        Ok((bytes.sum::<io::Result<u64>>()?, outcome))
    })
}

fn download_until(end: Instant) -> io::Result<u64> {
    let (mut body, mut buffer, mut total) = (get(PK3)?, [0; 1 << 16], 0);
    while Instant::now() < end {
        match body.read(&mut buffer)? {
            0 => body = get(PK3)?,
            length => total += length as u64,
        }
    }
    Ok(total)
}

/// The body of a successful answer. In HTTP/1.0 it is all that follows the head.
fn get(path: &str) -> io::Result<impl Read + use<>> {
    let mut stream = TcpStream::connect(ADDRESS)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes())?;
    let mut answer = BufReader::new(stream);
    let head = answer.by_ref().lines().take_while(|line| !line.as_deref().is_ok_and(str::is_empty));
    match head.collect::<io::Result<Vec<_>>>()?.first() {
        Some(status) if status.ends_with("200 OK") => Ok(answer),
        status => Err(io::Error::other(format!("{path} was answered with {status:?}"))),
    }
}
