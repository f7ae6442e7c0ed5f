//! Each kind of travel is used where a player could use it, and not where none could.

use q3_abi::bot::TravelFlags;
use q3_base::Bounds;
use q3_botlib::navigation::TravelKind::*;

use crate::builder::v;
use crate::site::{LADDER, STONE, Site, WATER, feats, slab};

fn wall(height: i32) -> Site {
    Site::corridor([512, 512], height)
}

#[test]
fn edges_are_stepped_jumped_or_dropped_by_their_height() {
    assert_eq!(wall(18).feats(), Some(vec![]));
    assert_eq!(wall(19).feats(), Some(vec![BarrierJump]));
    assert_eq!(wall(56).feats(), Some(vec![BarrierJump]));
    assert_eq!(wall(64).feats(), None);
    assert_eq!(wall(-200).feats(), Some(vec![WalkOffLedge]));
}

#[test]
fn gaps_are_jumped_as_far_as_a_player_can() {
    assert_eq!(Site::corridor([400, 428], 0).feats(), Some(vec![]));
    assert_eq!(Site::corridor([400, 600], 0).feats(), Some(vec![Jump]));
    assert_eq!(Site::corridor([400, 700], 0).feats(), None);
    assert_eq!(Site::corridor([400, 700], -160).feats(), Some(vec![Jump]));
}

#[test]
fn a_maps_own_gravity_counts() {
    let mut site = Site::corridor([400, 700], 0);
    site.gravity = 400;
    assert_eq!(site.feats(), Some(vec![Jump]));
}

#[test]
fn bots_crouch_where_they_fit() {
    let beam = |bottom| Site::level().brush(slab([400, 600], [bottom, 768]), STONE).feats();
    assert_eq!([57, 48, 39].map(beam), [Some(vec![]), Some(vec![Crouch]), None]);
}

#[test]
fn bots_swim_under_a_wall_and_climb_out_at_a_low_bank() {
    let pool = |surface| {
        let basin = Site::corridor([200, 800], 0).brush(slab([200, 800], [-480, -200]), STONE);
        let wall = basin.brush(slab([480, 520], [-100, 768]), STONE);
        wall.brush(slab([200, 800], [-200, surface]), WATER).feats()
    };
    let feats = pool(-12).unwrap();
    assert_eq!(feats[feats.len() - 2..], [Swim, WaterJump]);
    assert_eq!(pool(-32), None);
}

#[test]
fn ladders_are_climbed() {
    let site = wall(400).brush(Bounds::new(v(508.0, -24.0, 0.0), v(512.0, 24.0, 400.0)), LADDER);
    assert_eq!(site.feats(), Some(vec![Ladder]));
    let navigation = site.survey().unwrap().navigation;
    assert!(navigation.is_against_ladder(v(492.0, 0.0, 200.0)));
    assert!(!navigation.is_against_ladder(v(480.0, 0.0, 200.0)));
    assert!(!navigation.is_against_ladder(v(496.0, 90.0, 200.0)));
}

#[test]
fn teleporters_lead_to_their_exits() {
    let site =
        wall(400).entity("classname misc_teleporter_dest targetname exit origin \"600 0 440\"");
    let with = |heights, keys: &str| site.clone().model(slab([400, 420], heights), keys);
    let plain = "classname trigger_teleport target exit";
    assert_eq!(with([0, 64], plain).feats(), Some(vec![Teleport]));
    assert_eq!(with([80, 96], plain).feats(), Some(vec![BarrierJump, Teleport]));
    assert_eq!(with([0, 64], &format!("{plain} spawnflags 1")).feats(), None);
    let relayed = with([0, 64], "classname trigger_multiple target relay");
    assert_eq!(
        relayed.entity("classname target_teleporter targetname relay target exit").feats(),
        Some(vec![Teleport])
    );
}

#[test]
fn jump_pads_throw_bots_who_steer_if_they_must() {
    let pad = |peak: &str| {
        let site = wall(400).model(slab([400, 464], [0, 8]), "classname trigger_push target peak");
        site.entity(&format!("classname target_position targetname peak origin \"{peak}\"")).feats()
    };
    assert_eq!(pad("520 0 520"), Some(vec![JumpPad]));
    assert_eq!(pad("432 0 520"), Some(vec![JumpPad]));
    assert_eq!(pad("520 0 300"), None);
}

#[test]
fn lifts_and_bobbing_platforms_are_ridden() {
    let lift = wall(400).model(slab([400, 512], [392, 400]), "classname func_plat height 392");
    let route = lift.route_with(TravelFlags::empty()).unwrap();
    assert_eq!(feats(&route), [Elevator]);
    assert_eq!(route.iter().find(|it| it.kind == Elevator).unwrap().model(), 1);

    let keys = "classname func_bobbing spawnflags 1 height 236";
    let ferry = Site::corridor([200, 800], 0).model(slab([436, 564], [-8, 0]), keys);
    let route = ferry.route_with(TravelFlags::empty()).unwrap();
    assert_eq!(feats(&route), [BobbingPlatform]);
    assert_eq!(
        route.iter().find(|it| it.kind == BobbingPlatform).unwrap().swing(),
        (0, [264.0, 736.0])
    );
}

#[test]
fn rockets_lift_bots_to_items() {
    let with_rockets = |height| Some(feats(&wall(height).route_with(TravelFlags::ROCKET_JUMP)?));
    assert_eq!([200, 400].map(with_rockets), [Some(vec![RocketJump]), None]);
}
