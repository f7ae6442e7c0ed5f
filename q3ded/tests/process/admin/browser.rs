//! The web console in Chromium. `admin/web/tests/console.js` does the clicking; this plays.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::*;

#[test]
fn each_job_of_the_console_works_in_a_browser() {
    let home = Home::new();
    let settings = "+set sv_floodProtect 0 +set sv_autoRecord 1 +set sv_hostname ^1<b>Pit";
    let panel = Panel::start(&home, &format!("{settings} {FOR_PLAYERS}"));
    let mut players = [AWKWARD, "Kicked", "Banned"].map(|name| Player::join(panel.game, name));
    speak(&mut players[0], "say \"<script>alert('x')</script> @everyone; quit\"");
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../admin/web/tests/console.js");
    let arguments =
        [format!("http://{}/", panel.port), OWNER.into(), panel.token("viewer"), AWKWARD.into()];
    let node = Command::new("node").arg(script).args(arguments).spawn();
    let mut node = node.expect("run scripts/test once to install what the tests need");
    let [talker, ..] = &mut players;
    while node.try_wait().unwrap().is_none() {
        let start = std::time::Instant::now();
        talker.play_until(|_| start.elapsed() > Duration::from_millis(100));
    }
    assert!(node.wait().unwrap().success());
}
