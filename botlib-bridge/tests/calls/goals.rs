use q3_abi::bot::{EntityDetails, EntityInfo, EntityUpdate, Goal, GoalFlags, Inventory};
use q3_base::Vec3;

use crate::game::{Game, Memory, call, float};

const ITEMS: (&str, &str) = (
    "items.c",
    r#"#define BOX mins {-15, -15, -15} maxs {15, 15, 15}
       iteminfo "gem" { name "Gem" modelindex 1 respawntime 60 BOX }
       iteminfo "coin" { name "Coin" modelindex 2 BOX }"#,
);
const WEIGHTS: (&str, &str) = (
    "i.c",
    r#"weight "gem" switch (0) { case 1: return 1000000; default: return 0; } weight "coin" return 1;"#,
);
const USUAL_TRAVEL: i32 = 0x011c_0fbe;

/// A bot on a map whose only items are a gem, a coin, and a coin for team games.
struct Match {
    game: Game,
    planner: i32,
    /// The map's spawn points: the bot's, the gem's, the coin's and a free one.
    spots: [Vec3; 4],
    /// The items that lie about: entity number, model and place.
    lying: Vec<(i32, i32, Vec3)>,
}

impl Match {
    fn new() -> Self {
        let mut game = Game::with(&[ITEMS, WEIGHTS]);
        let entities = q3_botlib::navigation::MapEntities::parse(&game.server.entity_text);
        let mut spawns =
            entities.iter().filter(|entity| entity.class() == b"info_player_deathmatch");
        let spots =
            [(); 4].map(|()| spawns.next().unwrap().vector("origin").unwrap() + Vec3::UP * 9.0);
        let entity = |class: &str, Vec3 { x, y, z }, more: &str| {
            format!("{{ classname {class} origin \"{x} {y} {z}\" {more} }}\n")
        };
        let text = [
            entity("gem", spots[1], ""),
            entity("coin", spots[2], ""),
            entity("coin", spots[3], "notfree 1"),
            entity("target_location", spots[2], "message Hall"),
            entity("info_camp", spots[3], ""),
        ];
        game.server.entity_text = text.concat().into();
        game.load_map();
        let planner = call!(game, AI_ALLOC_GOAL_STATE, 0);
        assert_eq!(call!(game, AI_LOAD_ITEM_WEIGHTS, planner, "i.c"), 0);
        let mut this = Self { game, planner, spots, lying: Vec::new() };
        let places = ["Gem", "Coin"].map(|name| this.item(name, -1).unwrap().origin);
        this.lying = vec![(70, 1, places[0]), (71, 2, places[1])];
        this.advance_to(2.0);
        this
    }

    /// Two frames, since an item counts only once it lies still.
    fn advance_to(&mut self, time: f32) {
        for time in [time - 0.1, time] {
            call!(self.game, START_FRAME, time);
            for &(number, model, origin) in &self.lying {
                let details = EntityDetails { model, ..EntityDetails::default() };
                let update = EntityUpdate {
                    kind: EntityInfo::ITEM,
                    origin,
                    details,
                    ..EntityUpdate::default()
                };
                assert_eq!(call!(self.game, UPDATENTITY, number, &Memory::of(&update)), 0);
            }
            call!(self.game, AI_UPDATE_ENTITY_ITEMS);
        }
    }

    fn item(&mut self, name: &str, after: i32) -> Option<Goal> {
        let out = Memory::blank();
        (call!(self.game, AI_GET_LEVEL_ITEM_GOAL, after, name, &out) >= 0).then(|| out.get())
    }

    fn top_goal(&mut self) -> Option<Goal> {
        let out = Memory::blank();
        (call!(self.game, AI_GET_TOP_GOAL, self.planner, &out) != 0).then(|| out.get())
    }

    /// The entity that the bot sets out for, when it already has this many gems.
    fn choose(&mut self, gems: i32) -> Option<i32> {
        let (origin, inventory) = (Memory::of(&self.spots[0]), Memory::of(&Inventory([gems; 256])));
        call!(self.game, AI_EMPTY_GOAL_STACK, self.planner);
        call!(self.game, AI_CHOOSE_LTG_ITEM, self.planner, &origin, &inventory, USUAL_TRAVEL);
        self.top_goal().map(|goal| goal.entity)
    }
}

