//! Ten times the input takes about ten times the memory, and ten times the allocations.

use std::fs;

use allocation_counter::AllocationInfo;
use q3_fs::{MAX_ENTRIES, MAX_PAKS};
use q3_tests::{Arena, Puppet, Setup};

use super::assert_logged;

fn assert_grows_in_step(usual: usize, make: fn(usize) -> Setup, check: fn(&mut Arena, usize)) {
    let [small, large] = [usual, 10 * usual].map(|size| {
        let (setup, mut arena) = (make(size).command("map 1"), None);
        let cost = allocation_counter::measure(|| arena = Some(setup.start()));
        check(&mut arena.unwrap(), size);
        cost
    });
    let figures = |cost: AllocationInfo| [cost.bytes_max, cost.bytes_total, cost.count_total];
    let is_in_step = figures(small).into_iter().zip(figures(large)).all(|(a, b)| b <= 12 * a);
    assert!(is_in_step && large.bytes_max < 64 << 20, "{small:?} grew to {large:?}");
}

/// With `count` pk3s that each list `entries` files. They cannot be read, and need not be.
fn with_pk3s(count: usize, entries: u16) -> Setup {
    let record = [&b"PK\x01\x02"[..], &[0; 24], &[1], &[0; 17], b"x"].concat();
    let directory = record.repeat(entries.into());
    let (entries, size) = (entries.to_le_bytes(), (directory.len() as u32).to_le_bytes());
    let pk3 = [&directory[..], b"PK\x05\x06\0\0\0\0", &entries, &entries, &size, &[0; 6]].concat();
    let setup = Puppet::default().setup();
    let path = |number: usize| setup.game_folder().join(format!("{number}.pk3"));
    for number in 0..count {
        // Windows allows a file 1,024 links.
        match number % 1000 {
            0 => fs::write(path(number), &pk3).unwrap(),
            since => fs::hard_link(path(number - since), path(number)).unwrap(),
        }
    }
    setup
}

#[test]
fn twenty_thousand_pk3s() {
    assert_grows_in_step(
        2000,
        |count| with_pk3s(count, 20),
        |arena, count| {
            assert_eq!(arena.console("fs_restart").split(' ').next(), Some(&*count.to_string()))
        },
    );
}

#[test]
fn a_megabyte_of_config() {
    let make = |lines: usize| {
        let line = |number| format!("set name{:04} \"{number:83}\"\n", number % 5000);
        let text = (0..lines).map(line).collect::<String>() + "set last yes";
        Puppet::default().setup().file("large.cfg", text).command("exec large")
    };
    assert_grows_in_step(1000, make, |arena, _| assert_eq!(arena.cvar("last"), "yes"));
}

#[test]
fn the_search_path_stops_growing_at_its_limits() {
    for (count, entries) in [(MAX_PAKS + 1, 1), (MAX_ENTRIES / 65_535 + 1, 65_535)] {
        let arena = with_pk3s(count, entries).command("map 1").start();
        assert_logged(&arena, "the search path is limited to 60000 pk3s with 4000000 files");
        assert_eq!(arena.map(), "1");
    }
}
