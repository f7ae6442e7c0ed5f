//! A web server on loopback that notes what it is sent.

use std::io::Read;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use super::*;

pub struct Mock {
    pub address: SocketAddr,
    /// The method and the path of each request, and its body.
    requests: Receiver<(String, Value)>,
}

impl Mock {
    /// Answers with each of `statuses` in turn, and then with 200.
    pub fn start(statuses: &'static [u16]) -> Self {
        let (listener, (sender, requests)) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
        let address = listener.local_addr().unwrap();
        let serve = move |(stream, status): (TcpStream, &u16)| {
            let mut reader = BufReader::new(&stream);
            let head: Vec<_> = reader
                .by_ref()
                .lines()
                .map_while(Result::ok)
                .take_while(|it| !it.is_empty())
                .collect();
            let length =
                head.iter().find_map(|it| it.strip_prefix("content-length: ")?.parse().ok())?;
            let body = serde_json::from_reader(reader.take(length)).ok()?;
            write!(&stream, "HTTP/1.1 {status} X\r\ncontent-length: 0\r\n\r\n").ok()?;
            sender.send((head[0].trim_end_matches(" HTTP/1.1").into(), body)).ok()
        };
        thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .zip(statuses.iter().chain([200].iter().cycle()))
                .try_for_each(serve)
        });
        Self { address, requests }
    }

    #[track_caller]
    pub fn next(&self) -> (String, Value) {
        self.requests.recv_timeout(PATIENCE).unwrap()
    }
}
