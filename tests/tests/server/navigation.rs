//! A sample of what `examples/aas_table.rs` measures on every map.

use q3_abi::bot::TravelFlags;
use q3_testkit::OpenArena;
use q3_tests::{Routes, Score, Yardstick, seconds};

/// Doors and stairs, water and a lift, lava, and jump pads in space.
const SAMPLE: [&str; 4] = ["oa_dm1", "oa_dm7", "oa_dm4", "wrackdm17"];

#[test]
fn compiled_navigation_is_as_good_as_the_shipped() {
    let mut files = OpenArena::open();
    let (mut routes, mut all_ours, mut all_shipped) = <(Routes, Score, Score)>::default();
    for name in SAMPLE {
        let map = Yardstick::compile(&mut files, name).unwrap();
        routes = routes + map.routes(TravelFlags::empty()) + map.routes(TravelFlags::ROCKET_JUMP);
        let [ours, shipped] =
            [&map.ours, map.shipped.as_ref().unwrap()].map(|file| map.play(file, 1, seconds(300)));
        assert!(shipped.pickups > 100 && shipped.frags > 40, "{name}: {shipped:?}");
        let is_close =
            ours.pickups * 10 >= shipped.pickups * 7 && ours.frags * 10 >= shipped.frags * 7;
        assert!(is_close, "{name}: {ours:?} against {shipped:?}");
        (all_ours, all_shipped) = (all_ours + ours, all_shipped + shipped);
    }
    assert!(routes.shipped > 4000 && routes.both * 100 >= routes.shipped * 97, "{routes:?}");
    // Matches this short differ by a tenth by chance, and by more in their few accidents.
    let both = format!("{all_ours:?} against {all_shipped:?}");
    assert!(all_ours.pickups * 10 >= all_shipped.pickups * 9, "{both}");
    assert!(all_ours.frags * 10 >= all_shipped.frags * 9, "{both}");
    assert!(all_ours.accidents * 2 <= all_shipped.accidents * 3, "{both}");
}
