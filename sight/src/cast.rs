//! The players and the events of one frame, read once for all viewers.

use q3_abi::{ClientNum, EntityNum, EntityState, MAX_CLIENTS, PlayerState};
use q3_convex::{DVec3, Extent, widen};
use q3_server::Sightlines;

use crate::blows::Dangers;
use crate::figure::{Change, Figure};
use crate::id;
use crate::reach::{Motion, seconds};

#[derive(Default)]
pub struct Cast {
    /// The game's clock.
    pub time: i32,
    pub player_count: usize,
    /// The player in each slot.
    figures: Vec<Option<Figure>>,
    /// The events that are entities of their own.
    pub events: Vec<(EntityNum, EntityState)>,
    dangers: Dangers,
    trails: Vec<Trail>,
}

/// What is remembered of a player from frame to frame.
#[derive(Clone, Copy, Default)]
struct Trail {
    place: DVec3,
    flags: i32,
    event: i32,
    /// The time of the latest command that the game has run, and the game's time when it did.
    moved: (i32, i32),
}

impl Trail {
    /// Takes in a frame that comes `step` seconds after the one before.
    fn follow(
        &mut self,
        state: &EntityState,
        player: &PlayerState,
        time: i32,
        step: f64,
    ) -> Change {
        let moved = if self.moved.0 == player.command_time {
            self.moved
        } else {
            (player.command_time, time)
        };
        let now = Self {
            place: widen(state.position.base),
            flags: state.flags,
            event: state.event,
            moved,
        };
        let before = std::mem::replace(self, now);
        let has_teleported = (before.flags ^ now.flags) & id::TELEPORT_TOGGLE != 0;
        Change {
            velocity: if has_teleported { DVec3::ZERO } else { (now.place - before.place) / step },
            has_teleported,
            has_event: now.event != 0 && now.event != before.event,
            stall: seconds(time.saturating_sub(moved.1)).clamp(0.0, 1.0),
        }
    }
}

impl Cast {
    pub fn observe(&mut self, world: &Sightlines<'_>) {
        let step = seconds(world.time.saturating_sub(self.time).max(1));
        self.time = world.time;
        self.events.clear();
        let (mut players, mut missiles) = (Vec::new(), Vec::new());
        for (number, kind) in world.entities() {
            match (ClientNum::new(number.index()), kind) {
                (Some(slot), id::PLAYER) => {
                    players.extend(world.state(number).map(|it| (slot, it)))
                }
                (None, id::MISSILE) => {
                    let is_light = |it: EntityState| id::RAPID_WEAPONS.contains(&it.weapon);
                    let bounds =
                        world.bounds(number).filter(|_| !world.state(number).is_some_and(is_light));
                    missiles.extend(bounds.map(|it| Extent::from(it).centre()))
                }
                (None, id::FIRST_EVENT..) => {
                    self.events.extend(world.state(number).map(|it| (number, it)))
                }
                _ => {}
            }
        }
        let knockback = world.env.cvars.value("g_knockback").map_or(1000.0, |it| it.float().abs());
        self.dangers.observe(knockback.into(), players.iter().map(|(_, it)| it), missiles);

        self.player_count = players.len();
        self.trails.resize(MAX_CLIENTS, Trail::default());
        self.figures.resize_with(MAX_CLIENTS, || None);
        self.figures.fill_with(|| None);
        for (slot, state) in players {
            self.figures[slot.index()] = world.player_state(slot).map(|player| {
                let change = self.trails[slot.index()].follow(&state, &player, world.time, step);
                let motion = Motion::of(&player, self.dangers.to(&state), world);
                Figure::new(state, id::team_of(&player), motion, change)
            });
        }
        self.assign_events();
    }

    /// A client needs a player's entity for some events that are not on it.
    fn assign_events(&mut self) {
        for (_, event) in &self.events {
            let owner =
                ClientNum::new(event.other_entity).and_then(|it| self.figures[it.index()].as_mut());
            let (Some(owner), place) = (owner, widen(event.position.base)) else { continue };
            if event.flags & id::IS_PLAYERS_EVENT != 0 {
                owner.add_noise(place);
            } else if matches!(id::event_of(event), id::BULLET_IN_FLESH | id::BULLET_IN_WALL) {
                owner.add_tracer(place);
            }
        }
    }

    pub fn figure(&self, slot: usize) -> Option<&Figure> {
        self.figures.get(slot)?.as_ref()
    }

    pub fn figure_mut(&mut self, slot: usize) -> Option<&mut Figure> {
        self.figures.get_mut(slot)?.as_mut()
    }
}
