//! Tries a leap as a bot would make it, and prices it.
//!
//! Bots think ten times a second, so no two of their leaps are alike. The usual flight must arrive,
//! and the extreme ones decide how risky the link is.

use q3_botlib::navigation::TravelKind;
use q3_convex::{DVec3, level_distance};

use super::flight::{Flight, Landing, Steering, air_time};
use super::seams::Verge;
use super::{Link, Spot, Terrain};
use crate::limits::Error;
use crate::player::{JUMP_SPEED, RUN_SPEED, STEP};

/// The seconds that each kind takes before the bot is in the air.
pub const LEDGE_TIME: f64 = 0.3;
pub const JUMP_TIME: f64 = 1.2;
/// This includes the health and the rocket that it costs.
pub const ROCKET_TIME: f64 = 5.0;
/// What is added for each extreme flight that lands elsewhere, and for each that kills.
const MISS_TIME: f64 = 1.0;
const DEATH_TIME: f64 = 10.0;

/// A landing counts as a hit if it is on the target's island, and within this of its height.
const SAME_LEVEL: f64 = 40.0;
/// A bot creeps off a ledge if its link ends within this distance, at about this speed.
const SHEER: f64 = 20.0;
const CREEP_SPEED: f64 = 80.0;
/// How much of its run a bot may have left when it means to leave a ledge slowly.
const SPARE_SPEED: f64 = 100.0;
/// How far beside its link a bot may leave a ledge.
const SWERVE: f64 = 20.0;
/// How far before a gap a bot takes off: usually, at the earliest and at the latest.
const TAKE_OFFS: [f64; 3] = [12.0, 24.0, 1.0];
/// A bot backs away from a gap in this many steps of this length, while it stays in its area.
const RUN_UP_STEPS: u8 = 8;
const RUN_UP_STEP: f64 = 10.0;
/// What is left of a player's acceleration after friction.
const ACCELERATION: f64 = 1900.0;
/// How fast a jump and a rocket together send a player up: usually, at least and at most.
pub const BLAST_SPEEDS: [f64; 3] = [700.0, 650.0, 760.0];

impl Terrain<'_> {
    /// Whether a flight that was meant to end at `to` is a success.
    pub(super) fn is_hit(&self, landing: &Landing, from: DVec3, to: Spot) -> bool {
        let Spot { area, point } = landing.spot;
        area == to.area
            || self.islands[area] == self.islands[to.area]
                && (point.z - to.point.z).abs() < SAME_LEVEL
                && point.distance_squared(to.point) < point.distance_squared(from)
    }

    /// The link, if the first of the flights arrives.
    pub(super) fn try_out(
        &self,
        mut link: Link,
        flights: impl IntoIterator<Item = Flight>,
    ) -> Result<Option<Link>, Error> {
        let (mut flights, to) = (flights.into_iter(), Spot { area: link.to, point: link.end });
        let Some(usual) = flights.next() else { return Ok(None) };
        let lowest =
            link.end.z.min(link.start.z).min(self.areas[link.to].extent.min.z) - SAME_LEVEL;
        match self.fly(Flight { lowest, ..usual })? {
            Some(landing) if self.is_hit(&landing, link.start, to) => {
                link.seconds += landing.seconds
            }
            _ => return Ok(None),
        }
        for flight in flights {
            link.seconds += match self.fly(flight)? {
                Some(landing) if self.is_hit(&landing, link.start, to) => 0.0,
                Some(_) => MISS_TIME,
                None => DEATH_TIME,
            };
        }
        Ok(Some(link))
    }

    pub(super) fn walk_off(&self, verge: Verge, to: Spot) -> Result<Option<Link>, Error> {
        let (origin, distance) =
            (verge.spot.point + verge.out, level_distance(verge.spot.point, to.point));
        let drop = origin.z - to.point.z;
        let seconds = air_time(0.0, drop, self.entities.gravity).filter(|_| drop > 1.0);
        let direction = (to.point - verge.spot.point).with_z(0.0).normalize_or_zero();
        // A bot heads for the link's end, so that must lie beyond the edge.
        let Some(seconds) = seconds.filter(|_| direction.dot(verge.out) > 0.3) else {
            return Ok(None);
        };
        // The bot asks for the exact speed, on a scale where 400 is a run. Beyond 320 it runs.
        let speed = match distance / seconds {
            _ if distance < SHEER => CREEP_SPEED,
            exact if exact <= RUN_SPEED => 0.8 * exact,
            _ => RUN_SPEED,
        };
        let steering = Steering::Beyond(to.point);
        let straight = [speed, (speed + SPARE_SPEED).min(RUN_SPEED)]
            .map(|it| Flight::new(origin, direction * it, steering));
        let swerving = [1.0, -1.0].into_iter().filter_map(|sign| {
            let along = verge.out.cross(DVec3::Z) * sign;
            // Only a bot that can come along the ledge from behind is carried on along it.
            let behind = verge.spot.point - along * SWERVE - verge.out * SWERVE + DVec3::Z * STEP;
            let origin = Some(origin + along * SWERVE)
                .filter(|&it| self.is_clear(origin, it))
                .unwrap_or(origin);
            (self.space.leaf_at(behind).area == Some(verge.spot.area)).then(|| {
                Flight::new(origin, direction * (0.75 * speed) + along * SPARE_SPEED, steering)
            })
        });
        let flights = straight.into_iter().chain(swerving);
        self.try_out(Link::new(TravelKind::WalkOffLedge, verge.spot, to, LEDGE_TIME), flights)
    }

    pub(super) fn jump(&self, from: Spot, to: Spot) -> Result<Option<Link>, Error> {
        let direction = (to.point - from.point).with_z(0.0).normalize_or_zero();
        let is_in_area = |step: &u8| {
            let point = from.point - direction * (f64::from(*step) * RUN_UP_STEP) + DVec3::Z * 2.0;
            self.space.leaf_at(point).area == Some(from.area)
        };
        let run_up = (1..=RUN_UP_STEPS).take_while(is_in_area).count() as f64 * RUN_UP_STEP;
        let flights = TAKE_OFFS.into_iter().filter_map(|early| {
            let early = early.min(run_up);
            let origin =
                self.areas[from.area].spot_near((from.point - direction * early).truncate())?;
            // A run-up that begins inside the take-off zone gains no speed at all.
            let run = if run_up < TAKE_OFFS[1] { 0.0 } else { run_up - early };
            let speed = (2.0 * ACCELERATION * run).sqrt().min(RUN_SPEED);
            Some(Flight::new(
                origin,
                (direction * speed).with_z(JUMP_SPEED),
                Steering::Towards(to.point),
            ))
        });
        self.try_out(Link::new(TravelKind::Jump, from, to, JUMP_TIME), flights)
    }

    pub(super) fn rocket_jump(&self, from: Spot, to: Spot) -> Result<Option<Link>, Error> {
        let flight =
            |speed: f64| Flight::new(from.point, DVec3::Z * speed, Steering::Onto(to.point));
        self.try_out(
            Link::new(TravelKind::RocketJump, from, to, ROCKET_TIME),
            BLAST_SPEEDS.map(flight),
        )
    }
}
