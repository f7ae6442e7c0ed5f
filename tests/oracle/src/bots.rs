//! Questions for the bot library: areas, routes, items and each kind of travel.
//!
//! Nothing is asked whose answer in ioquake3 is random, such as how to jump out of water.

use bytemuck::Zeroable;
use q3_abi::bot::{
    AlternativeGoal, AreaInfo, BotInput, EntityDetails, EntityInfo, EntityUpdate, Goal, MoveEvents,
    MoveFlags, MoveResult, MoveStart, PredictedMove, PredictedRoute, Presence, TravelFlags,
};
use q3_abi::{EntityNum, EntityShared};
use q3_base::{Bounds, Vec3};

use crate::dice::Dice;
use crate::map_files::{Aas, Area, Bsp, Link};
use crate::relay::ENTITIES;
use crate::script::{Script, arguments, kept_address, pointer_to, room_for};
use crate::world;

/// How often each kind of question is asked.
const ROUNDS: usize = 200;
/// Each new goal costs a search of the whole map, so routes share a few.
const GOALS: usize = 12;
/// A larger model is a trigger that spans the map. Games do not report those, and ioquake3 has no
/// room to note all the areas that one touches.
const MAX_MOVER_SIZE: f32 = 2048.0;

/// What id's game allows by default.
const USUAL: TravelFlags = TravelFlags::from_bits_retain(0x011c_0fbe);
const THINK_TIME: f32 = 0.1;
/// The handle of the first move state to be allocated.
const MOVE_STATE: i32 = 1;
const CLIENT: i32 = 0;

struct Asker<'a> {
    script: &'a mut Script,
    bsp: &'a Bsp,
    aas: &'a Aas,
    dice: Dice,
}

pub fn ask(script: &mut Script, map: &str, bsp: &Bsp, aas: &Aas) {
    let mut asker = Asker { script, bsp, aas, dice: Dice(2) };
    asker.set_up(map);
    asker.list_items();
    let goals = [(); GOALS].map(|()| asker.dice.pick(&aas.areas));
    for goal in goals.into_iter().cycle().take(ROUNDS) {
        asker.locate();
        asker.route_to(goal);
        asker.predict_a_move();
    }
    asker.find_other_ways_to(goals[0]);
    asker.add_movers();
    for links in aas.links.iter().cycle().take(ROUNDS) {
        let link = asker.dice.pick(links);
        asker.travel(link);
    }
}

fn bits(flags: TravelFlags) -> i32 {
    flags.bits() as i32
}

