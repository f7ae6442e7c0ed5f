//! Files that are missing, stale or damaged, and numbers that no map has.

use q3_abi::bot::{MoveEvents, MoveStyle, Presence, RouteEvents, TravelFlags, WaypointKinds};
use q3_base::{Bounds, Vec3};
use q3_botlib::Variables;
use q3_botlib::navigation::TravelKind::Walk;
use q3_botlib::navigation::{AreaNum, LoadError, MoveQuery, Navigation, RouteQuery};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::bot::Bot;
use crate::corridor::*;
use crate::level::Level;

fn refusal(bytes: &[u8]) -> String {
    Level::default().load(bytes).err().expect("a refusal").to_string()
}

#[test]
fn a_bad_header_says_what_is_wrong() {
    let good = Corridor::crossed_by(Walk).bytes();
    let changed = |at: usize, byte: u8| [&good[..at], &[byte], &good[at + 1..]].concat();
    assert_eq!(refusal(b"IBSP"), "it is not an AAS file");
    assert_eq!(refusal(&changed(4, 3)), "it is AAS version 3, not 4 or 5");
    assert!(refusal(&changed(8, 7)).contains("compiled for a map with checksum 7, not 0"));
    assert_eq!(refusal(&good[..60]), "it is corrupt: it ends inside its header");
    assert!(refusal(&good[..good.len() - 1]).contains("clusters reach past the end of the file"));
}

#[test]
fn each_kind_of_reference_is_checked() {
    for (lump, record, word, value, message) in [
        (LINKS, 1, 0, 3, "it has 3 areas but uses number 3"),
        (AREAS, 2, 6, 3, "it has 3 links but uses number 3"),
        (AREAS, 1, 5, 3, "it has 3 links but uses 4"),
        (AREAS, 1, 3, 2, "it has 2 clusters but uses number 2"),
        (AREAS, 1, 3, -1, "it has 1 portals but uses number 1"),
        (NODES, 2, 0, -1, "it has 6 planes but uses number -1"),
        (NODES, 2, 2, i32::MIN, "it has 3 areas but uses number 2147483647"),
        (NODES, 3, 1, 1, "node 1 has two parents"),
        (PLANES, 2, 3, f32::NAN.to_bits() as i32, "plane 2 is not finite"),
        (EDGES, 1, 1, 4, "it has 4 vertices but uses number 4"),
        (FACES, 1, 2, 5, "it has 4 edges of faces but uses 5 from number 0 on"),
        (AREA_FACES, 0, 0, -2, "it has 2 faces but uses number 2"),
        (PORTALS, 0, 0, 9, "it has 3 areas but uses number 9"),
        (CLUSTERS, 1, 1, 4, "it has 3 areas but uses 4 from number 0 on"),
    ] {
        let mut file = Corridor::crossed_by(Walk).with_ladder();
        file.0[lump][record][word] = value;
        assert_eq!(refusal(&file.bytes()), format!("it is corrupt: {message}"));
    }
}

#[test]
fn flaws_in_what_bots_never_read_change_nothing() {
    let flaws: [fn(&mut Corridor); 8] = [
        |file| file.0[LINKS][0].fill(-1),
        |file| file.0[NODES][0].fill(99),
        |file| file.0[AREAS][0].fill(99),
        |file| file.0[LINKS].push(vec![7]),
        |file| file.0[EDGES].push(vec![-1, 99]),
        |file| file.0[FACES].push(vec![-1; 6]),
        |file| file.0[SHAPES][2][2] = -1,
        |file| _ = file.add_plane(Vec3::UP, f32::NAN),
    ];
    let time = |file: &Corridor| {
        let [from, goal] = [1, 2].map(AreaNum::new);
        let mut navigation = file.load();
        assert_eq!(navigation.area_at(middle(1)), from);
        navigation.travel_time(from, Some(middle(1)), goal, TravelFlags::all())
    };
    let clean = || Corridor::crossed_by(Walk).with_ladder();
    for flaw in flaws {
        let mut file = clean();
        flaw(&mut file);
        assert_eq!(time(&file), Some(time(&clean()).expect("a route")));
    }
}

#[test]
fn unfinished_and_oversized_files_are_refused() {
    let mut file = Corridor::crossed_by(Walk);
    file.0[PORTALS] = vec![vec![0; 5]; 4097];
    assert_eq!(refusal(&file.bytes()), "it has 4097 portals, and the limit is 4096");
    file.0[PORTALS].truncate(1);
    file.0[LINKS].clear();
    assert_eq!(refusal(&file.bytes()), "it has no links");
    let deep = Corridor::new(1024, &[]).bytes();
    assert_eq!(refusal(&deep), "it has 1025 levels in its tree, and the limit is 1024");
}

