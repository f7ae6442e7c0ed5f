//! The map's entity text, and the game's reports of entities.

use q3_abi::EntityNum;
use q3_abi::bot::{EntityDetails, EntityUpdate, Presence};
use q3_base::{Bounds, Vec3};
use q3_botlib::navigation::{MapEntities, ModelKind, Navigation, TravelKind};

use crate::corridor::{Corridor, at};
use crate::level::{Level, MOVER, links_of};

#[test]
fn keys_are_read_as_text_and_numbers() {
    let entities = MapEntities::parse(
        br#"{ "classname" "worldspawn" }
            { "classname" "FUNC_PLAT" "model" "*3" "origin" "1  -2.5" "wait" "1" "wait" "2.5" }
            { "classname" "cut short" "#,
    );
    let lift = entities.get(2).unwrap();
    assert_eq!(lift.vector("origin"), Some(Vec3::new(1.0, -2.5, 0.0)));
    assert_eq!(
        (lift.float("wait"), lift.int("wait"), lift.text("WAIT")),
        (Some(2.5), Some(2), None)
    );
    assert_eq!(entities.model_kind(3), Some(ModelKind::Elevator));
    assert!([i32::MIN, 0, 3].iter().all(|&number| entities.get(number).is_none()));
}

#[test]
fn an_entity_is_remembered_after_its_reports_stop() {
    let mut navigation = Corridor::crossed_by(TravelKind::Walk).load();
    let (entity, size) = (EntityNum::new(7).unwrap(), Bounds::POINT.grown(8.0));
    let details = EntityDetails { solid: EntityDetails::SOLID_BOX, ..Default::default() };
    for (time, x) in [(2.0, 10.0), (2.5, 20.0)] {
        navigation.start_frame(time);
        let update = EntityUpdate { origin: at(x), size, details, ..Default::default() };
        navigation.update_entity(&Level::default(), entity, Some(&update));
    }
    assert!(navigation.entities().map(|info| info.number).eq([7]));
    navigation.start_frame(3.0);
    assert_eq!(navigation.entities().count(), 0);
    let info = navigation.entity(entity);
    assert_eq!((info.valid, info.updated_at, info.update_interval), (0, 2.5, 0.5));
    assert_eq!((info.previous_origin, info.origin, info.size), (at(10.0), at(20.0), size));
}

#[test]
fn a_mover_stops_sweeps_while_it_is_reported() {
    let (mut level, mut navigation) = Level::open("oa_dm2");
    let (_, ride) = links_of(&navigation, TravelKind::Elevator)[0];
    let top = crate::rides::deck(&level, &ride);
    let lowered = Vec3::UP * -20.0;
    level.place_mover(&mut navigation, ride.model(), lowered);
    let hit = |navigation: &Navigation, player: i32| {
        navigation.sweep(&level, top, top + lowered * 2.0, Presence::STANDING, player).entity
    };
    assert_eq!([0, -1, MOVER].map(|player| hit(&navigation, player)), [MOVER, 0, 0]);
    navigation.start_frame(2.0);
    assert_eq!(hit(&navigation, 0), MOVER);
    navigation.start_frame(3.0);
    assert_eq!(hit(&navigation, 0), 0);
}
