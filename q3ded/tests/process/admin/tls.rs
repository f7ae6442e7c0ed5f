//! TLS in both directions, with a certificate from OpenSSL and with curl as the client.

use std::process::Command;

use super::*;

fn make_certificate(home: &Home) {
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 2 \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout key.pem -out cert.pem";
    let made = Command::new("openssl")
        .args(arguments.split_whitespace())
        .current_dir(home.path())
        .output();
    assert!(made.expect("openssl is installed").status.success());
}

#[test]
fn the_port_and_webhooks_speak_tls_and_a_renewed_certificate_is_taken_up() {
    let home = Home::new();
    make_certificate(&home);
    let settings = format!(
        "+set sv_adminToken {OWNER} +set sv_adminCert cert.pem +set sv_adminKey key.pem +set sv_adminPort {}",
        free_address().port()
    );
    let mut panel = Panel::open(Running::start(
        home.command(&[], &settings).env("SSL_CERT_FILE", home.path().join("cert.pem")),
    ));
    let url = format!("https://{}/api/v1/me", panel.port);
    let curl = || {
        let header = format!("Authorization: Bearer {OWNER}");
        let arguments = ["-sS", "--noproxy", "*", "--cacert", "cert.pem", "-H", &header, &url];
        String::from_utf8(
            Command::new("curl").args(arguments).current_dir(home.path()).output().unwrap().stdout,
        )
        .unwrap()
    };
    assert_holds(&curl(), r#""role":"owner""#);
    assert_eq!(panel.call(OWNER, "GET me", &json!({})).status, 0);

    // The server posts to itself, and only gets as far as this answer if it trusts the certificate.
    panel.server.type_line(&format!(
        "sv_adminWebhookEvents admin; sv_adminWebhook \"{url}\"; wait 5; admin ban 10.0.0.1"
    ));
    panel.server.expect("the webhook at 127.0.0.1 failed: 405");
    make_certificate(&home);
    assert_holds(&curl(), r#""role":"owner""#);
    panel.server.type_line("admin ban 10.0.0.2");
    panel.server.expect("the webhook at 127.0.0.1 failed: invalid peer certificate");
}
