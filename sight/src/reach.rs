//! Where a player can get to in a short time.

use q3_abi::{EntityNum, PlayerState};
use q3_convex::{DVec3, Extent, widen};
use q3_server::Sightlines;

use crate::devices::{Devices, Effect};
use crate::id;
use crate::rooms::{Rooms, Search};
use crate::spread::Spread;

/// The box with which a player touches triggers.
const BODY: Extent = Extent::new(DVec3::new(-16.0, -16.0, -25.0), DVec3::new(16.0, 16.0, 33.0));
/// Walls keep at least this much of a player out of them, dead or alive.
const LEAST_BODY: Spread = Spread::cylinder(14.0, -23.0, -8.0);
/// A teleporter throws a player out at this speed.
const EXIT_SPEED: f64 = 400.0;

const JUMP_SPEED: f64 = 270.0;
/// A player who changes course goes no further than one who keeps the old velocity for this many
/// seconds, and then has the new one at once. That holds for CPMA's acceleration, the quickest in use.
const TURNING: f64 = 0.045;
/// How much of a run is up or down on the steepest floor.
const SLOPE: f64 = 0.72;

/// Whether to allow for what happens between snapshots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Margins {
    /// As far as an honest player needs.
    Full,
    /// Not at all. This shows that a test can tell the difference.
    Zero,
}

impl Margins {
    pub(crate) fn apply(self, time: f64) -> f64 {
        if self == Self::Full { time } else { 0.0 }
    }
}

pub fn seconds(milliseconds: i32) -> f64 {
    f64::from(milliseconds) / 1000.0
}

/// How far to look ahead, in seconds.
#[derive(Clone, Copy, Debug)]
pub struct Horizon {
    /// For a player's own movement.
    pub moving: f64,
    /// For a blow or a push that has yet to come.
    pub shoved: f64,
}

/// What a player's movement depends on.
#[derive(Clone, Copy, Debug)]
pub struct Motion {
    origin: DVec3,
    velocity: DVec3,
    /// The most that its legs give, and the most that the floor does.
    speed: f64,
    carried: f64,
    gravity: f64,
    /// What a blow may add to the velocity.
    blows: Spread,
}

/// Where a player's origin may be.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// A point in it, from which air leads to the rest.
    pub start: DVec3,
    pub spread: Spread,
}

impl Place {
    /// Its spread, without what the walls and floors around it rule out.
    pub fn confined(&self, rooms: &Rooms, search: &mut Search) -> Option<Spread> {
        let start = Spread::at(self.start);
        let air = rooms.region(start.swept(LEAST_BODY), self.spread.swept(LEAST_BODY), search)?;
        Some(air.spread.room_for(LEAST_BODY).union(start))
    }
}

impl Motion {
    pub fn of(player: &PlayerState, blows: Spread, world: &Sightlines<'_>) -> Self {
        // A bobbing floor's `delta` is its swing, and its speed is less than twice that.
        let floor =
            EntityNum::new(player.ground_entity).filter(|it| it.get() < EntityNum::WORLD.get());
        let floor = floor.and_then(|it| world.state(it)).filter(|it| it.kind == id::MOVER);
        let carried = floor.map_or(0.0, |it| 2.0 * f64::from(it.position.delta.length()));
        Self {
            origin: widen(player.origin),
            velocity: widen(player.velocity),
            speed: if player.move_kind == id::DEAD { 0.0 } else { player.speed.max(0).into() },
            carried,
            gravity: player.gravity.into(),
            blows,
        }
    }

    /// Where it goes in `time` if nothing changes and nothing is in the way.
    pub fn coast(&self, time: f64) -> DVec3 {
        self.origin + self.velocity * time
    }

    /// Each place that it may get to, or `None` if that may be anywhere. Teleporters add to the first.
    pub fn places(mut self, horizon: Horizon, devices: &Devices) -> Option<Vec<Place>> {
        let mut places = vec![Place { start: self.origin, spread: self.spread(horizon) }];
        let within_reach = places[0].spread.extent();
        for device in devices.iter() {
            let trigger = device.trigger.touched_by(BODY);
            if !trigger.touches(&within_reach) {
                continue;
            }
            let more = match device.effect {
                Effect::Launch(velocity) => {
                    trigger.common(within_reach).moved(velocity * horizon.moving).into()
                }
                Effect::Push(speed) => {
                    self.blows = self.blows.union(Spread::ball(speed));
                    self.spread(horizon)
                }
                Effect::Teleport(start) => {
                    let thrown =
                        Self { origin: start, velocity: DVec3::ZERO, carried: EXIT_SPEED, ..self };
                    places.push(Place { start, spread: thrown.spread(horizon) });
                    continue;
                }
                Effect::Unknown => return None,
            };
            places[0].spread = places[0].spread.union(more);
        }
        Some(places)
    }

    fn spread(&self, Horizon { moving, shoved }: Horizon) -> Spread {
        let (origin, end) = (self.origin, self.coast(moving));
        let fall = self.gravity * moving * moving / 2.0;

        let turning = moving.min(TURNING);
        let run = self.speed * (moving - turning).max(moving / 4.0);
        let jump = if self.speed > 0.0 { JUMP_SPEED * moving - fall } else { 0.0 };
        let legs = Spread::cylinder(run, -run * SLOPE, jump.max(run * SLOPE));
        let running = Spread::around([origin, self.coast(turning)]).swept(legs);

        // A wall or a ramp turns a velocity into one on the sphere that has it for a diameter.
        let sliding =
            Spread::at(origin.midpoint(end)).swept(Spread::ball(origin.distance(end) / 2.0));
        let struck =
            Spread::around([origin, end, end - DVec3::Z * fall, end.with_z(origin.z + jump)])
                .swept(self.blows.times(shoved));
        running.union(sliding).union(struck).swept(Spread::ball(self.carried * moving))
    }
}
