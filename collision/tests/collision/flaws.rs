//! Maps with flaws that other servers play through give the answers of a clean map.

use q3_abi::Trace;
use q3_collision::{Lump, Map};

use crate::builder::{Bsp, read};
use crate::queries::explore;
use crate::real_maps::ask_both_ways;

#[track_caller]
fn assert_same_as_clean(bytes: &[u8]) {
    let answers = |map: &Map| {
        let mut traces: Vec<Trace> = Vec::new();
        explore(map, 300, |query| {
            traces.push(ask_both_ways(map, query));
            traces[traces.len() - 1]
        });
        format!("{:?} {traces:?}", map.entity_text())
    };
    assert!(answers(&read(bytes).unwrap()) == answers(&Bsp::two_rooms().load()));
}

#[test]
fn a_leaf_may_list_surfaces_that_do_not_exist() {
    for missing in [-1, -2, 1, i32::MIN, i32::MAX] {
        let mut bsp = Bsp::two_rooms();
        // The east room lists only the missing surface, and the west has it on both sides of its arch.
        *bsp.lump(Lump::LeafSurfaces) = vec![missing, 0, missing];
        bsp.lump(Lump::Leaves)[8..10].copy_from_slice(&[0, 1]);
        bsp.lump(Lump::Leaves)[20..22].copy_from_slice(&[0, 3]);
        assert_same_as_clean(&bsp.bytes());
    }
}

#[test]
fn records_that_nothing_uses_may_hold_anything() {
    for (lump, record) in [
        (Lump::BrushSides, &[-1, 0][..]),
        (Lump::LeafBrushes, &[-1]),
        (Lump::Nodes, &[-1, 99, -99, 0, 0, 0, 0, 0, 0]),
        (Lump::Leaves, &[-1, -1, 0, 0, 0, 0, 0, 0, 99, 99, 99, 99]),
    ] {
        let mut bsp = Bsp::two_rooms();
        bsp.lump(lump).extend(record);
        assert_same_as_clean(&bsp.bytes());
    }
}

#[test]
fn numbers_that_overflow_32_bits_change_nothing() {
    let mut bsp = Bsp::two_rooms();
    let corners = [-250_000_f32, 250_000.0].map(|side| [side.to_bits().cast_signed(); 3]);
    bsp.lump(Lump::Models)[..6].copy_from_slice(corners.as_flattened());
    // A brush with no sides, whose list starts just before the first.
    bsp.lump(Lump::Brushes).extend([-1, 0, 0]);
    let (huge, clean) = (bsp.load(), Bsp::two_rooms().load());
    explore(&clean, 300, |query| {
        let trace = ask_both_ways(&clean, query);
        assert_eq!(ask_both_ways(&huge, query), trace);
        trace
    });
}

#[test]
fn only_the_version_marks_a_map() {
    assert_same_as_clean(&[b"XBSP", &Bsp::two_rooms().bytes()[4..]].concat());
}

#[test]
fn entities_may_overrun_the_file_unless_they_are_cut_short() {
    let with_entities_last = |text: &[u8]| {
        let mut bytes = Bsp::two_rooms().bytes();
        let extent = [bytes.len() as i32, 100].map(i32::to_le_bytes);
        bytes[8..16].copy_from_slice(extent.as_flattened());
        [&bytes, text].concat()
    };
    assert_same_as_clean(&with_entities_last(b"{}\n\0"));
    let message = read(&with_entities_last(b"{}\n")).unwrap_err().to_string();
    assert!(message.contains("entities lump") && message.contains("cut short"), "{message}");
}
