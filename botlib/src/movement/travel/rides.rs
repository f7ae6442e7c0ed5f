//! Elevators and bobbing platforms.
//!
//! Both are ridden alike: wait at the link's start until the mover is there, walk to its middle,
//! and walk off when it reaches the link's end.

use q3_abi::EntityNum;
use q3_abi::bot::{MoveFlags, MoveResult, MoveResultFlags};
use q3_base::{Bounds, Vec3};

use crate::actions::FULL_SPEED;
use crate::movement::geometry::{Braking, Heading};
use crate::movement::pilot::Pilot;
use crate::navigation::{Link, OBSTACLES};

/// A push no harder than this is not worth making.
const CREEP_SPEED: f32 = 5.0;
/// How a bot slows as it steps onto a mover.
const BOARDING: Braking = Braking { top: FULL_SPEED, ..Braking::SHORT };
/// Within this distance of a link's start, a boarding bot heads for the mover's middle.
const AT_LINK_START: f32 = 20.0;
/// Within this distance of a link's end, a bot that is off the mover has finished its ride.
const AT_LINK_END: f32 = 64.0;
/// A bobbing platform is at a stop while it is within this distance of it.
const AT_STOP: f32 = 16.0;
/// A bot on a platform starts to walk off a little sooner, at this distance.
const NEARING_STOP: f32 = 24.0;
/// How far from a mover's middle a bot is content to be: standing on it, and falling towards it.
const STANDING_TOLERANCE: f32 = 10.0;
const FALLING_TOLERANCE: f32 = 5.0;
/// How hard a bot in the air pushes towards an elevator or its exit.
const ELEVATOR_AIR_SPEED: f32 = 300.0;
/// The speeds at which a bot hops over a barrier: when it leaves a mover, and when it is near one.
const EXIT_HOP_SPEED: f32 = 100.0;
const NEARBY_HOP_SPEED: f32 = 50.0;

/// A bot may stand on a mover while its origin is up to this far beyond the mover's edge.
const OVERHANG: f32 = 16.0;
/// The box that feels for a mover underfoot, and how far above and below the origin it is swept.
const FOOT: Bounds = Bounds::new(Vec3::new(-16.0, -16.0, -8.0), Vec3::new(16.0, 16.0, 8.0));
const FOOT_RISE: f32 = 24.0;
const FOOT_DROP: f32 = 48.0;

/// The entity that a link rides.
struct Mover {
    /// Where it is, if the game has ever reported it.
    origin: Option<Vec3>,
    size: Bounds,
    /// Its middle, at the height at which a bot boards.
    middle: Vec3,
}

impl Mover {
    /// How far a bobbing platform is from the stop where it is boarded, and from the one where it
    /// is left.
    fn offsets_from_stops(&self, link: &Link) -> [Vec3; 2] {
        let (axis, stops) = link.swing();
        stops.map(|stop| {
            let mut offset = Vec3::ZERO;
            if let Some(origin) = self.origin {
                offset[axis] = origin[axis] + (self.size.min + self.size.max)[axis] * 0.5 - stop;
            }
            offset
        })
    }
}

