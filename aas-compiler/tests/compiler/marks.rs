//! What the mapper has marked, and what the survey reports.

use q3_abi::bot::{AreaContents, TravelFlags};
use q3_base::Bounds;

use crate::builder::v;
use crate::site::{BOT_CLIP, CLUSTER_PORTAL, DO_NOT_ENTER, LAVA, SLIME, Site, WATER, slab};

#[test]
fn bot_clip_is_a_wall() {
    assert_eq!(Site::level().feats(), Some(vec![]));
    assert_eq!(Site::level().brush(slab([500, 508], [0, 768]), BOT_CLIP).feats(), None);
}

#[test]
fn bots_cross_harm_only_if_they_accept_it() {
    let (field, hurt) = (slab([300, 700], [0, 16]), "classname trigger_hurt");
    let cases = [
        (Site::level().brush(field, LAVA), TravelFlags::LAVA),
        (
            Site::level().brush(field, LAVA).brush(slab([200, 800], [0, 32]), WATER),
            TravelFlags::LAVA,
        ),
        (Site::level().brush(field, SLIME), TravelFlags::SLIME),
        (Site::level().model(field, hurt), TravelFlags::LAVA),
        (Site::level().brush(field, DO_NOT_ENTER), TravelFlags::DO_NOT_ENTER),
    ];
    for (site, flag) in cases {
        assert_eq!(site.feats(), None, "{flag:?}");
        assert!(site.route_with(flag).is_some(), "{flag:?}");
    }
    let switched_off = Site::level().model(field, &format!("{hurt} spawnflags 1"));
    assert_eq!(switched_off.feats(), Some(vec![]));
}

#[test]
fn a_portal_brush_parts_clusters_if_it_spans_the_way() {
    let clusters = |portal: Bounds| {
        let site = Site::level().brush(portal, CLUSTER_PORTAL);
        assert_eq!(site.feats(), Some(vec![]));
        let navigation = site.survey().unwrap().navigation;
        [200.0, 504.0, 800.0].map(|x| {
            let info = navigation.area_info(navigation.area_at(v(x, 0.0, 30.0))).unwrap();
            assert_eq!(info.contents.contains(AreaContents::CLUSTER_PORTAL), info.cluster < 0);
            info.cluster
        })
    };
    let [west, door, east] = clusters(slab([500, 508], [0, 768]));
    assert!(west > 0 && door < 0 && east > 0 && west != east, "{west} {door} {east}");
    let [west, door, east] = clusters(Bounds::new(v(500.0, -8.0, 0.0), v(508.0, 8.0, 64.0)));
    assert_eq!([door, east], [west; 2]);
}

#[test]
fn a_door_that_needs_a_button_is_named_in_its_area() {
    let site =
        Site::level().model(slab([500, 508], [0, 128]), "classname func_door targetname gate");
    let navigation = site.survey().unwrap().navigation;
    let contents = navigation.area(navigation.area_at(v(504.0, 0.0, 30.0))).contents;
    assert_eq!(contents.bits(), 1 << 24 | 0x400);
    assert_eq!(site.feats(), Some(vec![]));
}

#[test]
fn the_survey_names_what_is_out_of_reach() {
    let out_of_reach = |height: i32| {
        let spawn_point = format!("classname info_player_start origin \"800 0 {}\"", height + 32);
        let survey = Site::corridor([512, 512], height).entity(&spawn_point);
        let survey = survey.entity("classname ammo_cells origin \"200 0 -100\"").survey().unwrap();
        survey.unreachable().iter().map(|place| place.class.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(out_of_reach(0), ["ammo_cells"]);
    assert_eq!(out_of_reach(500), ["ammo_cells", "info_player_start"]);
}
