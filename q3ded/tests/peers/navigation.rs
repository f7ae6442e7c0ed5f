//! Debian's ioq3ded plays on navigation that we have compiled.

use std::fs;

use q3_testkit::{IOQ3DED, OpenArena};

use crate::harness::{Running, program};
use crate::namespace::Namespace;

#[test]
fn ioq3deds_bots_play_on_our_files() {
    // The first has doors, portals and water, and the second jump pads and teleporters.
    for name in ["oa_dm1", "wrackdm17"] {
        let (network, home) = (Namespace::new(), tempfile::tempdir().unwrap());
        let maps = home.path().join(".openarena/baseoa/maps");
        fs::create_dir_all(&maps).unwrap();
        let bsp = OpenArena::open().read(&format!("maps/{name}.bsp")).unwrap();
        fs::write(maps.join("fresh.bsp"), bsp).unwrap();
        let mut compile = program(&[]);
        compile.arg("--compile-aas").arg(maps.join("fresh.bsp")).arg("--out").arg(&maps);
        Running::start(&mut compile).exits_with(0);

        let commands = "+set sv_pure 0 +set fraglimit 0 +devmap fresh +addbot Sarge 5 +addbot Major 5 \
                        +addbot Grunt 5 +set timedemo 1 +set fixedtime 50";
        let mut server = network.server(IOQ3DED, home.path(), commands);
        server.expect("loaded maps/fresh.aas");
        for text in [["Item: "; 40].as_slice(), &["Kill: "; 3]].concat() {
            server.expect(text);
        }
    }
}
