//! Sequencing, fragments and the guards of both wire formats.

use q3_net::limits::{FRAGMENT_SIZE, MAX_DATAGRAM, MAX_SENT_MESSAGE};
use q3_net::{ClientHeader, ClientWriter, Error, Netchan, Received, Result, WireFormat};

const FORMATS: [WireFormat; 2] = [WireFormat::Legacy, WireFormat::Ioq3];
const COMMAND: &[u8] = b"say 100% \xe9";

fn ends(format: WireFormat) -> (Netchan, Netchan) {
    (Netchan::server(format, -77_123, 4242), Netchan::client(format, -77_123, 4242))
}

/// A message whose header is all zero, whichever end reads it.
fn message(length: usize) -> Vec<u8> {
    (0..length).map(|index| if index < 3 { 0xaa } else { index as u8 }).collect()
}

fn datagrams(sender: &mut Netchan) -> Vec<Vec<u8>> {
    let next = || {
        let mut datagram = Vec::new();
        sender.write_datagram(&mut datagram).map(|_| datagram)
    };
    std::iter::from_fn(next).collect()
}

fn send(sender: &mut Netchan, message: &[u8]) -> Vec<Vec<u8>> {
    sender.send(message, COMMAND).unwrap();
    datagrams(sender)
}

fn receive(receiver: &mut Netchan, datagram: &[u8]) -> Result<Option<(Received, Vec<u8>)>> {
    let mut message = vec![1, 2, 3];
    // The other end's copy of the command has been through the rules for text.
    let received = receiver.receive(datagram, &mut message, |_| b"say 100. .")?;
    Ok(received.map(|received| (received, message)))
}

#[test]
fn messages_of_every_kind_of_length_cross_both_ways() {
    for (format, from_server) in FORMATS.into_iter().flat_map(|f| [(f, true), (f, false)]) {
        let (server, client) = ends(format);
        let (mut sender, mut receiver) =
            if from_server { (server, client) } else { (client, server) };
        for (length, sequence) in
            [13, 1299, 1300, 1301, 2600, MAX_SENT_MESSAGE].into_iter().zip(1..)
        {
            let sent = send(&mut sender, &message(length));
            assert_eq!(sent.len(), length / FRAGMENT_SIZE + 1);
            assert!(sent.iter().all(|datagram| datagram.len() <= MAX_DATAGRAM));
            assert!(from_server || sent.iter().all(|d| Netchan::peek_qport(d) == Some(4242)));
            let mut results: Vec<_> =
                sent.iter().map(|d| receive(&mut receiver, d).unwrap()).collect();
            let whole = (Received { sequence, dropped: 0 }, message(length));
            assert_eq!(results.pop(), Some(Some(whole)));
            assert!(results.iter().all(Option::is_none));
        }
    }
}

#[test]
fn a_message_waits_behind_the_fragments_of_another() {
    for (mut server, mut client) in FORMATS.map(ends) {
        assert_eq!(server.send(&message(3000), COMMAND), Ok(1));
        let mut first = Vec::new();
        server.write_datagram(&mut first);
        assert_eq!(server.send(&message(50), COMMAND), Ok(2));
        let all = [first].into_iter().chain(datagrams(&mut server));
        let arrived: Vec<_> =
            all.filter_map(|d| Some(receive(&mut client, &d).unwrap()?.1)).collect();
        assert_eq!(arrived, [message(3000), message(50)]);
        assert!(!server.has_pending());
    }
}

#[test]
fn losses_are_counted_and_late_datagrams_refused() {
    let (mut server, mut client) = ends(WireFormat::Ioq3);
    let [late, broken, last] = [20, 3000, 20].map(|length| send(&mut server, &message(length)));
    assert_eq!(receive(&mut client, &broken[0]), Ok(None));
    assert_eq!(receive(&mut client, &broken[2]), Err(Error::FragmentGap { sequence: 2 }));
    let (received, _) = receive(&mut client, &last[0]).unwrap().unwrap();
    assert_eq!(received, Received { sequence: 3, dropped: 2 });
    assert_eq!(receive(&mut client, &late[0]), Err(Error::Stale { sequence: 1, latest: 3 }));
    assert_eq!(receive(&mut client, &last[0]), Err(Error::Stale { sequence: 3, latest: 3 }));
}

#[test]
fn a_datagram_of_another_connection_does_no_harm() {
    for (format, error) in
        FORMATS.into_iter().zip([Error::UnsentAcknowledged(500), Error::BadChecksum])
    {
        let (mut server, mut client) = ends(format);
        let mut stranger = Netchan::client(format, 99, 4242);
        let mut writer = ClientWriter::default();
        writer.begin(ClientHeader { acknowledged_message: 500, ..ClientHeader::default() });
        let stray = writer.finish().unwrap();
        let stray = (0..100).flat_map(|_| send(&mut stranger, stray)).last().unwrap();
        assert_eq!(receive(&mut server, &stray), Err(error));
        assert!(receive(&mut server, &send(&mut client, &message(20))[0]).unwrap().is_some());
    }
}

#[test]
fn cut_fragments_are_refused() {
    for (mut server, mut client) in FORMATS.map(ends) {
        let fragment = send(&mut client, &message(2000)).remove(0);
        for length in 0..fragment.len() {
            assert_eq!(receive(&mut server, &fragment[..length]), Err(Error::Truncated));
        }
    }
}

#[test]
fn what_is_queued_is_bounded() {
    let (mut server, _) = ends(WireFormat::Ioq3);
    let bytes = MAX_SENT_MESSAGE + 1;
    assert_eq!(server.send(&message(bytes), b""), Err(Error::Overflow { bytes }));
    let error = (0..100).find_map(|_| server.send(&message(16000), b"").err());
    assert_eq!(error, Some(Error::Backlog { bytes: 8 * 16000 }));
}
