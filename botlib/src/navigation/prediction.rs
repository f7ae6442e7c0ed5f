//! A coarse simulation of a player's movement, by which bots look before they leap.
//!
//! Each frame applies gravity, friction and the player's wish, slides the player along what it
//! hits, and then looks for an event that ends the simulation.

use std::ops::ControlFlow::{self, Break, Continue};

use q3_abi::Contents;
use q3_abi::bot::{AreaContents, AreaTrace, MoveEvents, PredictedMove, Presence};
use q3_base::{Bounds, Vec3};

use super::physics::origins_touching;
use super::{AreaNum, Navigation, Physics, is_swimming};
use crate::world::World;

/// The game asks for 30 frames at most. The limit keeps one call from stalling the server.
const MAX_FRAMES: i32 = 1000;
/// A player that meets more surfaces than this in one frame is stuck.
const MAX_SLIDES: usize = 20;
/// How many areas along one slide are searched for events.
const MAX_AREAS_PER_SLIDE: usize = 20;

/// A player, what it wants to do, and when to stop simulating it.
#[derive(Clone, Copy, Debug, Default)]
pub struct MoveQuery {
    /// Its entity number, or a negative one to ignore all entities.
    pub player: i32,
    /// Where it starts.
    pub origin: Vec3,
    /// Its posture.
    pub presence: Presence,
    /// Whether it starts on the ground.
    pub on_ground: bool,
    /// Its velocity.
    pub velocity: Vec3,
    /// The velocity that it wants. Upwards means a jump, and hard downwards a crouch.
    pub wish: Vec3,
    /// For how many frames it wants that.
    pub wish_frames: i32,
    /// How many frames to simulate.
    pub frames: i32,
    /// Seconds in a frame; zero means a tenth.
    pub frame_time: f32,
    /// The events that end the simulation early.
    pub stop_at: MoveEvents,
    /// The area that [`MoveEvents::ENTER_AREA`] and [`MoveEvents::LAND_IN_AREA`] refer to.
    pub stop_area: AreaNum,
    /// The box that [`MoveEvents::HIT_BOX`] refers to.
    pub stop_box: Option<Bounds>,
}

/// Breaks with the outcome, which is `None` if the player is stuck.
type Progress = ControlFlow<Option<PredictedMove>>;

struct Simulation<'a> {
    navigation: &'a Navigation,
    physics: &'a Physics,
    world: &'a dyn World,
    query: &'a MoveQuery,
    frame_time: f32,
    frame: i32,
    origin: Vec3,
    /// The velocity, in units per frame.
    stride: Vec3,
    presence: Presence,
    on_ground: bool,
    swimming: bool,
    jumped_in_frame: Option<i32>,
    trace: AreaTrace,
}

impl Navigation {
    /// Simulates a player. `None` means that it got stuck.
    pub fn predict_move(&self, world: &dyn World, query: &MoveQuery) -> Option<PredictedMove> {
        let frame_time = if query.frame_time <= 0.0 { 0.1 } else { query.frame_time };
        let mut player = Simulation {
            navigation: self,
            physics: &self.physics,
            world,
            query,
            frame_time,
            frame: 0,
            origin: query.origin.with_z(query.origin.z + 0.25),
            stride: query.velocity * frame_time,
            presence: query.presence,
            on_ground: query.on_ground,
            swimming: false,
            jumped_in_frame: None,
            trace: AreaTrace::default(),
        };
        while player.frame < query.frames.min(MAX_FRAMES) {
            if let Break(outcome) = player.run_frame() {
                return outcome;
            }
            player.frame += 1;
        }
        let outcome = player.outcome(MoveEvents::empty(), player.origin);
        Some(PredictedMove { trace: AreaTrace::default(), ..outcome })
    }
}

