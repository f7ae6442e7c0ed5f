//! Queries, the handshake and rcon, as real tools send them.

use proptest::collection::vec;
use proptest::prelude::*;
use q3_base::Info;
use q3_net::Error;
use q3_net::connectionless::{MARKER, PlayerRow, Reply, Request};

fn parse(text: &[u8]) -> Result<Request, Error> {
    Request::parse(&[&MARKER, text].concat())
}

#[test]
fn queries_may_end_in_any_way() {
    for text in ["getstatus", "getstatus\n", "getstatus\0", "GetStatus \r\n", "getstatus\nmore"] {
        assert_eq!(parse(text.as_bytes()), Ok(Request::GetStatus { challenge: "".into() }));
    }
    assert_eq!(parse(b"getinfo a%b"), Ok(Request::GetInfo { challenge: "a.b".into() }));
    let bare = Request::GetChallenge { client_challenge: 0, game: "".into() };
    assert_eq!(parse(b"getchallenge"), Ok(bare));
    assert_eq!(parse(b"rconx y"), Ok(Request::Other("rconx y".into())));
    assert_eq!(Request::parse(b"\xff\xff\xff"), Err(Error::NotConnectionless));
}

#[test]
fn a_querys_challenge_is_capped() {
    let query = |length| parse(format!("getinfo {}", "x".repeat(length)).as_bytes());
    assert!(query(128).is_ok());
    assert_eq!(query(129).unwrap_err().to_string(), "a query's challenge is longer than 128 bytes");
}

#[test]
fn rcon_keeps_the_password_and_the_command_whole() {
    let cases: [(&[u8], &[u8], &[u8]); 6] = [
        (b"rcon pw status", b"pw", b"status"),
        (b"rcon \"two words\" sv_fps\n", b"two words", b"sv_fps"),
        (b"RCON  a//%\xe9   say \"a  b\"; 5%\0junk", b"a//%\xe9", b"say \"a  b\"; 5%"),
        (b"rcon \"\" status", b"", b"status"),
        (b"rcon \"open", b"open", b""),
        (b"rcon", b"", b""),
    ];
    for (text, password, command) in cases {
        let expected = Request::Rcon { password: password.into(), command: command.into() };
        assert_eq!(parse(text).as_ref(), Ok(&expected));
        assert_eq!(Request::parse(&expected.to_packet()), Ok(expected));
    }
}

#[test]
fn the_key_servers_verdict_is_read() {
    let verdict =
        Request::IpAuthorize { challenge: -5, verdict: "deny".into(), reason: "a b".into() };
    assert_eq!(parse(b"ipAuthorize -5 deny \"a b\"").as_ref(), Ok(&verdict));
    assert_eq!(Request::parse(&verdict.to_packet()), Ok(verdict));
}

#[test]
fn replies_have_the_bytes_that_tools_expect() {
    let mut players = Vec::new();
    PlayerRow { score: -1, ping: 48, name: "^1a\"b\n".into() }.write(&mut players);
    let challenge =
        |client_challenge, protocol| Reply::Challenge { challenge: -1, client_challenge, protocol };
    let cases = [
        (challenge(Some(2), Some(71)), "challengeResponse -1 2 71"),
        (challenge(None, None), "challengeResponse -1"),
        (Reply::Connected { challenge: Some(9) }, "connectResponse 9"),
        (Reply::Print("a\nb\n".into()), "print\na\nb\n"),
        (Reply::Info("\\a\\b".into()), "infoResponse\n\\a\\b"),
        (
            Reply::Status { info: "\\a\\b".into(), players: players[..].into() },
            "statusResponse\n\\a\\b\n-1 48 \"^1ab\"\n",
        ),
        (Reply::Heartbeat("QuakeArena-1".into()), "heartbeat QuakeArena-1\n"),
        (Reply::Disconnect, "disconnect"),
    ];
    for (reply, text) in cases {
        let packet = [&MARKER, text.as_bytes()].concat();
        assert_eq!(reply.to_packet(), packet);
        assert_eq!(Reply::parse(&packet), Ok(reply));
    }
    let address = [10, 0, 0, 1].into();
    let ask = Reply::GetIpAuthorize { challenge: 7, address, game: "baseq3".into(), strict: true };
    assert_eq!(&ask.to_packet()[4..], b"getIpAuthorize 7 10.0.0.1 baseq3 0 1");
}

proptest! {
    #[test]
    fn connect_carries_any_userinfo_and_notices_a_cut(text in vec(b'&'..=b'~', 0..1000)) {
        let request = Request::Connect { userinfo: Info::parse(text) };
        let packet = request.to_packet();
        prop_assert!(Request::is_compressed(&packet));
        prop_assert_eq!(Request::parse(&packet), Ok(request));
        prop_assert_eq!(Request::parse(&packet[..packet.len() - 2]), Err(Error::Truncated));
    }

    #[test]
    fn junk_after_connect_gives_a_bounded_userinfo_or_an_error(junk in vec(any::<u8>(), 0..1400)) {
        match parse(&[b"connect ", &junk[..]].concat()) {
            Ok(Request::Connect { userinfo }) => prop_assert!(userinfo.as_bytes().len() < 1024),
            other => prop_assert_eq!(other, Err(Error::Truncated)),
        }
    }
}
