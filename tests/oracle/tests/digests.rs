//! The server's answers about every map are those of ioquake3, to the bit.

use std::fs;

use q3_oracle::{DIGESTS, digest_line, questions_about, recorded_answers, relay};
use q3_testkit::OpenArena;
use q3_tests::{Setup, millis};

/// Emulators run only the test of every twelfth map.
const SAMPLE: usize = 12;

fn compare(is_chosen: fn(usize) -> bool) {
    let digests = fs::read_to_string(DIGESTS).unwrap();
    let lines: Vec<_> = digests.lines().filter(|line| !line.starts_with('#')).collect();
    let mut files = OpenArena::open();
    let maps: Vec<_> = lines.iter().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(maps, files.maps_with("bsp"), "the installed maps are not the recorded ones");

    let mut arena = Setup::qvm().pk3("relay.pk3", &[("vm/qagame.qvm", &relay::image())]).start();
    let folder = arena.setup.game_folder();
    let mut faults = Vec::new();
    for index in (0..maps.len()).filter(|&index| is_chosen(index)) {
        let (map, expected) = (maps[index], lines[index]);
        let script = questions_about(&mut files, map);
        fs::write(folder.join(relay::QUESTIONS), script.bytes()).unwrap();
        arena.type_line(&format!("map {map}"));
        arena.run_for(millis(100));
        let ours = fs::read(folder.join(relay::ANSWERS)).unwrap();
        assert_eq!((&*arena.map(), ours.len()), (map, script.answers_size()), "unfinished");

        let actual = digest_line(map, &script, &ours);
        if actual != expected {
            faults.push(format!("ours   {actual}\ntheirs {expected}"));
            let theirs = fs::read(recorded_answers(map)).unwrap_or_default();
            if theirs.len() == ours.len() {
                faults.extend(script.differences(&ours, &theirs).into_iter().take(3));
            }
        }
    }
    assert!(faults.is_empty(), "tests/oracle/README.md explains these:\n{}", faults.join("\n"));
}

#[test]
fn a_sample_of_the_maps_gets_ioquake3s_answers() {
    compare(|index| index % SAMPLE == 0);
}

#[test]
fn the_other_maps_get_ioquake3s_answers() {
    compare(|index| index % SAMPLE != 0);
}
