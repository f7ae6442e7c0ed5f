//! What a client draws and plays for another player, and so what the player's entity is needed for.

use q3_abi::{EntityNum, EntityState};
use q3_convex::{DVec3, Extent, widen};

use crate::id;
use crate::pace::Pace;
use crate::reach::{Horizon, Margins, Motion, seconds};
use crate::rooms::{Region, Search};
use crate::spread::Spread;
use crate::survey::Survey;

/// A model around its origin. Its weapon and its limbs stick out of the box that walls stop.
const MODEL: Spread = Spread::cylinder(28.0, -23.0, 38.0);
const SPRITE: Spread = Spread::cylinder(10.0, 38.0, 58.0);
const SHADOW: Spread = Spread::cylinder(24.0, -128.0, 0.0);
/// The light of a flag or the quad, which goes through walls.
const GLOW: Spread = Spread::ball(232.0);
/// A muzzle's flash. It is too brief and faint to matter further off, or through a wall.
const FLASH: Spread = Spread::ball(96.0);
const LIGHTNING: Spread = Spread::ball(768.0);

/// What a player has done since the frame before.
#[derive(Clone, Copy)]
pub struct Change {
    /// The velocity that it would have taken, or zero after a teleport.
    pub velocity: DVec3,
    pub has_teleported: bool,
    pub has_event: bool,
    /// For how many seconds its commands have been held up. They then come all at once, and it leaps.
    pub stall: f64,
}

/// A player in one frame.
pub struct Figure {
    pub state: EntityState,
    pub team: Option<i32>,
    pub motion: Motion,
    change: Change,
    /// Where its sounds come from, if it makes any.
    noise: Option<Extent>,
    /// Where a bullet of its has struck.
    hit: Option<DVec3>,
    /// For each pace, what [`Self::regions`] has worked out.
    regions: [Option<Option<Vec<Region>>>; Pace::COUNT],
}

impl Figure {
    pub fn new(state: EntityState, team: Option<i32>, motion: Motion, change: Change) -> Self {
        let mut figure =
            Self { state, team, motion, change, noise: None, hit: None, regions: <_>::default() };
        // An event stays in the state for 300 ms, and its sound follows the entity meanwhile.
        if state.event != 0
            || state.loop_sound != 0
            || id::HUMMING_WEAPONS.contains(&state.weapon)
            || state.powerups & id::FLIGHT != 0
            || figure.is_firing(id::GAUNTLET)
        {
            figure.add_noise(figure.place());
        }
        figure
    }

    /// Where the snapshot has it.
    pub fn place(&self) -> DVec3 {
        widen(self.state.position.base)
    }

    pub fn head(&self) -> DVec3 {
        self.place() + DVec3::Z * 24.0
    }

    pub fn is_alive(&self) -> bool {
        self.state.flags & id::IS_DEAD == 0
    }

    pub fn has_teleported(&self) -> bool {
        self.change.has_teleported
    }

    /// Points on the tracer of a bullet that it has just fired. A search for all of that line would
    /// cost more than the streak is worth, which shows for one frame and for two shots in five.
    pub fn tracer(&self) -> impl Iterator<Item = DVec3> {
        let hit = self.hit.filter(|_| self.has_fired());
        hit.into_iter().flat_map(|hit| [0.5, 0.95].map(|share| self.head().lerp(hit, share)))
    }

    fn has_fired(&self) -> bool {
        self.change.has_event && id::event_of(&self.state) == id::FIRE_WEAPON
    }

    pub fn noise(&self) -> Option<&Extent> {
        self.noise.as_ref()
    }

    pub fn add_noise(&mut self, point: DVec3) {
        let own =
            self.noise.unwrap_or_else(|| self.path(seconds(Pace::default().period())).extent());
        self.noise = Some(own.union(Extent::at(point)));
    }

    /// Adds the tracer of a bullet that struck at `point`. It whistles halfway there.
    pub fn add_tracer(&mut self, point: DVec3) {
        self.add_noise(self.place().midpoint(point));
        self.hit = Some(point);
    }

    /// All the air in which something of it may be drawn, or `None` if that cannot be told.
    pub fn regions(
        &mut self,
        pace: Pace,
        margins: Margins,
        survey: &Survey,
        search: &mut Search,
    ) -> Option<&[Region]> {
        if self.regions[pace.index()].is_none() {
            self.regions[pace.index()] =
                Some(self.find_regions(margins.apply(seconds(pace.period())), survey, search));
        }
        self.regions[pace.index()].as_ref()?.as_deref()
    }

    fn find_regions(
        &self,
        interval: f64,
        survey: &Survey,
        search: &mut Search,
    ) -> Option<Vec<Region>> {
        // Packets come unevenly, so a player may move for longer than an interval.
        let horizon = Horizon { moving: 1.5 * interval + self.change.stall, shoved: interval };
        let has_rope = self.is_firing(id::GRAPPLING_HOOK);
        let places = self.motion.places(horizon, &survey.devices).filter(|_| !has_rope)?;
        let regions = places.iter().enumerate().map(|(number, place)| {
            let path = if number == 0 { self.path(interval) } else { Spread::at(place.start) };
            let core = path.swept(if self.state.powerups & id::LIGHTS != 0 { GLOW } else { MODEL });
            survey.rooms.region(core, self.all_drawn(path, place.spread), search)
        });
        regions.collect()
    }

    /// A client draws it on the way from the snapshot before, and then on the way to the next.
    fn path(&self, interval: f64) -> Spread {
        let (now, next) = (self.place(), self.motion.coast(interval));
        Spread::around([now - self.change.velocity * interval, now, next.with_z(now.z)])
    }

    /// What holds all that is drawn for a player who is on `path`, and may get anywhere in `reach`.
    fn all_drawn(&self, path: Spread, reach: Spread) -> Spread {
        let state = &self.state;
        let extras = [
            (state.flags & id::HAS_SPRITE != 0, SPRITE),
            (state.ground_entity == EntityNum::NONE.get(), SHADOW),
            (self.has_fired() || state.flags & id::IS_FIRING != 0, FLASH),
            (self.is_firing(id::LIGHTNING_GUN), LIGHTNING),
        ];
        let drawn =
            extras.into_iter().filter(|(is_drawn, _)| *is_drawn).map(|(_, it)| path.swept(it));
        drawn.fold(reach.swept(MODEL), Spread::union)
    }

    fn is_firing(&self, weapon: i32) -> bool {
        self.state.flags & id::IS_FIRING != 0 && self.state.weapon == weapon
    }
}
