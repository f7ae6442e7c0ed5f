//! Decides, frame by frame, who is withheld from whom.

use q3_abi::{ClientNum, EntityState, MAX_CLIENTS};
use q3_convex::{Extent, widen};
use q3_server::{EntitySet, Sightlines};

use crate::cast::Cast;
use crate::id;
use crate::lookout::{Lookout, Wake};
use crate::pace::Pace;
use crate::reach::{Margins, Motion};
use crate::rooms::Search;
use crate::spread::Spread;
use crate::survey::Survey;

/// The core and the spread of an effect at a player's place.
const EFFECT: [Spread; 2] = [Spread::ball(32.0), Spread::ball(96.0)];

pub struct Judge {
    survey: Survey,
    margins: Margins,
    search: Search,
    cast: Cast,
    viewers: Vec<Viewer>,
}

#[derive(Clone)]
struct Viewer {
    /// The time of its latest snapshot.
    served_at: Option<i32>,
    wake: Wake,
    /// Who was last found hidden, and until when that holds.
    finding: (EntitySet, i32),
    /// Until when it is sent each other player, whatever a search would say.
    held_until: [i32; MAX_CLIENTS],
}

impl Judge {
    pub fn new(survey: Survey, margins: Margins) -> Self {
        let (search, cast, viewers) = Default::default();
        Self { survey, margins, search, cast, viewers }
    }

    /// Takes in a frame.
    pub fn observe(&mut self, world: &Sightlines<'_>) {
        // The clock starts again when the map is loaded again.
        if world.time < self.cast.time {
            self.viewers.clear();
        }
        self.viewers.resize(
            MAX_CLIENTS,
            Viewer {
                served_at: None,
                wake: Wake::default(),
                finding: <_>::default(),
                held_until: [0; MAX_CLIENTS],
            },
        );
        self.survey.devices.observe(world);
        self.cast.observe(world);
    }

    /// Which of `candidates` are withheld from a viewer in that frame. `None` if it cannot be told.
    pub fn hide(
        &mut self,
        slot: ClientNum,
        candidates: EntitySet,
        world: &Sightlines<'_>,
    ) -> Option<EntitySet> {
        let Self { survey, margins, search, cast, viewers } = self;
        let (viewer, time) = (&mut viewers[slot.index()], cast.time);
        let gap = time.saturating_sub(viewer.served_at.replace(time)?);
        let pace = Pace::of(gap, cast.player_count)?;
        let player = world
            .player_state(slot)
            .filter(|it| it.client == slot.get() && id::is_in_the_match(it))?;
        // A player who has been blown to pieces has no figure.
        let motion = cast
            .figure(slot.index())
            .map_or_else(|| Motion::of(&player, Spread::ORIGIN, world), |it| it.motion);
        let horizon = Lookout::horizon(&player, time, gap, pace, *margins)?;
        let mut places = motion.places(horizon, &survey.devices)?;
        viewer.wake.follow(&player, time, &mut places[0].spread);
        let mut lookout = Lookout::new(&player, places, pace);

        let (found, found_until) = viewer.finding;
        let stays = cast.figure(slot.index()).is_some_and(|it| !it.has_teleported());
        let is_current = stays && time.saturating_add(gap) <= found_until;
        let [sure, doubtful] = pace.holds();
        let until = |hold: i32| pace.round(time.saturating_add(margins.apply(hold.into()) as i32));
        let ([mut hidden, mut faced], team) = ([EntitySet::default(); 2], id::team_of(&player));
        for number in candidates.iter().take_while(|it| it.index() < MAX_CLIENTS) {
            let held_until = &mut viewer.held_until[number.index()];
            if time < *held_until {
                continue;
            }
            let Some(figure) = cast.figure_mut(number.index()) else { continue };
            // The dead are sent, because a client would play the death again for one that came back.
            let is_enemy = figure.is_alive() && (team.is_none() || figure.team != team);
            if !is_enemy || figure.noise().is_some_and(|it| lookout.may_hear(it)) {
                continue;
            }
            let was_hidden = found.contains(number);
            let hold = if figure.tracer().any(|it| lookout.faces(it, &survey.rooms)) {
                Some(sure)
            } else if was_hidden && is_current && !figure.has_teleported() {
                None
            } else if !was_hidden && lookout.faces(figure.head(), &survey.rooms) {
                faced.insert(number);
                Some(sure)
            } else {
                let regions = figure.regions(pace, *margins, survey, search);
                let may_see = |it| lookout.may_see(it, &survey.rooms, search);
                regions.is_none_or(|all| all.iter().any(may_see)).then_some(doubtful)
            };
            match hold {
                Some(hold) => *held_until = until(hold),
                None => hidden.insert(number),
            }
        }
        if !is_current {
            viewer.finding = (hidden, pace.round(time.saturating_add(pace.period())));
        }
        // A clear line is clear both ways, which saves a crowd half of those tests.
        for other in faced.iter().filter(|_| pace.is_slow()) {
            viewers[other.index()].held_until[slot.index()] = until(sure);
        }

        let events = cast.events.iter().filter(|(number, _)| candidates.contains(*number));
        let telltales =
            events.filter(|(_, event)| is_of(event, hidden, cast)).filter(|(_, event)| {
                let place = widen(event.position.base);
                let [core, spread] = EFFECT.map(|size| Spread::at(place).swept(size));
                // The client plays a player's event on the player, who has been judged already.
                event.flags & id::IS_PLAYERS_EVENT != 0
                    || !lookout.may_hear(&Extent::at(place))
                        && (survey.rooms.region(core, spread, search))
                            .is_some_and(|it| !lookout.may_see(&it, &survey.rooms, search))
            });
        Some(hidden | telltales.map(|(number, _)| *number).collect())
    }
}

/// Whether an event tells where one of the `hidden` players is, and shows nowhere else.
fn is_of(event: &EntityState, hidden: EntitySet, cast: &Cast) -> bool {
    let is_hidden = |slot: i32| ClientNum::new(slot).is_some_and(|it| hidden.contains(it.into()));
    match id::event_of(event) {
        _ if event.flags & id::IS_PLAYERS_EVENT != 0 => is_hidden(event.other_entity),
        id::TELEPORT_IN | id::TELEPORT_OUT => is_hidden(event.client),
        // Blood is drawn on the victim, and a tracer from the shooter.
        id::BULLET_IN_FLESH => is_hidden(event.event_parameter) && is_hidden(event.other_entity),
        // It names nobody, and stays where its player was up to 300 ms ago.
        id::SOUND => {
            let mut figures = hidden.iter().filter_map(|it| cast.figure(it.index()));
            figures.any(|it| it.place().distance(widen(event.position.base)) < 200.0)
        }
        _ => false,
    }
}
