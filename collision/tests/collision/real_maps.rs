//! OpenArena's maps.

use q3_abi::Trace;
use q3_collision::Map;
use q3_testkit::OpenArena;

use crate::queries::{Query, digest, explore};

fn load(files: &mut OpenArena, name: &str) -> Map {
    let bytes = files.read(&format!("maps/{name}.bsp")).expect("an installed map");
    let mut rest = &bytes[..];
    let map =
        Map::read(&mut rest, bytes.len() as u64).unwrap_or_else(|why| panic!("{name}: {why}"));
    assert!(rest.is_empty(), "{name} was not read to its end");
    map
}

/// Asks `query`, and about the place where it starts, with shortcuts and without.
pub fn ask_both_ways(map: &Map, query: &Query) -> Trace {
    let [plain, quick] = [false, true].map(|shortcuts| {
        map.set_shortcuts(shortcuts);
        let (trace, at) = (query.put_to(map), query.sweep.start);
        let touched = map.leaves_touching(query.sweep.size.translated(at));
        let leaves: Vec<_> = touched.iter().copied().collect();
        (trace, (map.contents(at), map.leaf_at(at), leaves, touched.last_cluster))
    });
    // Which NaN an operation yields is up to the compiler, and the text of every NaN is the same.
    if bytemuck::bytes_of(&plain.0) != bytemuck::bytes_of(&quick.0) {
        assert_eq!(format!("{:?}", plain.0), format!("{:?}", quick.0), "{query:?} in {map:?}");
    }
    assert_eq!(plain.1, quick.1, "{query:?} in {map:?}");
    plain.0
}

#[test]
fn every_map_loads_and_shortcuts_change_no_answer() {
    let mut files = OpenArena::open();
    let names = files.maps_with("bsp");
    assert!(names.len() >= 50, "only {} maps are installed", names.len());
    for name in names {
        let map = load(&mut files, &name);
        assert!(map.entity_text().starts_with(b"{"), "{name}");
        let mut hits = 0;
        explore(&map, 150, |query| {
            let trace = ask_both_ways(&map, query);
            hits += u32::from(trace.fraction > 0.0 && trace.fraction < 1.0);
            trace
        });
        assert!(hits > 100, "only {hits} sweeps hit anything in {name}");
    }
}

/// The digests come from putting the same questions to ioquake3's collision code (commit
/// 5956299e), built with `-O2 -ffp-contract=off` and made to accept its own capsule handle.
#[test]
fn answers_equal_those_of_ioquake3_to_the_bit() {
    let mut files = OpenArena::open();
    for (name, expected) in [
        ("am_thornish", 0x248e75b5a9fc9631),
        ("wrackdm17", 0x89110599150aa5e9),
        ("oa_dm4", 0xa90b6a7a06e6396a),
        ("ctf_compromise", 0x91d1bb2eed114512),
    ] {
        let map = load(&mut files, name);
        let mut hash = 0;
        explore(&map, 3000, |query| {
            let trace = query.put_to(&map);
            hash = digest(hash, &trace);
            trace
        });
        assert_eq!(hash, expected, "{name}");
    }
}
