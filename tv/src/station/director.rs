//! Chooses the player whom viewers follow, unless they have chosen for themselves.
//!
//! Hitting, scoring and carrying a flag or a power-up make a player interesting for a few seconds.
//! The picture stays with one player long enough to be followed, and goes to the killer at a death.

use q3_abi::{ClientNum, MAX_CLIENTS};

use crate::roles::{ATTACKER, HITS, SCORE, moves, takes_part};
use crate::stream::State;

/// In milliseconds: the least time on one player, and the time on a dead one.
const SHORTEST_SHOT: i32 = 6000;
const MOURNING: i32 = 1200;
/// The milliseconds in which interest falls by half.
const HALF_LIFE: f32 = 3000.0;
/// The interest in a frame with a hit, in a point, and in each millisecond of carrying something.
const HIT: f32 = 1.0;
const POINT: f32 = 6.0;
const CARRYING: f32 = 0.004;

#[derive(Clone, Copy, Default)]
struct Notes {
    interest: f32,
    /// The hits and the score in the frame before, if the player took part in it.
    counts: Option<(i32, i32)>,
}

pub struct Director {
    notes: [Notes; MAX_CLIENTS],
    /// Whom it shows.
    pub choice: Option<ClientNum>,
    /// The game's time at the last frame, at the last cut, and when the choice was last alive.
    time: i32,
    cut_at: i32,
    alive_at: i32,
}

impl Default for Director {
    fn default() -> Self {
        Self { notes: [Notes::default(); _], choice: None, time: 0, cut_at: 0, alive_at: 0 }
    }
}

/// The players who can be followed, in rising order.
pub fn cast(state: &State) -> impl Iterator<Item = ClientNum> {
    state.players().filter(|(slot, seat)| takes_part(*slot, &seat.player)).map(|(slot, _)| slot)
}

impl Director {
    /// Takes in a frame.
    pub fn watch(&mut self, state: &State) {
        self.take_notes(state);
        let interest = |slot: ClientNum| self.notes[slot.index()].interest;
        let is_alive = |slot: &ClientNum| {
            state.seat(*slot).is_some_and(|it| {
                takes_part(*slot, &it.player) && it.player.move_kind != moves::DEAD
            })
        };
        let best =
            cast(state).filter(is_alive).min_by(|a, b| interest(*b).total_cmp(&interest(*a)));
        let since = |time: i32| state.time.saturating_sub(time);
        let current = self.choice.filter(|slot| cast(state).any(|it| it == *slot));
        let next = match current {
            None => best.or_else(|| cast(state).next()),
            Some(slot) if is_alive(&slot) => {
                self.alive_at = state.time;
                let is_better = |other: &ClientNum| interest(*other) > 1.5 * interest(slot) + HIT;
                best.filter(|other| since(self.cut_at) >= SHORTEST_SHOT && is_better(other))
                    .or(current)
            }
            Some(slot) if since(self.alive_at) >= MOURNING => {
                let killer =
                    state.seat(slot).and_then(|it| ClientNum::new(it.player.persistent[ATTACKER]));
                killer.filter(is_alive).or(best).or(current)
            }
            Some(_) => current,
        };
        if std::mem::replace(&mut self.choice, next) != next {
            (self.cut_at, self.alive_at) = (state.time, state.time);
        }
    }

    fn take_notes(&mut self, state: &State) {
        let elapsed =
            state.time.abs_diff(std::mem::replace(&mut self.time, state.time)).min(1000) as f32;
        let kept = 0.5_f32.powf(elapsed / HALF_LIFE);
        for (notes, seat) in self.notes.iter_mut().zip(&state.seats) {
            let Some(player) = seat.as_ref().map(|seat| &seat.player) else {
                *notes = Notes::default();
                continue;
            };
            let (hits, score) = (player.persistent[HITS], player.persistent[SCORE]);
            let (old_hits, old_score) =
                notes.counts.replace((hits, score)).unwrap_or((hits, score));
            let is_carrying = player.powerups.iter().any(|&until| until > state.time);
            notes.interest = notes.interest * kept
                + HIT * f32::from(hits > old_hits)
                + POINT * f32::from(score > old_score)
                + CARRYING * elapsed * f32::from(is_carrying);
        }
    }
}

#[cfg(test)]
mod tests {
    use q3_abi::PlayerState;

    use super::*;
    use crate::stream::Seat;

    fn player(state: &mut State, slot: usize) -> &mut PlayerState {
        let player = &mut state.seats[slot].get_or_insert_with(Seat::default).player;
        player.client = slot as i32;
        player
    }

    #[test]
    fn it_goes_to_the_action_without_haste_and_then_to_the_killer() {
        let (mut director, mut state) = (Director::default(), State::default());
        let mut choice_after = |state: &mut State, time: i32| {
            for _ in 0..time / 50 {
                state.time += 50;
                director.watch(state);
            }
            director.choice.map(ClientNum::index)
        };
        assert_eq!(choice_after(&mut state, 50), None);
        (0..3).for_each(|slot| _ = player(&mut state, slot));
        assert_eq!(choice_after(&mut state, 50), Some(0));
        player(&mut state, 2).persistent[SCORE] = 1;
        assert_eq!(choice_after(&mut state, 5000), Some(0));
        assert_eq!(choice_after(&mut state, 1000), Some(2));
        player(&mut state, 2).move_kind = moves::DEAD;
        player(&mut state, 2).persistent[ATTACKER] = 1;
        assert_eq!(choice_after(&mut state, 1000), Some(2));
        assert_eq!(choice_after(&mut state, 500), Some(1));
    }
}
