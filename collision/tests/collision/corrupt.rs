//! Broken files are refused by name, and whatever is accepted answers any question.

use q3_collision::{Lump, Map};

use crate::builder::{Bsp, read};
use crate::queries::{Dice, explore};
use crate::real_maps::ask_both_ways;

const ODD_FLOATS: [f32; 9] =
    [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -1e30, 1e-40, -0.0, 262_100.0, -40.0];

#[track_caller]
fn assert_refused(bytes: &[u8], words: &str) {
    let message = read(bytes).expect_err(words).to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn other_formats_are_named() {
    for (start, words) in [
        (
            b"IBSP\x2f\0\0\0",
            "Quake Live, Return to Castle Wolfenstein or Enemy Territory (BSP version 47)",
        ),
        (b"IBSP\x26\0\0\0", "Quake II"),
        (b"VBSP\x14\0\0\0", "the Source engine"),
        (b"PK\x03\x04\0\0\0\0", r#"begins with "PK\x03\x04""#),
    ] {
        assert_refused(&[start, &Bsp::two_rooms().bytes()[8..]].concat(), words);
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let bytes = Bsp::two_rooms().bytes();
    for length in 0..bytes.len() {
        assert_refused(&bytes[..length], if length < 144 { "too few" } else { "cut short" });
        let error = Map::read(&bytes[..length], bytes.len() as u64).expect_err("a short stream");
        assert!(error.to_string().starts_with("reading failed at byte"), "{error}");
    }
}

#[test]
fn a_bad_value_is_named_with_its_lump() {
    for (lump, word, value, words) in [
        (Lump::Nodes, 0, 99, "entry 0 of the nodes lump refers to entry 99 of 26 planes"),
        (Lump::Nodes, 1, 0, "entry 0 of the nodes lump is reached twice"),
        (Lump::Nodes, 2, !7, "entry 7 of 2 leaves"),
        (Lump::Leaves, 0, i32::MAX, "2147483648 clusters"),
        (Lump::Leaves, 1, 256, "257 areas; the limit is 256"),
        (Lump::Leaves, 11, -1, "entry 0 of the leaves lump refers to -1 leaf brushes"),
        (
            Lump::LeafBrushes,
            1,
            4,
            "entry 1 of the leaf brushes lump refers to entry 4 of 4 brushes",
        ),
        (
            Lump::Models,
            18,
            i32::MAX,
            "entry 1 of the models lump refers to 1 brushes from 2147483647",
        ),
        (Lump::Brushes, 1, 1000, "1000 brush sides from 0 on, but there are 25"),
        (Lump::Brushes, 2, 2, "entry 2 of 2 shaders"),
        (Lump::BrushSides, 0, -5, "entry -5 of 26 planes"),
        (Lump::Surfaces, 3, 1, "9 vertices from 1 on"),
        (Lump::Surfaces, 24, 4, "has 4 by 3 control points"),
        (Lump::Surfaces, 24, i32::MAX, "more than 129 rows or columns"),
        (Lump::Vertices, 0, f32::NAN.to_bits() as i32, "not a finite number"),
        (Lump::Vertices, 13, 1e9_f32.to_bits() as i32, "more than 129 rows or columns"),
        (Lump::Visibility, 0, 3, "16 bytes, too few for 3 rows of 4 bytes"),
    ] {
        let mut bsp = Bsp::two_rooms();
        bsp.lump(lump)[word] = value;
        assert_refused(&bsp.bytes(), words);
    }
}

#[test]
fn a_lump_of_a_bad_size_is_named() {
    for (lump, size, words) in [
        (Lump::Planes, 0, "the planes lump is empty"),
        (Lump::Brushes, 4, "the brushes lump has 16 bytes, which is not a multiple of 12"),
        (Lump::Models, 2570, "the models lump has 257 entries; the limit is 256"),
    ] {
        let mut bsp = Bsp::two_rooms();
        bsp.lump(lump).resize(size, 0);
        assert_refused(&bsp.bytes(), words);
    }
    let error = Map::read(std::io::repeat(0), u64::MAX).expect_err("an endless file");
    assert!(error.to_string().contains("the limit for a map is 1073741824"), "{error}");
}

#[test]
fn the_deepest_tree_can_be_searched() {
    let map = Bsp::two_rooms().sliced(1024).load();
    explore(&map, 100, |query| ask_both_ways(&map, query));
    assert_refused(
        &Bsp::two_rooms().sliced(1025).bytes(),
        "1025 levels or more; the limit is 1024",
    );
}

#[test]
fn a_small_file_cannot_ask_for_endless_work() {
    let mut bsp = Bsp::two_rooms().sliced(1000);
    bsp.lump(Lump::LeafBrushes).resize(10_000, 0);
    bsp.lump(Lump::Leaves).chunks_mut(12).for_each(|leaf| leaf[10..].copy_from_slice(&[0, 10_000]));
    assert_refused(&bsp.bytes(), "brushes and surfaces or more; the limit is 8388608");

    let mut bsp = Bsp::two_rooms();
    bsp.lump(Lump::Vertices).clear();
    bsp.lump(Lump::Vertices).resize(11 * 31 * 33, 0);
    bsp.lump(Lump::Surfaces)[24..].copy_from_slice(&[31, 33]);
    *bsp.lump(Lump::Surfaces) = bsp.lump(Lump::Surfaces).repeat(3000);
    assert_refused(&bsp.bytes(), "more than 524288 mesh points");
}

#[test]
fn any_numbers_get_the_same_answer_both_ways() {
    let (map, mut dice) = (Bsp::two_rooms().load(), Dice(2));
    explore(&map, 2000, |query| {
        let mut odd = *query;
        let sweep = &mut odd.sweep;
        let vectors = [&mut sweep.start, &mut sweep.end, &mut sweep.size.min, &mut sweep.size.max];
        for vector in vectors.into_iter().chain(odd.against.as_mut().map(|(_, _, angles)| angles)) {
            if dice.below(3) == 0 {
                vector[dice.below(3)] = dice.pick(&ODD_FLOATS);
            }
        }
        ask_both_ways(&map, &odd);
        ask_both_ways(&map, query)
    });
}

#[test]
fn mutated_files_are_refused_or_answer_the_same_both_ways() {
    let (original, mut dice) = (Bsp::two_rooms().bytes(), Dice(3));
    let (files, mut accepted) = (5000, 0);
    for _ in 0..files {
        let mut bytes = original.clone();
        for _ in 0..=dice.below(6) {
            let (odd, usual) = (dice.pick(&ODD_FLOATS), dice.offset(600.0).x);
            let [small, any] = [dice.below(40), dice.below(1 << 31)].map(|number| number as u32);
            let word = dice.pick(&[odd.to_bits(), usual.to_bits(), small, !small, any, 1 << 31]);
            bytes[4 * dice.below(original.len() / 4)..][..4].copy_from_slice(&word.to_le_bytes());
        }
        if let Ok(map) = read(&bytes) {
            accepted += 1;
            explore(&map, 8, |query| ask_both_ways(&map, query));
        }
    }
    assert!((files / 5..files * 4 / 5).contains(&accepted), "{accepted} files were accepted");
}
