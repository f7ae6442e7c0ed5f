//! When the port opens, and how it meets guesses.

use std::fs;

use super::*;

#[test]
fn it_stays_shut_without_a_token_and_a_new_one_stays_out_of_the_logs() {
    let (home, address) = (Home::new(), free_address());
    let mut server =
        home.start(&format!("+set logfile 2 +set sv_adminPort {} {MAP}", address.port()));
    let game = server.address();
    server.expect("the admin port stays shut: there is no token");
    assert!(TcpStream::connect(address).is_err());
    server.type_line("admin token add alice owner");
    let token = server.expect("q3_");
    server.expect("The web console is at");
    let mut panel = Panel { server, game, port: address };
    let log = panel.call(&token, "GET log", &json!({}));
    assert!(log.status == 200 && !log.text().contains(&token));
    panel.server.type_line("admin token revoke alice");
    eventually(|| TcpStream::connect(address).err());
    panel.server.type_line("quit");
    panel.server.exits_with(0);
    let file = fs::read_to_string(home.file("qconsole.log")).unwrap();
    assert!(file.contains("Made owner token alice") && !file.contains(&token));
}

#[test]
fn off_loopback_it_needs_tls_or_the_word_that_there_is_a_proxy() {
    let home = Home::new();
    for (settings, problem) in [
        ("", "tokens would cross the network in the clear"),
        ("+set sv_adminCert none.pem", "cannot read"),
        ("+set sv_adminCert baseoa/key.pem", "a mod could read the key"),
        ("+set sv_adminProxy 1 +set sv_adminWebhook https:", "is not an http or https URL"),
        ("+set sv_adminProxy 1", "Problems found: 0"),
    ] {
        let mut command = home.command(
            &[],
            &format!("+set sv_adminPort 27961 +set sv_adminAddress 0.0.0.0 {settings} {MAP}"),
        );
        Running::start(command.arg("--check")).expect(problem);
    }
}

#[test]
fn guesses_are_slowed_down_without_locking_out_long_tokens() {
    let home = Home::new();
    let panel = Panel::start(&home, "");
    let named = panel.token("owner");
    panel.call(OWNER, "PUT settings/sv_adminToken", &json!({ "value": "short" }));
    let status = |token: &str| panel.call(token, "GET me", &json!({})).status;
    eventually(|| {
        (panel.call(&named, "GET status", &json!({})).status == 200 && status("short") == 200)
            .then_some(())
    });
    let guesses: Vec<_> = (0..40).map(|guess| status(&format!("guess{guess}"))).collect();
    assert!(
        guesses[..8] == [401; 8] && guesses.iter().filter(|&&it| it == 429).count() > 25,
        "{guesses:?}"
    );
    assert_eq!([status("short"), status(&named)], [429, 200]);
}
