//! OpenArena's maps, and what ioquake3 makes of them.

use std::collections::BTreeSet;

use q3_abi::bot::{AreaFlags, Goal, MoveEvents, Presence, TravelFlags};
use q3_base::{Bounds, Vec3};
use q3_botlib::movement::MoveState;
use q3_botlib::navigation::TravelKind::*;
use q3_botlib::navigation::{AreaNum, MoveQuery, drop_to_floor};
use q3_testkit::OpenArena;

use crate::bot::Bot;
use crate::level::Level;

const ITEM: Bounds = Bounds::new(Vec3::splat(-15.0), Vec3::splat(15.0));

#[test]
fn every_navigation_file_loads() {
    let mut files = OpenArena::open();
    let mut offered = BTreeSet::new();
    for map in files.maps_with("aas") {
        let file = files.read(&format!("maps/{map}.aas")).unwrap();
        let navigation =
            Level::matching(&file).load(&file).unwrap_or_else(|error| panic!("{map}: {error}"));
        offered.extend(navigation.travel_offered());
    }
    let on_foot = [Walk, BarrierJump, Jump, WalkOffLedge, Swim, WaterJump];
    let aided = [Teleport, Elevator, RocketJump, Grapple, JumpPad, BobbingPlatform];
    assert_eq!(offered, on_foot.into_iter().chain(aided).collect());
}

#[test]
fn weapons_are_reached_from_the_floor_beneath_them() {
    let (level, navigation) = Level::open("oa_dm4");
    let weapons = navigation.map_entities().iter().filter(|it| it.class().starts_with(b"weapon_"));
    let origins: Vec<Vec3> = weapons.map(|weapon| weapon.vector("origin").unwrap()).collect();
    assert!(origins.len() >= 3);
    for origin in origins {
        let origin = drop_to_floor(&level, origin, ITEM).unwrap_or(origin);
        let (area, spot) = navigation.best_reachable_area(&level, origin, ITEM);
        assert!(navigation.area(area).flags.contains(AreaFlags::GROUNDED), "{origin:?}");
        assert!((spot - origin).length() < 32.0, "{origin:?}");
    }
}

#[test]
fn the_top_of_a_throw_is_reached_from_a_jump_pad() {
    let (level, navigation) = Level::open("wrackdm17");
    let entities = navigation.map_entities();
    let pad = entities.iter().find(|entity| entity.class() == b"trigger_push").unwrap();
    let target = entities.iter().find(|it| it.text("targetname") == pad.text("target")).unwrap();
    let apex = target.vector("origin").unwrap();
    assert!(navigation.area(navigation.jump_pad_area_reaching(&level, apex, ITEM)).is_jump_pad());
    let too_high = apex + Vec3::UP * 5000.0;
    assert_eq!(navigation.jump_pad_area_reaching(&level, too_high, ITEM), AreaNum::NONE);
}

/// The words of one line of recorded answers.
struct Words<'a>(std::str::SplitWhitespace<'a>);

impl Words<'_> {
    fn next<T: std::str::FromStr<Err: std::fmt::Debug>>(&mut self) -> T {
        self.0.find(|&word| word != "=>").unwrap().parse().unwrap()
    }

    fn vector(&mut self) -> Vec3 {
        Vec3::from_fn(|_| self.next())
    }
}

/// Runs `check` on each line of one kind.
fn replay(kind: &str, check: impl Fn(&mut Bot, &mut Words<'_>)) {
    let (level, navigation) = Level::open("oa_dm3");
    let mut bot = Bot::new(level, navigation);
    let lines = include_str!("oa_dm3.answers").lines().filter_map(|line| line.strip_prefix(kind));
    assert!(lines.clone().count() >= 20);
    lines.for_each(|line| check(&mut bot, &mut Words(line.split_whitespace())));
}

#[test]
fn travel_times_are_those_of_ioquake3() {
    replay("time", |bot, words| {
        let (from, origin, goal) =
            (AreaNum::new(words.next()), words.vector(), AreaNum::new(words.next()));
        let allowed = TravelFlags::from_bits_retain(words.next());
        let time = bot.navigation.travel_time(from, Some(origin), goal, allowed);
        assert_eq!(time.unwrap_or(0), words.next(), "from {from} to {goal}");
    });
}

#[test]
fn predicted_moves_are_those_of_ioquake3() {
    replay("predict", |bot, words| {
        let query = MoveQuery {
            player: -1,
            origin: words.vector(),
            velocity: words.vector(),
            wish: words.vector(),
            presence: Presence::from_bits_retain(words.next()),
            on_ground: words.next::<i32>() != 0,
            wish_frames: words.next(),
            frames: words.next(),
            stop_at: MoveEvents::from_bits_retain(words.next()),
            stop_area: AreaNum::new(words.next()),
            ..MoveQuery::default()
        };
        let outcome = bot.navigation.predict_move(&bot.level, &query).unwrap_or_default();
        let expected = (words.vector(), words.next(), words.next());
        assert_eq!((outcome.end, outcome.event.bits(), outcome.frames), expected, "{query:?}");
    });
}

#[test]
fn steps_are_those_of_ioquake3() {
    replay("step", |bot, words| {
        let (origin, area) = (words.vector(), words.next());
        bot.goal = Goal {
            area,
            origin: bot.navigation.area(AreaNum::new(area)).centre,
            ..Goal::default()
        };
        bot.allowed = TravelFlags::from_bits_retain(words.next());
        (*bot.state(), bot.actions) = (MoveState::default(), Default::default());
        let (result, input) = bot.stand_at(origin);
        let expected = (words.next(), words.vector(), words.next(), words.next());
        let actual = (result.travel_type, input.direction, input.speed, input.actions.bits());
        assert_eq!(actual, expected, "from {origin:?} to {area}");
    });
}
