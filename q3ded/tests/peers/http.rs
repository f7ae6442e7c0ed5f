//! The web server, as the real client, Chromium and Prometheus see it.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Stdio};

use q3_testkit::{OpenArena, write_pk3};

use crate::harness::{assert_holds, eventually};
use crate::namespace::{Namespace, Q3DED};
use crate::real_client::RealClient;

const SITE: &str = "http://127.0.0.1:27960";
const HTTP: &str = "+set sv_httpPort 27960";

fn get(network: &Namespace, path: &str) -> String {
    let mut curl = network.command("curl");
    curl.args(["--noproxy", "*", "--max-time", "60", &format!("{SITE}{path}")]);
    String::from_utf8(curl.stdout(Stdio::piped()).output().unwrap().stdout).unwrap()
}

/// Opens the page, lets ten seconds of the page's time pass, and does what `flags` say.
fn chromium(network: &Namespace, profile: &Path, flags: &[&str]) -> Child {
    let mut command = network.command("timeout");
    command.args(["120", "chromium", "--headless", "--no-sandbox", "--disable-gpu"]);
    command.args(["--no-proxy-server", "--virtual-time-budget=10000"]).args(flags).arg(SITE);
    command.env("HOME", profile).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn the_real_client_fetches_a_missing_map_and_joins() {
    let (network, home) = (Namespace::new(), tempfile::tempdir().unwrap());
    // The client pastes the name into its URL, so it must hear of one without these characters.
    let pak = home.path().join(".openarena/baseoa/new#map?.pk3");
    write_pk3(&pak, &[("maps/newmap.bsp", &OpenArena::open().read("maps/oa_dm1.bsp").unwrap())]);
    // 5 forbids UDP, so there is no other way.
    let commands = format!("{HTTP} +set sv_allowDownload 5 +set sv_pure 1 +map newmap");
    let mut server = network.server(Q3DED, home.path(), &commands);
    server.expect("Web address");

    // It plays through the host's second address, and ignores answers from any other.
    let mut client = RealClient::start(&network, "+set cl_allowDownload 1 +connect 127.0.0.2");
    client.expect(&format!("{SITE}/baseoa/new_23map_3f.pk3"));
    server.expect("ClientBegin: 0");
    client.await_map();
    client.type_line("say got it");
    server.expect("say: Tester: got it");
    assert!(fs::read(client.file("new_23map_3f.pk3")).unwrap() == fs::read(pak).unwrap());
}

#[test]
fn chromium_shows_markup_in_a_name_as_text_and_follows_the_match() {
    let (network, home) = (Namespace::new(), tempfile::tempdir().unwrap());
    let commands =
        format!("{HTTP} +set sv_httpRate 1 +set sv_hostname ^2</title><hr> +map wrackdm17");
    let mut server = network.server(Q3DED, home.path(), &commands);
    server.type_line(r#"addbot Sarge 3 free 0 "^1<img src=x onerror=alert(1)>""#);
    eventually(|| {
        let page = get(&network, "/");
        (page.contains("onerror") && page.contains("levelshot?")).then_some(())
    });

    // The page's time stands still while the picture trickles in. So whoever joins meanwhile is too
    // late for the first load, and can appear only through the page's script.
    let screenshot = Path::new(env!("CARGO_TARGET_TMPDIR")).join("status-page.png");
    let flags =
        ["--dump-dom", "--window-size=390,700", &format!("--screenshot={}", screenshot.display())];
    let browser = chromium(&network, home.path(), &flags);
    eventually(|| (!get(&network, "/metrics").contains("download_bytes_total 0\n")).then_some(()));
    server.type_line(r#"addbot Grism 3 free 0 "<script>late()</script>""#);
    eventually(|| get(&network, "/").contains("late()").then_some(()));
    server.type_line("sv_httpRate 0");

    let dom = String::from_utf8(browser.wait_with_output().unwrap().stdout).unwrap();
    assert_holds(&dom, r#"<span class="c1">&lt;img src=x onerror=alert(1)&gt;</span>"#);
    assert_holds(&dom, "<bdi>&lt;script&gt;late()&lt;/script&gt;</bdi>");
    assert_holds(&dom, "<title>&lt;/title&gt;&lt;hr&gt;</title>");
    assert_holds(&dom, r#"id="offline" hidden"#);
    assert_eq!(["<img", "<script", "<hr"].map(|tag| dom.matches(tag).count()), [1, 1, 0]);
}

#[test]
fn promtool_accepts_the_metrics() {
    let (network, home) = (Namespace::new(), tempfile::tempdir().unwrap());
    let _server =
        network.server(Q3DED, home.path(), &format!("{HTTP} +map oa_dm1 +addbot Sarge 3"));
    let metrics = eventually(|| {
        Some(get(&network, "/metrics"))
            .filter(|it| it.contains("q3ded_bots 1\n") && !it.contains("\"bots\"} 0\n"))
    });
    let mut promtool = network.command("promtool").args(["check", "metrics"]).spawn().unwrap();
    promtool.stdin.take().unwrap().write_all(metrics.as_bytes()).unwrap();
    let verdict = promtool.wait_with_output().unwrap();
    assert!(verdict.status.success(), "{}", String::from_utf8_lossy(&verdict.stderr));
}
