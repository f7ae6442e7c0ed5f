//! Answers that can be worked out on paper.

use q3_abi::{Contents, Trace};
use q3_base::{Bounds, Vec3};
use q3_collision::{
    Area, AreaPortals, Body, Cluster, Leaf, Map, Options, PortalNotOpen, Shape, Sweep,
};

use crate::builder::{Bsp, STONE_FLAGS, v};
use crate::queries::{PLAYER, Query};
use crate::real_maps::ask_both_ways;

fn sweep(start: Vec3, end: Vec3, size: Bounds) -> Sweep {
    Sweep { start, end, size, mask: Contents::SOLID | Contents::BODY, shape: Shape::Box }
}

fn trace(map: &Map, start: Vec3, end: Vec3, size: Bounds) -> Trace {
    ask_both_ways(map, &Query { sweep: sweep(start, end, size), against: None })
}

fn fall(map: &Map, x: f32, size: Bounds) -> Trace {
    trace(map, v(x, 1.0, 512.0), v(x, 1.0, -512.0), size)
}

#[test]
fn a_falling_box_stops_an_eighth_above_the_floor() {
    let hit = fall(&Bsp::two_rooms().load(), 50.0, PLAYER);
    assert_eq!((hit.end, hit.start_solid), (v(50.0, 1.0, 24.125), 0));
    assert_eq!((hit.plane.normal, hit.plane.distance, hit.plane.kind), (Vec3::UP, 0.0, 2));
    assert_eq!((hit.contents, hit.surface_flags), (Contents::SOLID, STONE_FLAGS));
}

#[test]
fn a_box_lands_on_a_ramp_by_its_corner() {
    let map = Bsp::two_rooms().load();
    let (point, player) = (fall(&map, 600.0, Bounds::POINT), fall(&map, 600.0, PLAYER));
    assert!((point.end.z - (150.0 + 0.125 / 0.8)).abs() < 0.001, "{point:?}");
    assert!((player.end.z - (point.end.z + 24.0 + 15.0 * 0.75)).abs() < 0.001, "{player:?}");
    assert_eq!((player.plane.kind, player.plane.sign_bits), (3, 0b001));
}

#[test]
fn a_sweep_may_leave_solid_matter_but_not_stay_in_it() {
    let map = Bsp::two_rooms().load();
    let to = |z: f32| {
        let trace = trace(&map, v(9.0, 9.0, -10.0), v(9.0, 9.0, z), Bounds::POINT);
        (trace.start_solid, trace.all_solid, trace.fraction)
    };
    assert_eq!([to(10.0), to(-5.0), to(-10.0)], [(1, 0, 1.0), (1, 1, 0.0), (1, 1, 0.0)]);
}

#[test]
fn water_is_found_only_when_asked_for() {
    let map = Bsp::two_rooms().load();
    let dive = sweep(v(150.0, 150.0, 64.0), v(150.0, 150.0, 32.0), Bounds::POINT);
    assert_eq!(map.trace(&dive).fraction, 1.0);
    assert_eq!(map.trace(&Sweep { mask: Contents::WATER, ..dive }).end.z, 50.125);
    let column = [51.0, 50.0, 0.0].map(|z| map.contents(v(150.0, 150.0, z)));
    assert_eq!(column, [Contents::empty(), Contents::WATER, Contents::WATER | Contents::SOLID]);
}

#[test]
fn a_patch_is_solid_from_the_front_unless_switched_off() {
    let map = Bsp::two_rooms().load();
    let stops = || [PLAYER, Bounds::POINT].map(|size| fall(&map, -385.0, size).end.z.round());
    assert_eq!(stops(), [88.0, 64.0]);
    let from_below = trace(&map, v(-380.0, 1.0, 10.0), v(-380.0, 1.0, 100.0), Bounds::POINT);
    assert_eq!(from_below.fraction, 1.0);
    assert_eq!(trace(&map, v(-384.0, 0.0, 70.0), v(-384.0, 0.0, 70.0), PLAYER).all_solid, 1);
    map.set_options(Options { curves_stop_points: false, ..Options::default() });
    assert_eq!(stops(), [88.0, 0.0]);
    map.set_options(Options { curves: false, ..Options::default() });
    assert_eq!(stops(), [24.0, 0.0]);
}

#[test]
fn a_point_that_starts_on_a_border_hits_the_facet_beyond_it() {
    let map = Bsp::two_rooms().load();
    let shot = |y: f32| trace(&map, v(-340.0, y, 200.0), v(-340.0, y * 4.0, 1.0), Bounds::POINT);
    assert_eq!([shot(64.5).fraction, shot(-64.5).fraction], [1.0, 1.0]);
    let beyond = [shot(64.0), shot(-64.0)];
    assert!(beyond.iter().any(|hit| hit.fraction < 1.0 && hit.end.y.abs() > 200.0), "{beyond:?}");
}

