//! The load generator on a real server.

use std::process::Command;

use q3_client::load::{Load, Options, Report};

use super::server::{Game, Server};

#[test]
fn q3load_plays_through_loss_and_a_flood() {
    let server = Server::start(Game::Bytecode, &[("sv_fps", "40")]);
    let output = Command::new(env!("CARGO_BIN_EXE_q3load"))
        .arg(server.address.to_string())
        .args("--clients 6 --format mixed --loss 10 --flood 200 --seconds 2 --warmup 0".split(' '))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let report: Report = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((report.clients, report.decode_errors, report.drops), (6, 0, 0));
    assert!(report.snapshots_missed > 0 && report.snapshots_received > report.snapshots_missed);
    assert!(report.entities_received > report.snapshots_received);
    assert!(report.snapshot_gap_ms.p99 > report.snapshot_gap_ms.p50);
    assert!(report.flood_sent > report.flood_answers && report.flood_answers > 0, "{report:?}");
}

#[test]
fn says_why_players_could_not_join() {
    let server = Server::start(Game::Bytecode, &[("g_password", "secret")]);
    let options = Options { clients: 1, join_timeout_s: 3, ..Options::new(server.address) };
    let error = Load::join(&options).err().unwrap().to_string();
    assert!(error.ends_with("the server said: Invalid password"), "{error}");
}
