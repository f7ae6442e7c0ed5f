//! What the load generator refuses to do.

use std::net::UdpSocket;

use q3_client::load::{Error, Load, Options};

#[test]
fn refuses_a_target_that_is_not_loopback() {
    // With no players nothing would be sent even if the guard failed.
    for target in ["0.0.0.0:27960", "[::]:27960"] {
        let options = Options { clients: 0, ..Options::new(target.parse().unwrap()) };
        assert!(matches!(Load::join(&options), Err(Error::NotLoopback(_))));
    }
}

#[test]
fn names_a_bad_option_and_a_silent_server() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let options = Options { clients: 1, ..Options::new(silent.local_addr().unwrap()) };
    let error = |options| Load::join(&options).err().unwrap().to_string();
    assert_eq!(error(Options { packets: 0, ..options.clone() }), "packets must be from 1 to 1000");
    assert!(error(Options { loss: f64::NAN, ..options.clone() }).starts_with("loss must be"));
    assert_eq!(
        error(Options { join_timeout_s: 0, ..options }),
        "only 0 of 1 players entered the game; no server answered"
    );
}
