//! A map that leaks or makes no sense gets an error or a file that loads.

use q3_aas_compiler::{Error, Survey, compile};
use q3_base::Bounds;
use q3_botlib::navigation::TravelKind;
use q3_collision::Lump;

use crate::builder::{self, Bsp};
use crate::site::{STONE, Site, WATER, slab};

#[test]
fn a_map_without_walls_is_usable() {
    let mut site = Site::corridor([400, 600], 0);
    site.brushes.drain(..4);
    assert_eq!(site.feats(), Some(vec![TravelKind::Jump]));
}

#[test]
fn a_map_without_floors_is_refused() {
    assert_eq!(Site::default().survey().err(), Some(Error::NoFloor));
    let solid = Site::default().brush(Bounds::POINT.grown(200_000.0), STONE);
    assert_eq!(solid.survey().err(), Some(Error::NoFloor));
}

#[test]
fn one_bare_floor_is_usable() {
    let site = Site::default().brush(slab([0, 256], [-16, 0]), STONE);
    let site = site.entity("classname info_player_start origin \"30 0 32\"");
    let survey = site.entity("classname item_quad origin \"220 0 32\"").survey().unwrap();
    assert!(survey.unreachable().is_empty());
}

#[test]
fn a_map_past_a_limit_is_refused() {
    let mut site = Site::level();
    site.brushes.extend([(slab([0, 8], [0, 8]), STONE); 5000]);
    let mut bsp = site.bsp();
    // The first brush takes the sides of all the others.
    bsp.lump(Lump::Brushes)[1] = 30_000;
    let message = compile(&bsp.load(), 0, 1, |_| {}).unwrap_err().to_string();
    assert_eq!(message, "it needs more than 3000000000 steps of work");
}

#[test]
fn entities_with_wild_numbers_and_loops_do_no_harm() {
    for number in ["0", "-1", "1e-30", "1e30", "-131071", "131071", "nan", "inf"] {
        let keys = format!("height {number} speed {number} lip {number} angle {number} target a");
        let place = format!("origin \"{number} 0 {number}\"");
        let mut site =
            Site::level().entity(&format!("classname target_relay targetname a target a {place}"));
        site = site.entity(&format!("classname target_push targetname a {keys}"));
        site = site.entity(&format!("classname item_health {place}"));
        for (x, class) in (0..).step_by(100).zip([
            "func_plat",
            "func_bobbing",
            "trigger_push",
            "trigger_multiple",
            "trigger_teleport",
        ]) {
            site =
                site.model(slab([300 + x, 340 + x], [0, 8]), &format!("classname {class} {keys}"));
        }
        assert_eq!(site.survey().unwrap().items.len(), 2, "{number}");
    }
}

#[test]
fn no_damaged_map_causes_a_panic() {
    let site = Site::corridor([400, 600], 32).brush(slab([400, 600], [-300, -8]), WATER);
    let values =
        [0.0, -1.0, 0.7, 1e-4, 131_000.0, -1e20, f32::NAN, f32::INFINITY].map(f32::to_bits);
    let mut compiled = 0;
    for sound in [Bsp::two_rooms().bytes(), site.bsp().bytes()] {
        for (at, value) in (144..sound.len()).step_by(28).zip(values.into_iter().cycle()) {
            let mut bytes = sound.clone();
            bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
            if let Ok(map) = builder::read(&bytes)
                && let Ok(file) = compile(&map, 0, 1, |_| {})
            {
                Survey::new(&map, 0, &file).unwrap().unreachable();
                compiled += 1;
            }
        }
    }
    assert!(compiled > 100, "{compiled}");
}
