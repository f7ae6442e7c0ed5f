//! Each kind of socket against the standard library's, on loopback.

use std::future::poll_fn;
use std::task::Poll;

use super::*;

const PATIENCE: Duration = Duration::from_secs(20);

fn pair(host: &str) -> (UdpSocket, UdpSocket) {
    let [ours, peer] = [(); 2].map(|()| UdpSocket::bind((host, 0)).unwrap());
    ours.set_nonblocking(true).unwrap();
    peer.set_read_timeout(Some(PATIENCE)).unwrap();
    peer.connect(ours.local_addr().unwrap()).unwrap();
    (ours, peer)
}

macro_rules! socket_tests {
    ($name:ident) => {
        mod $name {
            use super::*;
            use crate::network::$name::Socket;

            async fn read(socket: &mut Socket, wanted: usize) -> Vec<(SocketAddr, Vec<u8>)> {
                let mut all = Vec::new();
                loop {
                    let count = socket.receive(|it| all.push((it.from, it.bytes.to_vec())));
                    assert!(count <= MAX_PER_WAKE);
                    if all.len() >= wanted {
                        return all;
                    }
                    let ready = poll_fn(|context| {
                        match count == MAX_PER_WAKE || socket.take_readiness(context) {
                            true => Poll::Ready(()),
                            false => Poll::Pending,
                        }
                    });
                    tokio::time::timeout(PATIENCE, ready).await.unwrap();
                }
            }

            #[tokio::test]
            async fn datagrams_pass_both_ways_in_order() {
                for host in ["127.0.0.1", "::1"] {
                    let (ours, peer) = pair(host);
                    let mut socket = Socket::new(ours).unwrap();
                    let from = peer.local_addr().unwrap();
                    let sent: Vec<_> = (1..150).map(|n| (from, vec![n; usize::from(n)])).collect();
                    sent.iter().for_each(|(_, bytes)| _ = peer.send(bytes).unwrap());
                    assert_eq!(read(&mut socket, sent.len()).await, sent);

                    socket.send(sent.iter().map(|(to, bytes)| (*to, &bytes[..]))).unwrap();
                    for (_, bytes) in &sent {
                        let mut buffer = [0; 256];
                        let length = peer.recv(&mut buffer).unwrap();
                        assert_eq!(buffer[..length], bytes[..]);
                    }
                }
            }

            #[tokio::test]
            async fn failures_cost_only_their_own_datagram() {
                let (ours, peer) = pair("127.0.0.1");
                let mut socket = Socket::new(ours).unwrap();
                let open = peer.local_addr().unwrap();
                let closed = pair("127.0.0.1").0.local_addr().unwrap();
                let datagrams = [(closed, &b"a"[..]), (open, &[0; 70_000]), (open, b"b")];
                assert_eq!(socket.send(datagrams.into_iter()).unwrap_err().0, open);
                assert_eq!(peer.recv(&mut [0; 8]).unwrap(), 1);

                peer.send(&[0; MAX_DATAGRAM + 1]).unwrap();
                peer.send(&[0; MAX_DATAGRAM * 2]).unwrap();
                peer.send(&[7; MAX_DATAGRAM]).unwrap();
                assert_eq!(read(&mut socket, 1).await, [(open, vec![7; MAX_DATAGRAM])]);
            }
        }
    };
}

#[cfg(target_os = "linux")]
socket_tests!(batched);
socket_tests!(portable);

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_kernel_says_how_long_a_datagram_waited() {
    let (ours, peer) = pair("127.0.0.1");
    let mut socket = Socket::new(ours).unwrap();
    let wait = Duration::from_millis(20);
    // The kernel turns stamping on in the background, so the first datagrams may miss it.
    let waited = (0..50).any(|_| {
        peer.send(b"x").unwrap();
        std::thread::sleep(wait);
        let mut age = Duration::ZERO;
        socket.receive(|datagram| age = datagram.age);
        age >= wait / 2
    });
    assert!(waited);
}

/// qemu does not pass the filter on, so there input shares its socket with queries.
#[cfg(all(target_os = "linux", not(target_arch = "aarch64")))]
mod separate_input {
    use std::net::Ipv4Addr;

    use socket2::SockRef;

    use super::*;

    const QUERY: &[u8] = b"\xff\xff\xff\xffgetinfo";

    fn input(socket: &mut Socket) -> Vec<Vec<u8>> {
        let mut all = Vec::new();
        socket.receive_input(since_1970(), |it| all.push(it.bytes.to_vec()));
        all
    }

    fn requests(socket: &mut Socket) -> Vec<Vec<u8>> {
        let mut all = Vec::new();
        socket.receive(|it| all.push(it.bytes.to_vec()));
        all
    }

    async fn wakes_within(socket: &Socket, time: Duration) -> bool {
        let ready = poll_fn(|context| match socket.take_readiness(context) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        });
        tokio::time::timeout(time, ready).await.is_ok()
    }

    #[tokio::test]
    async fn input_gathers_in_order_and_wakes_only_on_request() {
        for host in ["127.0.0.1", "::1"] {
            let (ours, peer) = pair(host);
            let mut socket = Socket::separate_input(ours).unwrap();
            let sent: Vec<_> = (0..200).map(|n| vec![0xff, 0xff, 0xff, n, 0xff]).collect();
            sent.iter().for_each(|bytes| _ = peer.send(bytes).unwrap());
            assert!(!wakes_within(&socket, Duration::from_millis(20)).await);
            peer.send(QUERY).unwrap();
            assert!(wakes_within(&socket, PATIENCE).await);
            assert_eq!(requests(&mut socket), [QUERY]);

            socket.wake_for_input(true);
            assert!(wakes_within(&socket, PATIENCE).await);
            let mut received = input(&mut socket);
            received.extend(input(&mut socket));
            assert_eq!(received, sent);
            socket.wake_for_input(false);
            peer.send(b"input").unwrap();
            assert!(!wakes_within(&socket, Duration::from_millis(20)).await);
        }
    }

    #[tokio::test]
    async fn a_broadcast_is_heard_once() {
        let ours = UdpSocket::bind((Ipv4Addr::new(127, 255, 255, 255), 0)).unwrap();
        ours.set_nonblocking(true).unwrap();
        let (address, peer) = (ours.local_addr().unwrap(), pair("127.0.0.1").0);
        let mut socket = Socket::separate_input(ours).unwrap();
        assert!(socket.input_room().is_some());
        SockRef::from(&peer).set_broadcast(true).unwrap();
        peer.send_to(QUERY, address).unwrap();
        assert!(wakes_within(&socket, PATIENCE).await);
        assert_eq!([input(&mut socket), requests(&mut socket)].concat(), [QUERY]);
    }
}