#[test]
fn the_deepest_tree_that_loads_can_be_queried() {
    let navigation = Corridor::new(1023, &[]).load();
    assert_eq!(navigation.areas_along(middle(1023), middle(1), usize::MAX).len(), 1023);
    let trace =
        navigation.sweep(&Level::default(), middle(1023), middle(1), Presence::STANDING, -1);
    assert_eq!((trace.fraction, trace.last_area), (1.0, 1));
}

#[test]
fn a_failed_load_leaves_a_map_that_is_all_solid() {
    let (level, mut navigation) = Level::open("oa_dm4");
    let centre = navigation.area(AreaNum::new(1)).centre;
    assert_eq!(navigation.load(None, &level, &Variables::default()), Err(LoadError::Missing));
    navigation.start_frame(2.0);
    assert!(!navigation.is_ready());
    assert_eq!(navigation.area_at(centre), AreaNum::NONE);
    assert_eq!(navigation.map_entities().get(1).unwrap().class(), b"worldspawn");
    assert_eq!(exercise(level, navigation, &mut SmallRng::seed_from_u64(1)).1, 0);
}

#[test]
fn a_damaged_file_is_refused_or_harmless() {
    // This map has portals, elevators, water and all its faces.
    let (mut level, good) = Level::with_file("oa_bases5");
    let random = &mut SmallRng::seed_from_u64(2);
    let (mut refused, mut routes) = (0, 0);
    for _ in 0..1000 {
        let mut file = good.clone();
        for _ in 0..random.random_range(1..6) {
            // The lumps that bots depend on most come last.
            let tail = *[file.len() - 124, 60_000, 1500].choose(random).unwrap();
            let at = file.len() - 4 * random.random_range(1..tail / 4);
            let values =
                [0, -1, i32::MIN, i32::MAX, random.random(), random.random_range(-30..300)];
            file[at..at + 4].copy_from_slice(&values.choose(random).unwrap().to_le_bytes());
        }
        match level.load(&file) {
            Err(_) => refused += 1,
            Ok(navigation) => {
                let found;
                (level, found) = exercise(level, navigation, random);
                routes += found;
            }
        }
    }
    assert!((100..900).contains(&refused) && routes > 1000, "{refused} refused, {routes} routes");
}

/// Asks everything, with sound and absurd arguments. Gives the world back, and counts the routes
/// found.
fn exercise(level: Level, navigation: Navigation, random: &mut SmallRng) -> (Level, usize) {
    let mut areas: Vec<AreaNum> = navigation.areas().collect();
    areas.extend([0, -1, i32::MIN, i32::MAX].repeat(5).into_iter().map(AreaNum::new));
    let mut bot = Bot::new(level, navigation);
    let mut routes = 0;
    for _ in 0..20 {
        let [from, goal] = [(); 2].map(|()| *areas.choose(random).unwrap());
        let absurd = Vec3::splat(*[f32::NAN, f32::INFINITY, -1e30].choose(random).unwrap());
        let (navigation, world, allowed) = (&mut bot.navigation, &bot.level, TravelFlags::all());
        let origin = if random.random_ratio(1, 8) { absurd } else { navigation.area(from).centre };
        routes += usize::from(navigation.travel_time(from, Some(origin), goal, allowed).is_some());
        let stop_at = RouteEvents::all();
        navigation.predict_route(&RouteQuery {
            from,
            origin,
            goal,
            allowed,
            stop_at,
            ..Default::default()
        });
        navigation.alternative_goals(from, origin, goal, allowed, WaypointKinds::CLUSTER_PORTALS);
        navigation.set_enabled(goal, random.random_ratio(7, 8));
        navigation.routable_area_index(origin);
        navigation.best_reachable_area(world, origin, Bounds::POINT.grown(15.0));
        navigation.player_area(world, origin, i32::MAX);
        navigation.predict_move(
            world,
            &MoveQuery {
                origin,
                velocity: if random.random() { absurd } else { Vec3::splat(200.0) },
                presence: Presence::STANDING,
                frames: if random.random_ratio(1, 100) { i32::MAX } else { 5 },
                stop_at: MoveEvents::from_bits_retain(random.random()),
                ..MoveQuery::default()
            },
        );
        bot.goal.area = goal.get();
        bot.stand_at(origin);
        bot.fly_at(origin + Vec3::UP * 20.0, absurd);
        bot.view_target(f32::INFINITY);
        bot.roam(origin, absurd, MoveStyle::JUMP);
    }
    (bot.level, routes)
}