#[test]
fn a_model_moves_and_turns() {
    let map = Bsp::two_rooms().load();
    let model = map.model(1).expect("the plank");
    assert_eq!((map.model_count(), map.model(2), map.model(-1)), (2, None, None));
    assert_eq!(map.model_bounds(model).max, v(65.0, 9.0, 9.0));
    let (plank, origin, turned) = (Body::Model(model), v(0.0, 0.0, 100.0), v(0.0, 90.0, 0.0));
    let shot = sweep(v(0.0, 128.0, 100.0), origin, Bounds::POINT);
    assert_eq!(map.trace_body(&shot, plank, origin, Vec3::ZERO).end.y, 8.125);
    let hit = map.trace_body(&shot, plank, origin, turned);
    assert_eq!((hit.end.y, hit.plane.normal.y), (64.125, 1.0));
    let at_tip = |angles| map.body_contents(v(0.0, 60.0, 100.0), plank, origin, angles);
    assert_eq!([at_tip(Vec3::ZERO), at_tip(turned)], [Contents::empty(), Contents::SOLID]);
}

#[test]
fn a_box_ignores_angles_and_has_its_own_plane_kinds() {
    let map = Bsp::two_rooms().load();
    let charge = sweep(v(0.0, -64.0, 0.0), Vec3::ZERO, PLAYER);
    let hit = map.trace_body(&charge, Body::Box(PLAYER), Vec3::ZERO, v(0.0, 45.0, 0.0));
    assert_eq!((hit.end.y, hit.contents), (-30.125, Contents::BODY));
    assert_eq!((hit.plane.kind, hit.plane.sign_bits, hit.plane.distance), (4, 0b010, 15.0));
}

#[test]
fn capsules_stop_a_unit_apart() {
    let map = Bsp::two_rooms().load();
    let charge = Sweep { shape: Shape::Capsule, ..sweep(v(60.0, 80.0, 0.0), Vec3::ZERO, PLAYER) };
    let hit = map.trace_body(&charge, Body::Capsule(PLAYER), Vec3::ZERO, Vec3::ZERO);
    assert!((hit.end.length() - 31.0).abs() < 0.01, "{hit:?}");
    assert!((hit.plane.normal - v(0.6, 0.8, 0.0)).length() < 0.001, "{hit:?}");
}

#[test]
fn leaves_know_their_cluster_and_clusters_what_they_see() {
    let map = Bsp::two_rooms().load();
    assert_eq!((map.entity_text(), map.cluster_count(), map.area_count()), (&b"{}\n"[..], 2, 2));
    let west = Leaf { cluster: Some(Cluster(1)), area: Some(Area(1)) };
    assert_eq!(map.leaf_at(v(-1.0, 0.0, 0.0)), west);
    let sees = |from| [0, 1, 99].map(|to| map.visible_from(from).contains(Cluster(to)));
    assert_eq!(sees(west.cluster), [false, true, false]);
    assert_eq!([sees(Some(Cluster(0))), sees(None)], [[true, true, false]; 2]);
}

#[test]
fn a_box_lists_128_leaves_and_the_last_cluster_of_all() {
    let map = Bsp::two_rooms().sliced(200).load();
    let touched = map.leaves_touching(Bounds::POINT.grown(500.0));
    assert!(touched.iter().map(|leaf| leaf.cluster).eq((0..128).map(|n| Some(Cluster(n)))));
    assert_eq!(touched.last_cluster, Some(Cluster(199)));
    assert!(map.visible_from(Some(Cluster(7))).contains(Cluster(199)), "no visibility lump");
}

#[test]
fn portals_count_their_doors_and_join_areas_in_chains() {
    let mut portals = AreaPortals::new(&Bsp::two_rooms().sliced(3).load());
    let [a, b, c] = [0, 1, 2].map(|area| Some(Area(area)));
    let bits = |portals: &AreaPortals, from| {
        let mut bits = [0; 32];
        (portals.add_area_bits(from, &mut bits), bits[0])
    };
    assert_eq!([bits(&portals, b), bits(&portals, None)], [(1, 0b010), (1, 0xff)]);
    for (from, to, open) in
        [(b, c, true), (a, b, true), (b, a, true), (a, b, false), (None, a, false)]
    {
        portals.adjust(from, to, open).expect("a possible change");
    }
    assert!(portals.connected(a, c) && !portals.connected(None, c));
    portals.adjust(a, b, false).expect("an open portal");
    assert_eq!(portals.adjust(a, b, false), Err(PortalNotOpen(Area(0), Area(1))));
    assert_eq!((portals.connected(a, c), bits(&portals, c)), (false, (1, 0b110)));
    portals.set_all_connected(true);
    assert_eq!((portals.connected(None, c), bits(&portals, c)), (true, (1, 0xff)));
}

#[test]
fn the_drawing_has_the_worlds_faces_and_curves() {
    let file = Bsp::walled().bytes();
    let (_, drawing) = Map::read_drawn(&file[..], file.len() as u64).unwrap();
    let (wall, arch): (Vec<_>, Vec<_>) =
        drawing.triangles.into_iter().partition(|it| it.is_on_brush);
    // One span of a curve is cut into four by four cells.
    assert_eq!((wall.len(), arch.len()), (4, 32));
    let east = [v(8.0, -1024.0, -1024.0), v(8.0, -1024.0, 1024.0), v(8.0, 1024.0, 1024.0)];
    assert_eq!(wall[0].corners, east);
    assert!(arch.iter().any(|it| it.corners.contains(&v(-384.0, 0.0, 64.0))));
}
