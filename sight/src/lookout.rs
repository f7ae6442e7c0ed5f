//! What one viewer may see and hear while a snapshot is on the screen.
//!
//! A client draws others from its snapshots, a little in the past. But it predicts its own eye from
//! commands that the server has yet to run. So the eye needs the widest margin: from the last command
//! that the server ran, to the last frame that is drawn from this snapshot.

use std::iter::once;

use q3_abi::{EntityNum, PlayerState};
use q3_convex::{DVec3, Extent, widen};

use crate::id;
use crate::pace::Pace;
use crate::reach::{Horizon, Margins, Place, seconds};
use crate::rooms::{Region, Rooms, Search};
use crate::spread::Spread;

/// OpenAL plays sounds this far away, and id's mixer up to 1,330.
const EARSHOT: f64 = 1536.0;
/// The eye around the origin. It bobs, dips on landing and trails behind on stairs.
const HEAD: Spread = Spread::cylinder(4.0, 8.0, 32.0);
/// The dead look on from behind their bodies.
const BEHIND_THE_DEAD: f64 = 44.0;
/// A player who is further behind than this many seconds may be nearly anywhere.
const MAX_LAG: f64 = 0.6;

/// Where a viewer's eye lingers after a jolt. The client did not foresee that, and goes over from its
/// old prediction to the new one in 100 ms.
#[derive(Clone, Copy, Default)]
pub struct Wake {
    /// The spread, the velocity and the flags of the snapshot before.
    before: Option<(Spread, DVec3, i32)>,
    /// The spread from before a jolt, and until when it counts.
    lingering: Option<(Spread, i32)>,
}

impl Wake {
    /// Takes in a snapshot, and adds to `spread` what still counts of earlier ones.
    pub fn follow(&mut self, player: &PlayerState, time: i32, spread: &mut Spread) {
        const JOLT: f64 = 300.0;
        const FADING: i32 = 100;
        let velocity = widen(player.velocity);
        self.lingering.take_if(|(_, until)| *until < time);
        if let Some((earlier, old, flags)) =
            self.before.replace((*spread, velocity, player.entity_flags))
        {
            // The client foresees a landing, and does not smooth a teleport.
            let has_landed =
                player.ground_entity == EntityNum::WORLD.get() && player.move_kind != id::DEAD;
            let change = if has_landed { (velocity - old).with_z(0.0) } else { velocity - old };
            if (flags ^ player.entity_flags) & id::TELEPORT_TOGGLE != 0 {
                self.lingering = None;
            } else if change.length() > JOLT {
                self.lingering = Some((earlier, time.saturating_add(FADING)));
            }
        }
        *spread = self.lingering.map_or(*spread, |(earlier, _)| spread.union(earlier));
    }
}

pub struct Lookout {
    places: Vec<Place>,
    /// The eye in relation to the origin: now, and at any time.
    height: DVec3,
    head: Spread,
    /// What holds the head at the first place. Nearly every viewer has no other.
    ears: Extent,
    patience: usize,
    /// The air that the eye may be in, once a search has needed it. `None` is anywhere.
    eyes: Option<Option<Vec<Region>>>,
}

impl Lookout {
    /// How far ahead to look for a viewer who gets a snapshot every `gap` milliseconds.
    pub fn horizon(
        player: &PlayerState,
        time: i32,
        gap: i32,
        pace: Pace,
        margins: Margins,
    ) -> Option<Horizon> {
        let lag = seconds(time.saturating_sub(player.command_time))
            .max(seconds(player.ping) + seconds(gap));
        // The finding serves all frames that are drawn in one period. A blow shows with the next
        // snapshot, and the client spreads the jolt over 100 ms.
        let interval = seconds(pace.period());
        let [moving, shoved] = [lag + interval, lag / 2.0 + interval].map(|it| margins.apply(it));
        (lag <= MAX_LAG).then_some(Horizon { moving, shoved })
    }

    pub fn new(player: &PlayerState, places: Vec<Place>, pace: Pace) -> Self {
        let height = DVec3::Z * f64::from(player.view_height);
        let behind = if player.move_kind == id::DEAD { BEHIND_THE_DEAD } else { 0.0 };
        let head = HEAD.union(Spread::at(height)).swept(Spread::ball(behind));
        let ears = places[0].spread.swept(head).extent();
        Self { places, height, head, ears, patience: pace.patience(), eyes: None }
    }

    pub fn may_hear(&self, source: &Extent) -> bool {
        let others = self.places[1..].iter().map(|it| it.spread.swept(self.head).extent());
        once(self.ears).chain(others).any(|it| it.distance_to(source) <= EARSHOT)
    }

    /// Whether no wall stands between the eye and `point` as they are now.
    pub fn faces(&self, point: DVec3, rooms: &Rooms) -> bool {
        self.places.first().is_some_and(|it| rooms.is_clear(it.start + self.height, point))
    }

    pub fn may_see(&mut self, target: &Region, rooms: &Rooms, search: &mut Search) -> bool {
        let eyes = self.eyes.get_or_insert_with(|| {
            let eye = |place: &Place| {
                let spread = place.confined(rooms, search)?.swept(self.head);
                rooms.region(Spread::at(place.start + self.height), spread, search)
            };
            self.places.iter().map(eye).collect()
        });
        let may_see = |eye| rooms.may_see(eye, target, self.patience, search);
        eyes.as_ref().is_none_or(|all| all.iter().any(may_see))
    }
}