#[test]
fn a_bot_goes_for_what_it_wants_most_and_then_leaves_it_to_respawn() {
    let mut it = Match::new();
    assert_eq!([0; 3].map(|gems| it.choose(gems)), [Some(70), Some(71), None]);
    assert_eq!(float(call!(it.game, AI_AVOID_GOAL_TIME, it.planner, 1)), 60.0);
    it.advance_to(35.0);
    assert_eq!(it.choose(0), Some(71));
    call!(it.game, AI_REMOVE_FROM_AVOID_GOALS, it.planner, 1);
    assert_eq!([1, 0].map(|gems| it.choose(gems)), [None, Some(70)]);
}

#[test]
fn a_detour_must_be_short_and_on_the_way() {
    let mut it = Match::new();
    let (origin, inventory) = (Memory::of(&it.spots[0]), Memory::of(&Inventory([0; 256])));
    let here = Goal { area: call!(it.game, AI_REACHABILITY_AREA, &origin, 0), ..Goal::default() };
    let gem = it.item("Gem", -1).unwrap();
    for (destination, max_time, found) in [(gem, 1.0, 0), (here, 1e6, 0), (gem, 1e6, 1)] {
        let destination = Memory::of(&destination);
        let chose = call!(
            it.game,
            AI_CHOOSE_NBG_ITEM,
            it.planner,
            &origin,
            &inventory,
            USUAL_TRAVEL,
            &destination,
            max_time
        );
        assert_eq!(chose, found);
    }
    assert_eq!(it.top_goal(), Some(gem));
}

#[test]
fn a_dropped_item_is_tempting_until_it_times_out() {
    let mut it = Match::new();
    it.lying.push((80, 2, it.spots[3]));
    it.advance_to(3.0);
    assert_eq!(it.choose(1), Some(80));
    let dropped = it.top_goal().unwrap();
    assert_eq!((dropped.number, dropped.flags), (83, GoalFlags::ITEM | GoalFlags::DROPPED));
    assert_eq!(it.item("coin", 83).map(|goal| goal.entity), Some(71));
    it.lying.pop();
    it.advance_to(40.0);
    assert_eq!(it.item("coin", -1).map(|goal| goal.entity), Some(71));
}

#[test]
fn a_bot_notices_when_it_touches_an_item_or_finds_it_gone() {
    let mut it = Match::new();
    let gem = it.item("Gem", -1).unwrap();
    let (goal, eye) = (Memory::of(&gem), Memory::of(&(gem.origin + Vec3::UP * 20.0)));
    let touches = [30.0, 31.0].map(|x| {
        call!(it.game, AI_TOUCHING_GOAL, &Memory::of(&(gem.origin + Vec3::new(x, 0.0, 0.0))), &goal)
    });
    assert_eq!(touches, [1, 0]);
    assert_eq!(call!(it.game, AI_ITEM_GOAL_IN_VIS_BUT_NOT_VISIBLE, 0, &eye, 0, &goal), 0);
    it.lying.remove(0);
    it.advance_to(3.0);
    assert_eq!(call!(it.game, AI_ITEM_GOAL_IN_VIS_BUT_NOT_VISIBLE, 0, &eye, 0, &goal), 1);
}

#[test]
fn goals_stack_up_to_a_limit() {
    let (mut it, out) = (Match::new(), Memory::blank());
    for number in 1..=8 {
        call!(it.game, AI_PUSH_GOAL, it.planner, &Memory::of(&Goal { number, ..Goal::default() }));
    }
    it.game.log.expect("more than 7 goals");
    call!(it.game, AI_POP_GOAL, it.planner);
    call!(it.game, AI_GET_SECOND_GOAL, it.planner, &out);
    assert_eq!((it.top_goal().unwrap().number, out.get::<Goal>().number), (6, 5));
    call!(it.game, AI_DUMP_GOAL_STACK, it.planner);
    it.game.log.expect("goal 1: Gem");
    call!(it.game, AI_RESET_GOAL_STATE, it.planner);
    assert_eq!(it.top_goal(), None);
}

#[test]
fn marked_spots_are_found() {
    let (mut it, out) = (Match::new(), Memory::blank());
    assert_eq!(call!(it.game, AI_GET_MAP_LOCATION_GOAL, "hall", &out), 1);
    assert_eq!(out.get::<Goal>().origin, it.spots[2]);
    assert_eq!([0, 1].map(|index| call!(it.game, AI_GET_NEXT_CAMP_SPOT_GOAL, index, &out)), [1, 0]);
    assert_eq!(out.get::<Goal>().origin, it.spots[3]);
}
