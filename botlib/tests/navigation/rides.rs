//! Elevators and bobbing platforms, on real maps.

use q3_abi::bot::{MoveResult, MoveResultFlags};
use q3_base::Vec3;
use q3_botlib::navigation::{Link, TravelKind};
use q3_botlib::world::World;

use crate::bot::Bot;
use crate::level::{Level, links_of};

/// Where a player stands on the middle of a ride's mover, before the mover has moved.
pub fn deck(level: &Level, ride: &Link) -> Vec3 {
    let size = level.model_bounds(ride.model()).unwrap();
    ((size.min + size.max) * 0.5).with_z(size.max.z + 24.0)
}

/// A bot that has just chosen a ride, and the place where it stands.
fn passenger(map: &str, kind: TravelKind) -> (Bot, Link, Vec3) {
    let (level, navigation) = Level::open(map);
    let mut bot = Bot::new(level, navigation);
    for (from, ride) in links_of(&bot.navigation, kind) {
        (bot.goal.area, bot.allowed) =
            (ride.to.get(), kind.flag() | bot.navigation.area(ride.to).needs);
        let origin = ride.start + Vec3::UP;
        let ways = links_of(&bot.navigation, kind).iter().filter(|it| it.0 == from).count();
        if ways == 1
            && bot.navigation.area_at(origin) == from
            && (ride.end - origin).length() > 100.0
        {
            return (bot, ride, origin);
        }
    }
    panic!("{map} has no plain ride");
}

fn points_at(direction: Vec3, from: Vec3, to: Vec3) -> bool {
    direction.dot((to - from).with_z(0.0).normalized()) > 0.99
}

/// Checks each stage of a ride, given the mover's origin at its two stops.
fn ride_between(mut bot: Bot, ride: Link, start: Vec3, stops: [Vec3; 2], reason: i32) {
    let deck = deck(&bot.level, &ride);
    let mut step = |mover: Vec3, origin: Vec3| {
        bot.level.place_mover(&mut bot.navigation, ride.model(), mover);
        let (result, input) = bot.stand_at(origin);
        assert_eq!(result.travel_type, ride.kind as i32);
        (result, input)
    };
    let (waiting, _) = step(stops[1], start);
    assert_eq!((waiting.reason, waiting.flags), (reason, MoveResultFlags::WAITING));

    let (boarding, input) = step(stops[0], start);
    assert!(boarding.flags.is_empty() && points_at(input.direction, start, deck + stops[0]));

    let halfway = (stops[0] + stops[1]) * 0.5;
    assert_eq!(step(halfway, deck + halfway).1.speed, 0.0);

    // A link may end at the very middle of the mover, from where no direction leads to it.
    let off_centre = deck + stops[1] + Vec3::new(3.0, 3.0, 0.0);
    let (_, leaving) = step(stops[1], off_centre);
    assert!(leaving.speed > 0.0 && points_at(leaving.direction, off_centre, ride.end));
}

#[test]
fn a_bot_waits_for_an_elevator_boards_it_and_leaves_at_the_top() {
    let (bot, ride, start) = passenger("oa_dm2", TravelKind::Elevator);
    let down = Vec3::UP * (ride.start.z - deck(&bot.level, &ride).z);
    ride_between(bot, ride, start, [down, Vec3::ZERO], MoveResult::ELEVATOR_UP);
}

#[test]
fn a_bot_does_the_same_on_a_bobbing_platform() {
    let (bot, ride, start) = passenger("oacmpdm4", TravelKind::BobbingPlatform);
    let (size, (axis, stops)) = (bot.level.model_bounds(ride.model()).unwrap(), ride.swing());
    let stops = stops.map(|stop| {
        Vec3::from_fn(|it| if it == axis { stop - (size.min + size.max)[it] * 0.5 } else { 0.0 })
    });
    ride_between(bot, ride, start, stops, MoveResult::PLATFORM_AWAY);
}
