//! Query tools and rcon libraries.

use std::path::Path;

use tempfile::TempDir;

use super::output_of;
use crate::harness::{Running, assert_holds};
use crate::namespace::{Namespace, Q3DED};

const PYTHON_PACKAGES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/test-tools/python");

const PYTHON_SCRIPT: &str = r#"
import asyncio, aioq3rcon, pyq3serverlist

async def ask(password, commands):
    async with aioq3rcon.Client("127.0.0.1", password=password, timeout=30, fragment_read_timeout=1) as client:
        for command in commands:
            print(await client.send_command(command, interpret=True))

asyncio.run(ask("two words", ["status", "sv_hostname Renamed", "cvarlist"]))
try:
    asyncio.run(ask("wrong", []))
except aioq3rcon.IncorrectPasswordError:
    print("refused")
status = pyq3serverlist.Server("127.0.0.1", 27960).get_status(timeout=30)
print("queried", status["sv_hostname"], status["mapname"], status["players"][0]["name"])
"#;

fn server_with_a_bot(network: &Namespace) -> (Running, TempDir) {
    let home = tempfile::tempdir().unwrap();
    let mut server =
        network.server(Q3DED, home.path(), "+set sv_hostname Listed +map oa_dm1 +addbot sarge");
    server.expect("ClientBegin: 0");
    server.type_line("rconPassword \"two words\"; wait 2; echo ready");
    server.expect("ready");
    (server, home)
}

#[test]
fn qstat_shows_the_server_its_rules_and_its_players() {
    let network = Namespace::new();
    let _server = server_with_a_bot(&network);
    let arguments = "-xml -R -P -retry 20 -q3s 127.0.0.1".split(' ');
    let report = output_of(network.command("quakestat").args(arguments));
    for part in [
        "status=\"UP\"",
        "<name>Listed</name>",
        "<map>oa_dm1</map>",
        "<numplayers>1</numplayers>",
        "<maxplayers>8</maxplayers>",
        "<rule name=\"version\">Q3 ",
        "<name>Sarge</name>",
    ] {
        assert_holds(&report, part);
    }
}

#[test]
fn python_libraries_run_commands_and_read_the_status() {
    assert!(
        Path::new(PYTHON_PACKAGES).is_dir(),
        "run scripts/test once to install the Python tools"
    );
    let network = Namespace::new();
    let _server = server_with_a_bot(&network);
    let mut python = network.command("python3");
    let output = output_of(python.env("PYTHONPATH", PYTHON_PACKAGES).args(["-c", PYTHON_SCRIPT]));
    for part in [
        "map: oa_dm1\n",
        " Sarge ",
        " total cvars\n",
        "\nrefused\n",
        "queried Renamed oa_dm1 Sarge",
    ] {
        assert_holds(&output, part);
    }
}