impl Pilot<'_> {
    pub(super) fn ride_elevator(&mut self, link: &Link) {
        let mover = self.mover(link);
        if self.stands_on(&mover, link) {
            let arrived = (self.origin.z - link.end.z).abs() < self.barrier_height;
            self.stay_aboard_until(arrived, &mover, link);
        } else {
            let down = mover.origin.is_some_and(|at| at.z + mover.size.max.z < link.start.z);
            self.approach(&mover, link, (!down).then_some(MoveResult::ELEVATOR_UP));
        }
    }

    pub(super) fn ride_platform(&mut self, link: &Link) {
        let mover = self.mover(link);
        let [from_start, from_end] = mover.offsets_from_stops(link).map(Vec3::length);
        if self.stands_on(&mover, link) {
            self.stay_aboard_until(from_end < NEARING_STOP, &mover, link);
        } else {
            self.approach(
                &mover,
                link,
                (from_start > AT_STOP).then_some(MoveResult::PLATFORM_AWAY),
            );
        }
    }

    /// Heads for the elevator or for the exit, whichever is nearer in height.
    pub(super) fn drop_near_elevator(&mut self, link: &Link) {
        let (bottom, top) = (self.mover(link).middle - self.origin, link.end - self.origin);
        let nearer = if bottom.z.abs() < top.z.abs() { bottom } else { top };
        self.controls().push(nearer.normalized(), ELEVATOR_AIR_SPEED);
    }

    pub(super) fn drop_near_platform(&mut self, link: &Link) {
        let mover = self.mover(link);
        let [_, from_end] = mover.offsets_from_stops(link);
        if from_end.length() < AT_STOP {
            // As in ioquake3, the speed suits the way to the exit, but the push goes along the
            // platform's offset from its stop.
            let speed = self.level_heading(link.end).speed(Braking::SHORT);
            self.creep(from_end, speed);
            self.result.direction = from_end;
        } else {
            self.centre_on(&mover, FALLING_TOLERANCE);
        }
    }

    fn mover(&self, link: &Link) -> Mover {
        let origin = self.navigation.mover_origin(link.model());
        if origin.is_none() {
            tracing::debug!("bots wait for a mover with model {}, but there is none", link.model());
        }
        let size = self.world.model_bounds(link.model()).unwrap_or_default();
        let middle = origin.unwrap_or_default() + (size.min + size.max) * 0.5;
        Mover { origin, size, middle: middle.with_z(link.start.z) }
    }

    fn stands_on(&self, mover: &Mover, link: &Link) -> bool {
        let (origin, Some(mover_origin)) = (self.origin, mover.origin) else { return false };
        let Bounds { min, max } = mover.size.translated(mover_origin).grown(OVERHANG);
        if !(0..2).all(|axis| (min[axis]..=max[axis]).contains(&origin[axis])) {
            return false;
        }
        let (above, below) =
            (origin.with_z(origin.z + FOOT_RISE), origin.with_z(origin.z - FOOT_DROP));
        let trace = self.world.trace(above, FOOT, below, self.state.body.entity, OBSTACLES);
        let floor = EntityNum::new(trace.entity).filter(|&floor| floor != EntityNum::NONE);
        (trace.start_solid, trace.all_solid) == (0, 0)
            && floor.is_some_and(|it| self.navigation.entity(it).details.model == link.model())
    }

    fn stay_aboard_until(&mut self, arrived: bool, mover: &Mover, link: &Link) {
        if !arrived {
            return self.centre_on(mover, STANDING_TOLERANCE);
        }
        let direction = self.level_heading(link.end).direction;
        if !self.hop_barrier(direction, EXIT_HOP_SPEED) {
            self.controls().push(direction, FULL_SPEED);
        }
        self.result.direction = direction;
    }

    fn centre_on(&mut self, mover: &Mover, tolerance: f32) {
        let heading = self.level_heading(mover.middle);
        if heading.distance > tolerance {
            self.go(heading.direction, heading.speed(Braking::GENTLE));
        }
    }

    /// Steers a bot that is not on the mover. `absence` is the reason to wait, if there is one.
    fn approach(&mut self, mover: &Mover, link: &Link, absence: Option<i32>) {
        let to_end = link.end - self.origin;
        let start = self.heading(link.start);
        if to_end.length() < AT_LINK_END {
            self.walk_away(Heading { direction: to_end, distance: to_end.length() });
        } else if let Some(reason) = absence {
            if self.shuffle(start.direction) {
                self.creep(start.direction, start.speed(Braking::SHORT));
            }
            self.result.reason = reason;
            self.result.flags |= MoveResultFlags::WAITING;
        } else {
            let middle = self.heading(mover.middle);
            let past_start = start.distance < AT_LINK_START
                || middle.distance < start.distance
                || start.direction.dot(middle.direction) < 0.0;
            let heading = if past_start { middle } else { start };
            if self.shuffle(heading.direction) {
                self.controls().push(heading.direction, heading.speed(BOARDING));
            }
        }
        self.report_swimming();
    }

    /// Ends a ride from which the bot has stepped off.
    fn walk_away(&mut self, end: Heading) {
        if self.is(MoveFlags::SWIMMING) || !self.hop_barrier(end.direction, NEARBY_HOP_SPEED) {
            self.creep(end.direction, end.speed(Braking::SHORT));
        }
        self.result.direction = end.direction;
        self.abandon_link();
    }

    /// Deals with what lies ahead near a mover, and says whether the bot should now push on.
    fn shuffle(&mut self, direction: Vec3) -> bool {
        self.check_ahead(direction);
        self.result.direction = direction;
        !self.is(MoveFlags::SWIMMING) && !self.hop_barrier(direction, NEARBY_HOP_SPEED)
    }

    fn creep(&mut self, direction: Vec3, speed: f32) {
        if speed > CREEP_SPEED {
            self.controls().push(direction, speed);
        }
    }
}