impl Asker<'_> {
    fn set_up(&mut self, map: &str) {
        let (script, checksum) = (&mut *self.script, kept_address());
        script.tell("G_CVAR_VARIABLE_STRING_BUFFER", arguments!["sv_mapChecksum", checksum, 64]);
        script.tell("BOTLIB_LIBVAR_SET", arguments!["sv_mapChecksum", checksum]);
        for (name, value) in [("maxclients", "8"), ("maxentities", "1024"), ("g_gametype", "0")] {
            script.tell("BOTLIB_LIBVAR_SET", arguments![name, value]);
        }
        script.ask("BOTLIB_SETUP", &[]);
        script.ask("BOTLIB_LOAD_MAP", arguments![map]);
        for time in [0.1, 0.2, 0.3] {
            script.ask("BOTLIB_START_FRAME", arguments![time]);
        }
        script.ask("BOTLIB_AAS_INITIALIZED", &[]);
        script.ask("BOTLIB_AI_ALLOC_MOVE_STATE", &[]);
    }

    fn list_items(&mut self) {
        for name in ["Shotgun", "Rocket Launcher", "Railgun", "Armor", "25 Health", "Red Flag"] {
            for after in [-1, 8, 16, 32] {
                let goal = room_for::<Goal>();
                self.script.ask("BOTLIB_AI_GET_LEVEL_ITEM_GOAL", arguments![after, name, goal]);
            }
        }
    }

    fn locate(&mut self) {
        let (script, dice) = (&mut *self.script, &mut self.dice);
        let area = 1 + dice.below(self.aas.area_count - 1) as i32;
        script.ask("BOTLIB_AAS_AREA_INFO", arguments![area, room_for::<AreaInfo>()]);
        let point = self.bsp.open_point(dice);
        script.ask("BOTLIB_AAS_POINT_AREA_NUM", arguments![point]);
        script.ask("BOTLIB_AI_REACHABILITY_AREA", arguments![point, CLIENT]);
        let (end, areas, entries) =
            (point + dice.offset(300.0), room_for::<[i32; 16]>(), room_for::<[Vec3; 16]>());
        script.ask("BOTLIB_AAS_TRACE_AREAS", arguments![point, end, areas, entries, 16]);
        let Bounds { min, max } = Bounds::new(point, point).grown(100.0 * dice.share());
        script.ask("BOTLIB_AAS_BBOX_AREAS", arguments![min, max, room_for::<[i32; 32]>(), 32]);
    }

    fn route_to(&mut self, goal: Area) {
        let (script, dice) = (&mut *self.script, &mut self.dice);
        let Area { number: from, spot, .. } = dice.pick(&self.aas.areas);
        let reckless = USUAL | TravelFlags::ROCKET_JUMP | TravelFlags::LAVA | TravelFlags::SLIME;
        let on_foot = USUAL - TravelFlags::TELEPORT - TravelFlags::JUMP_PAD;
        let allowed = bits(dice.pick(&[USUAL, USUAL, reckless, on_foot]));
        let call = "BOTLIB_AAS_AREA_TRAVEL_TIME_TO_GOAL_AREA";
        script.ask(call, arguments![from, spot, goal.number, allowed]);

        let (max_links, max_time) = (dice.pick(&[0, 20]), dice.pick(&[0, 500]));
        let (events, water_or_portal, lifts) = (2 * dice.below(8) as i32, 9, bits(USUAL - on_foot));
        let (route, stop_area) = (room_for::<PredictedRoute>(), dice.pick(&self.aas.areas).number);
        script.ask(
            "BOTLIB_AAS_PREDICT_ROUTE",
            arguments![
                route,
                from,
                spot,
                goal.number,
                allowed,
                max_links,
                max_time,
                events,
                water_or_portal,
                lifts,
                stop_area
            ],
        );
    }

    fn find_other_ways_to(&mut self, goal: Area) {
        const THROUGH_PORTALS: i32 = 6;
        let (from, goals) = (self.dice.pick(&self.aas.areas), room_for::<[AlternativeGoal; 16]>());
        self.script.ask(
            "BOTLIB_AAS_ALTERNATIVE_ROUTE_GOAL",
            arguments![
                from.centre,
                from.number,
                goal.centre,
                goal.number,
                bits(USUAL),
                goals,
                16,
                THROUGH_PORTALS
            ],
        );
    }

    fn predict_a_move(&mut self) {
        let (script, dice) = (&mut *self.script, &mut self.dice);
        let (area, on_ground) = (dice.pick(&self.aas.areas), dice.one_in(2));
        let origin = if on_ground { area.spot } else { area.centre };
        let velocity = dice.offset(320.0);
        let velocity = if on_ground { velocity.with_z(0.0) } else { velocity };
        let wish = dice.offset(400.0).with_z(dice.pick(&[-400.0, 0.0, 400.0]));
        let presence = dice.pick(&[Presence::STANDING, Presence::CROUCHING]).bits() as i32;
        let (wish_frames, frames) = (dice.below(12) as i32, 1 + dice.below(30) as i32);
        let harm = MoveEvents::ENTER_SLIME | MoveEvents::ENTER_LAVA | MoveEvents::FALL_DAMAGE;
        let events =
            dice.pick(&[MoveEvents::empty(), MoveEvents::HIT_GROUND, harm | MoveEvents::GAP]);
        script.ask(
            "BOTLIB_AAS_PREDICT_CLIENT_MOVEMENT",
            arguments![
                room_for::<PredictedMove>(),
                -1,
                origin,
                presence,
                i32::from(on_ground),
                velocity,
                wish,
                wish_frames,
                frames,
                THINK_TIME,
                events.bits() as i32,
                0,
                0
            ],
        );
    }

    /// Links each model near where the mapper left it, and reports it as the game would.
    fn add_movers(&mut self) {
        for model in 1..self.bsp.models.len().min(ENTITIES - 1) {
            let Bounds { min, max } = self.bsp.models[model];
            if (max - min).length() > MAX_MOVER_SIZE {
                continue;
            }
            let (number, owner) = (model as i32 + 1, EntityNum::NONE.get());
            let origin = Vec3::UP * self.dice.pick(&[0.0, -64.0, -256.0]);
            let shared = EntityShared { origin, owner, ..EntityShared::zeroed() };
            world::link(self.script, number, Some(model), shared);
            let (solid, model) = (EntityDetails::SOLID_MODEL, model as i32);
            let details = EntityDetails { solid, model, ..Default::default() };
            let update =
                EntityUpdate { kind: EntityInfo::MOVER, origin, details, ..Default::default() };
            self.script.ask("BOTLIB_UPDATENTITY", arguments![number, pointer_to(&update)]);
        }
    }

    /// Takes steps towards a link's end: from near its start, and then in the air on the way.
    fn travel(&mut self, link: Link) {
        self.script.tell("BOTLIB_AI_RESET_MOVE_STATE", arguments![MOVE_STATE]);
        let size = Bounds::POINT.grown(8.0);
        let goal = Goal { origin: link.to.centre, area: link.to.number, size, ..Goal::default() };
        let aids = TravelFlags::ROCKET_JUMP | TravelFlags::GRAPPLE;
        let allowed = bits((USUAL | aids) - TravelFlags::WATER_JUMP);
        let on_the_way = link.start + (link.end - link.start) * self.dice.share() + Vec3::UP * 24.0;
        for (near, spread, flags) in [
            (link.start, 60.0, MoveFlags::ON_GROUND),
            (link.start, 8.0, MoveFlags::ON_GROUND),
            (on_the_way, 8.0, MoveFlags::empty()),
        ] {
            let origin = near + self.dice.offset(spread).with_z(1.0);
            self.stand_at(origin, flags);
            let (script, result) = (&mut *self.script, room_for::<MoveResult>());
            script.ask(
                "BOTLIB_AI_MOVE_TO_GOAL",
                arguments![result, MOVE_STATE, pointer_to(&goal), allowed],
            );
            script
                .ask("BOTLIB_EA_GET_INPUT", arguments![CLIENT, THINK_TIME, room_for::<BotInput>()]);
        }
        let view = arguments![MOVE_STATE, pointer_to(&goal), allowed, 300.0, Vec3::ZERO];
        self.script.ask("BOTLIB_AI_MOVEMENT_VIEW_TARGET", view);

        self.stand_at(link.start + Vec3::UP, MoveFlags::ON_GROUND);
        let (way, style) = (self.dice.offset(1.0), self.dice.pick(&[1, 1, 2, 4]));
        self.script.ask("BOTLIB_AI_MOVE_IN_DIRECTION", arguments![MOVE_STATE, way, 400.0, style]);
        self.script
            .ask("BOTLIB_EA_GET_INPUT", arguments![CLIENT, THINK_TIME, room_for::<BotInput>()]);
    }

    fn stand_at(&mut self, origin: Vec3, flags: MoveFlags) {
        // The first reset keeps a note that the bot has just jumped.
        for _ in 0..2 {
            self.script.tell("BOTLIB_EA_RESET_INPUT", arguments![CLIENT]);
        }
        let body = MoveStart {
            origin,
            velocity: self.dice.offset(320.0),
            view_offset: Vec3::UP * 26.0,
            think_time: THINK_TIME,
            presence: Presence::STANDING,
            flags,
            ..MoveStart::zeroed()
        };
        self.script.tell("BOTLIB_AI_INIT_MOVE_STATE", arguments![MOVE_STATE, pointer_to(&body)]);
    }
}