impl Simulation<'_> {
    fn run_frame(&mut self) -> Progress {
        let frame_start = self.origin;
        self.swimming = is_swimming(self.world, self.origin);
        self.stride.z = (f64::from(self.stride.z) - self.fall_per_frame()) as f32;
        if self.on_ground || self.swimming {
            self.apply_friction();
        }
        let wishing = self.frame < self.query.wish_frames;
        let crouching = wishing && self.on_ground && self.query.wish.z < -300.0;
        if wishing {
            self.apply_wish(crouching);
        }
        if crouching {
            self.presence = Presence::CROUCHING;
        } else if self.presence == Presence::CROUCHING && self.has_room_to_stand() {
            self.presence = Presence::STANDING;
        }
        self.slide()?;
        self.watch_liquids()?;
        self.watch_ground(frame_start)
    }

    fn velocity(&self) -> Vec3 {
        self.stride * (1.0 / self.frame_time)
    }

    fn fall_per_frame(&self) -> f64 {
        let gravity = if self.swimming { self.physics.water_gravity } else { self.physics.gravity };
        f64::from(gravity) * 0.1 * f64::from(self.frame_time)
    }

    fn has_room_to_stand(&self) -> bool {
        let area = self.navigation.area(self.navigation.area_at(self.origin));
        area.presence.contains(Presence::STANDING)
    }

    fn apply_friction(&mut self) {
        let physics = self.physics;
        let friction = if self.swimming { physics.water_friction } else { physics.friction };
        let mut velocity = self.velocity();
        let speed = velocity.with_z(0.0).length();
        if speed != 0.0 {
            let slower = speed - self.frame_time * speed.max(physics.stop_speed) * friction;
            velocity = (velocity * (slower.max(0.0) / speed)).with_z(velocity.z);
        }
        self.stride = velocity * self.frame_time;
    }

    fn apply_wish(&mut self, crouching: bool) {
        let (physics, wish) = (self.physics, self.query.wish);
        let jumping = self.on_ground && !self.swimming && wish.z > 1.0;
        if jumping {
            let rise = f64::from(physics.jump_speed * self.frame_time);
            self.stride.z = (rise - self.fall_per_frame() + 5.0) as f32;
            self.jumped_in_frame = Some(self.frame);
        }
        let (wish, top_speed, acceleration) = if self.swimming {
            (wish, physics.swim_speed, physics.swim_acceleration)
        } else {
            let gripping = self.on_ground && !jumping;
            (
                wish.with_z(0.0),
                if crouching { physics.crouch_speed } else { physics.walk_speed },
                if gripping { physics.walk_acceleration } else { physics.air_acceleration },
            )
        };
        let (direction, speed) = wish.direction_and_length();
        let speed = speed.min(top_speed);
        let mut velocity = self.velocity();
        let lacking = speed - velocity.dot(direction);
        if lacking > 0.0 {
            velocity += direction * (acceleration * self.frame_time * speed).min(lacking);
        }
        self.stride = velocity * self.frame_time;
    }

    fn sweep(&self, start: Vec3, end: Vec3) -> AreaTrace {
        self.navigation.sweep(self.world, start, end, self.presence, self.query.player)
    }

    fn is_floor(&self, normal: Vec3) -> bool {
        normal.z > self.physics.steepest_floor
    }

    /// Moves by one stride, up steps and along walls.
    fn slide(&mut self) -> Progress {
        let mut remaining = self.stride;
        for slides in 1.. {
            let target = self.origin + remaining;
            self.trace = self.sweep(self.origin, target);
            self.watch_areas()?;
            self.watch_box()?;
            self.origin = self.trace.end;
            let obstructed = self.trace.fraction < 1.0;
            if obstructed {
                let normal = self.navigation.map.tree.normal(self.trace.plane);
                self.watch_landing(normal)?;
                if let Some(tread) = self.find_step(normal) {
                    remaining = (target - tread).with_z(0.0);
                    (self.stride.z, self.origin.z) = (0.0, tread.z);
                } else {
                    remaining = deflect(remaining, normal);
                    self.collide(normal)?;
                }
            }
            if slides > MAX_SLIDES {
                return Break(None);
            }
            if !obstructed {
                break;
            }
        }
        Continue(())
    }

    /// The top of the wall that was hit, if it is low enough to step onto.
    fn find_step(&self, wall: Vec3) -> Option<Vec3> {
        if wall.z != 0.0 || self.jumped_in_frame.is_some_and(|frame| self.frame - frame <= 2) {
            return None;
        }
        let foot = self.origin + wall * -0.25;
        let trace = self.sweep(foot.with_z(foot.z + self.physics.step_height), foot);
        let tread = self.navigation.map.tree.normal(trace.plane);
        (trace.start_solid == 0 && self.is_floor(tread)).then_some(trace.end)
    }

    fn collide(&mut self, normal: Vec3) -> Progress {
        let before = self.stride.z;
        self.stride = deflect(self.stride, normal);
        self.on_ground |= self.is_floor(normal);
        let jolt = 10.0
            * match self.stride.z {
                after if self.on_ground => after - before,
                after if before < 0.0 && after > before => before,
                _ => 0.0,
            };
        let hurts = !self.swimming && (f64::from(jolt * jolt) * 0.0001) as f32 > 40.0;
        if hurts && self.wants(MoveEvents::FALL_DAMAGE) {
            // For this one event, ioquake3 gives the velocity per frame.
            let outcome = self.outcome(MoveEvents::FALL_DAMAGE, self.origin);
            return Break(Some(PredictedMove { velocity: self.stride, ..outcome }));
        }
        Continue(())
    }

    fn wants(&self, events: MoveEvents) -> bool {
        self.query.stop_at.intersects(events)
    }

    fn outcome(&self, event: MoveEvents, end: Vec3) -> PredictedMove {
        PredictedMove {
            end,
            area: self.navigation.area_at(end).get(),
            velocity: self.velocity(),
            trace: self.trace,
            presence: self.presence,
            event,
            contents: Contents::empty(),
            time: self.frame as f32 * self.frame_time,
            frames: self.frame,
        }
    }

    fn stop(&self, event: MoveEvents, end: Vec3) -> Progress {
        Break(Some(self.outcome(event, end)))
    }

    /// Looks at the areas that the last sweep passed through.
    fn watch_areas(&self) -> Progress {
        let touches = MoveEvents::TOUCH_JUMP_PAD
            | MoveEvents::TOUCH_TELEPORTER
            | MoveEvents::TOUCH_CLUSTER_PORTAL;
        if !self.wants(touches | MoveEvents::ENTER_AREA) {
            return Continue(());
        }
        let tree = &self.navigation.map.tree;
        let outcome = tree.find_along(
            self.origin,
            self.trace.end,
            MAX_AREAS_PER_SLIDE,
            |area, at| match self.event_in(area) {
                Some(event) => Break(PredictedMove { area: area.get(), ..self.outcome(event, at) }),
                None => Continue(()),
            },
        );
        outcome.map_or(Continue(()), |outcome| Break(Some(outcome)))
    }

    fn event_in(&self, area: AreaNum) -> Option<MoveEvents> {
        let holds = |contents: AreaContents| self.navigation.area(area).contents.contains(contents);
        let events = [
            (MoveEvents::ENTER_AREA, area == self.query.stop_area),
            // A pad in the first frame does not count, since the move may start on one.
            (MoveEvents::TOUCH_JUMP_PAD, self.frame > 0 && holds(AreaContents::JUMP_PAD)),
            (MoveEvents::TOUCH_TELEPORTER, holds(AreaContents::TELEPORTER)),
            (MoveEvents::TOUCH_CLUSTER_PORTAL, holds(AreaContents::CLUSTER_PORTAL)),
        ];
        events.into_iter().find(|&(event, happens)| happens && self.wants(event)).map(|it| it.0)
    }

    fn watch_box(&mut self) -> Progress {
        let Some(bounds) = self.query.stop_box.filter(|_| self.wants(MoveEvents::HIT_BOX)) else {
            return Continue(());
        };
        let (start, end) = (self.origin, self.trace.end);
        let Some(fraction) = entry_into(origins_touching(bounds, self.presence), start, end) else {
            // A move that is to stop at a box does not slide along walls. Marking the sweep as
            // complete leaves the player at the wall until the next frame.
            self.trace.fraction = 1.0;
            return Continue(());
        };
        let end = start + (end - start) * fraction;
        self.trace = AreaTrace { fraction, end, ..AreaTrace::default() };
        self.stop(MoveEvents::HIT_BOX, end)
    }

    fn watch_landing(&self, normal: Vec3) -> Progress {
        let above = self.origin.with_z(self.origin.z + 0.5);
        if self.wants(MoveEvents::LAND_IN_AREA)
            && self.is_floor(normal)
            && self.navigation.area_at(above) == self.query.stop_area
        {
            return self.stop(MoveEvents::LAND_IN_AREA, above);
        }
        Continue(())
    }

    fn watch_liquids(&self) -> Progress {
        const LIQUIDS: [(MoveEvents, Contents, AreaContents); 3] = [
            (MoveEvents::ENTER_WATER, Contents::WATER, AreaContents::WATER),
            (MoveEvents::ENTER_SLIME, Contents::SLIME, AreaContents::SLIME),
            (MoveEvents::ENTER_LAVA, Contents::LAVA, AreaContents::LAVA),
        ];
        let sinking = self.stride.z <= 10.0;
        if !sinking || !LIQUIDS.iter().any(|&(event, ..)| self.wants(event)) {
            return Continue(());
        }
        let contents = self.world.point_contents(self.origin.with_z(self.origin.z - 22.0));
        let around = self.navigation.area(self.navigation.area_at(self.origin)).contents;
        let events: MoveEvents = (LIQUIDS.into_iter())
            .filter(|&(_, at_feet, in_area)| contents.contains(at_feet) || around.contains(in_area))
            .map(|(event, ..)| event & self.query.stop_at)
            .collect();
        if events.is_empty() {
            return Continue(());
        }
        let outcome = self.outcome(events, self.origin);
        Break(Some(PredictedMove { contents, trace: AreaTrace::default(), ..outcome }))
    }

    fn watch_ground(&mut self, frame_start: Vec3) -> Progress {
        self.on_ground =
            self.navigation.is_on_ground(self.world, self.origin, self.presence, self.query.player);
        let event = if self.on_ground { MoveEvents::HIT_GROUND } else { MoveEvents::LEAVE_GROUND };
        if self.wants(event) {
            self.stop(event, self.origin)
        } else if !self.on_ground && self.wants(MoveEvents::GAP) && self.is_over_gap() {
            self.stop(MoveEvents::GAP, frame_start)
        } else {
            Continue(())
        }
    }

    /// Whether the floor is more than a step below, with no water to fall into.
    fn is_over_gap(&self) -> bool {
        let depth = 48.0 + self.physics.barrier_height;
        let trace = self.navigation.fall(self.world, self.origin, depth);
        let bottom = self.origin.with_z(self.origin.z - depth);
        trace.start_solid == 0
            && trace.end.z < self.origin.z - self.physics.step_height - 1.0
            && !self.world.point_contents(bottom).contains(Contents::WATER)
    }
}

/// Takes away a motion's part along a surface's normal.
///
/// Each axis sees the axes before it already changed, as in ioquake3. On a slanted surface that
/// leaves a little of the motion, and bots' decisions depend on it.
fn deflect(mut motion: Vec3, normal: Vec3) -> Vec3 {
    for axis in 0..3 {
        motion[axis] += normal[axis] * -motion.dot(normal);
    }
    motion
}

/// The fraction at which a line that comes near a box passes through one of its facing sides.
fn entry_into(Bounds { min, max }: Bounds, start: Vec3, end: Vec3) -> Option<f32> {
    let passes_by = |axis: usize| {
        start[axis].max(end[axis]) < min[axis] || start[axis].min(end[axis]) > max[axis]
    };
    if (0..3).any(passes_by) {
        return None;
    }
    let motion = end - start;
    (0..3).find_map(|axis| {
        let side = if motion[axis] > 0.0 { min[axis] } else { max[axis] };
        let (from, to) = (start[axis] - side, end[axis] - side);
        let fraction = from / (from - to);
        let point = start + motion * fraction;
        let mut others = (0..3).filter(|&other| other != axis);
        others.all(|it| min[it] < point[it] && point[it] < max[it]).then_some(fraction)
    })
}
