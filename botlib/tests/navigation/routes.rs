//! Travel times, their cache, and looking ahead along routes.

use q3_abi::bot::{AreaContents, RouteEvents, TravelFlags, WaypointKinds};
use q3_botlib::Variables;
use q3_botlib::navigation::TravelKind::{Teleport, Walk};
use q3_botlib::navigation::{AreaNum, Navigation, RouteQuery};

use crate::corridor::{AREAS, Corridor, LINKS, middle};
use crate::level::{Level, USUAL};

fn time(navigation: &mut Navigation, from: i32, to: i32, allowed: TravelFlags) -> Option<i32> {
    navigation.travel_time(AreaNum::new(from), None, AreaNum::new(to), allowed)
}

/// From room 1 to room 4 by a teleporter, or on foot through each room.
fn shortcut() -> Corridor {
    Corridor::new(4, &[(1, 2, Walk), (1, 4, Teleport), (2, 3, Walk), (3, 4, Walk), (4, 1, Walk)])
}

/// The goal, three links, and two crossings of 40 units.
const ON_FOOT: i32 = 1 + 300 + 2 * 13;

#[test]
fn the_quickest_allowed_way_is_taken() {
    let navigation = &mut shortcut().load();
    assert_eq!(time(navigation, 1, 4, USUAL), Some(101));
    assert_eq!(time(navigation, 1, 4, USUAL - TravelFlags::TELEPORT), Some(ON_FOOT));
    assert_eq!(time(navigation, 1, 4, TravelFlags::AIR), None);
}

#[test]
fn a_closed_area_is_not_entered_until_it_opens() {
    let (navigation, on_foot) = (&mut shortcut().load(), USUAL - TravelFlags::TELEPORT);
    for (enabled, expected) in [(true, Some(ON_FOOT)), (false, None), (true, Some(ON_FOOT))] {
        navigation.set_enabled(AreaNum::new(3), enabled);
        assert_eq!(time(navigation, 1, 4, on_foot), expected);
    }
}

#[test]
fn a_forbidden_area_is_entered_only_as_the_goal() {
    let mut file = shortcut();
    file.0[AREAS][3][0] = AreaContents::DO_NOT_ENTER.bits() as i32;
    let navigation = &mut file.load();
    assert_eq!(time(navigation, 2, 4, USUAL), None);
    assert_eq!(time(navigation, 2, 3, USUAL), Some(101));
}

#[test]
fn an_area_may_have_hundreds_of_ways_in() {
    let mut links: Vec<_> = (2..=400).map(|room| (room, 1, Walk)).collect();
    links.push((1, 2, Walk));
    let navigation = &mut Corridor::new(400, &links).load();
    assert!((2..=400).all(|room| time(navigation, room, 1, USUAL) == Some(101)));
}

#[test]
fn a_time_beyond_sixteen_bits_is_no_way_rather_than_a_short_one() {
    let mut file = Corridor::new(3, &[(1, 2, Walk), (2, 3, Walk), (3, 1, Walk)]);
    file.0[LINKS][1..].iter_mut().for_each(|link| link[10] = 40_000);
    let navigation = &mut file.load();
    assert_eq!([2, 3].map(|to| time(navigation, 1, to, USUAL)), [Some(40_001), None]);
}

#[test]
fn a_route_is_followed_to_its_first_event() {
    let mut navigation = shortcut().load();
    let [from, goal, stop_area] = [2, 1, 4].map(AreaNum::new);
    let query = RouteQuery {
        from,
        origin: middle(2),
        goal,
        allowed: USUAL,
        stop_area,
        ..Default::default()
    };
    let mut follow = |query: RouteQuery| {
        let (route, reached) = navigation.predict_route(&query);
        (route.area, route.event, reached)
    };
    assert_eq!(follow(query), (1, RouteEvents::empty(), true));
    assert_eq!(follow(RouteQuery { max_links: 1, ..query }), (3, RouteEvents::empty(), false));
    let stop_at = RouteEvents::ENTER_AREA;
    assert_eq!(follow(RouteQuery { stop_at, ..query }), (4, stop_at, true));
    let allowed = TravelFlags::AIR;
    assert_eq!(follow(RouteQuery { allowed, ..query }), (1, RouteEvents::NO_ROUTE, false));
}

#[test]
fn waypoints_lie_on_the_way_and_nearer_to_the_goal() {
    let [from, goal] = [1, 4].map(AreaNum::new);
    let on_foot = USUAL - TravelFlags::TELEPORT;
    let goals =
        shortcut().load().alternative_goals(from, middle(1), goal, on_foot, WaypointKinds::ANY);
    assert!(goals.iter().map(|goal| goal.area).eq([2, 3, 4]));
}

#[test]
fn a_small_cache_keeps_its_budget_and_gives_the_same_times() {
    let (level, file) = Level::with_file("oacmpdm10");
    let mut navigations = [b"1024".as_slice(), b"32768"].map(|kibibytes| {
        let (mut navigation, mut variables) = (Navigation::default(), Variables::default());
        variables.set(b"max_routingcache", kibibytes);
        navigation.load(Some(&file), &level, &variables).unwrap();
        navigation
    });
    let count = navigations[0].areas().count() as i32;
    for to in 1..=count {
        let [small, large] = navigations.each_mut().map(|it| time(it, to * 7 % count, to, USUAL));
        assert_eq!(small, large);
        assert!(navigations[0].route_cache_size() <= 1 << 20);
    }
    assert!(navigations[1].route_cache_size() > 1 << 20);
}
