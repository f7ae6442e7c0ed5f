//! Real maps give the same bytes everywhere. `tests/tests/server/navigation.rs` plays on them.

use q3_aas_compiler::{REVISION, compile};
use q3_fs::block_checksum;
use q3_testkit::OpenArena;

use crate::builder;

/// If the compiler is meant to write something else now, raise `REVISION` with these.
#[test]
fn the_bytes_are_the_same_on_every_platform_with_any_number_of_threads() {
    let mut files = OpenArena::open();
    let digests = [("oa_dm7", 1), ("oa_dm7", 5), ("oa_shine", 2)].map(|(name, threads)| {
        let bsp = files.read(&format!("maps/{name}.bsp")).unwrap();
        let map = builder::read(&bsp).unwrap();
        block_checksum(&compile(&map, block_checksum(&bsp), threads, |_| {}).unwrap())
    });
    assert_eq!((REVISION, digests), (1, [-2_122_594_553, -2_122_594_553, -1_617_502_497]));
}
