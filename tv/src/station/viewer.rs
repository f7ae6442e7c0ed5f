//! One viewer: whom it follows, and what its keys and commands do.

use std::time::Duration;

use q3_abi::{ClientNum, PlayerState, UserCommand};
use q3_base::number::atoi;
use q3_base::text::plain;
use q3_server::{Allowance, FrameNum, View};

use super::director::cast;
use super::show::VIEWERS_SLOT;
use crate::roles::{self, FOLLOWING, TELEPORTED, moves};
use crate::stream::{Seat, State};

const FIRE: i32 = 1;
/// OpenArena tells its spectators that this button stops following.
const USE_ITEM: i32 = 4;
/// A client repeats its latest input, so one press can come as press, release, press.
const BOUNCE: Duration = Duration::from_millis(100);
/// A client says that its connection is interrupted once its input is well ahead of the player's
/// time. While the picture stands still, the player's time is put this far ahead.
const STANDSTILL_MARGIN: i32 = 2000;

/// What a viewer can ask for with a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    Next,
    Previous,
    Director,
}

/// What all viewers' views of a frame are made from.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub state: &'a State,
    pub directors_choice: Option<ClientNum>,
    pub is_standing_still: bool,
}

#[derive(Clone, Default)]
pub struct Viewer {
    /// The player that it has chosen, if it has not left that to the director.
    pub choice: Option<ClientNum>,
    /// Whom its last snapshot followed, and what is done to that player's teleport bit.
    shown: Option<ClientNum>,
    flip: i32,
    /// The teleport bit of its last snapshot.
    last_bit: i32,
    held: Option<Switch>,
    input_time: i32,
    switched_at: Option<Duration>,
    /// Whether it has been sent the latest scores.
    pub has_scores: bool,
    pub was_welcomed: bool,
    pub chat: Allowance,
    pub answers: Allowance,
}

impl Viewer {
    /// Forgets the input of the level before, whose clock may have been further on.
    pub fn enter(&mut self) {
        (self.input_time, self.has_scores) = (i32::MIN, false);
    }

    /// The key that a sample of input presses anew.
    pub fn press(&mut self, input: UserCommand, now: Duration) -> Option<Switch> {
        // Times repeat while a replay is paused, and fall when the client resets its clock.
        if (1..200).contains(&self.input_time.saturating_sub(input.server_time)) {
            return None;
        }
        self.input_time = input.server_time;
        let key = match input.up {
            _ if input.buttons & FIRE != 0 => Some(Switch::Next),
            _ if input.buttons & USE_ITEM != 0 => Some(Switch::Director),
            1.. => Some(Switch::Previous),
            ..0 => Some(Switch::Director),
            0 => None,
        };
        let is_new = std::mem::replace(&mut self.held, key) != key;
        let key = key.filter(|_| is_new && self.switched_at.is_none_or(|at| now >= at + BOUNCE))?;
        self.switched_at = Some(now);
        Some(key)
    }

    pub fn switch(&mut self, switch: Switch, scene: Scene<'_>) {
        let (cast, current): (Vec<_>, _) =
            (cast(scene.state).collect(), self.followed(scene).map(|it| it.0));
        let mut others = cast.iter().copied();
        self.choice = match switch {
            Switch::Next => others.find(|&it| Some(it) > current).or(cast.first().copied()),
            Switch::Previous => others.rfind(|&it| Some(it) < current).or(cast.last().copied()),
            Switch::Director => None,
        };
    }

    /// Follows the player with this slot or name, and says whether there is one.
    pub fn follow(&mut self, handle: &[u8], state: &State) -> bool {
        let is_number = handle.iter().all(u8::is_ascii_digit);
        let by_number = cast(state).find(|slot| is_number && slot.get() == atoi(handle));
        let is_called = |seat: &Seat| plain(&seat.name).eq_ignore_ascii_case(&plain(handle));
        let by_name = || cast(state).find(|&slot| state.seat(slot).is_some_and(is_called));
        by_number.or_else(by_name).map(|slot| self.choice = Some(slot)).is_some()
    }

    /// The player whom it sees. While its own choice is not playing, that is the director's.
    pub fn followed<'a>(&self, scene: Scene<'a>) -> Option<(ClientNum, &'a Seat)> {
        [self.choice, scene.directors_choice].into_iter().flatten().find_map(|slot| {
            Some((slot, scene.state.seat(slot).filter(|it| roles::takes_part(slot, &it.player))?))
        })
    }

    /// Its next snapshot.
    pub fn view(&mut self, scene: Scene<'_>, frame: FrameNum) -> View {
        let (followed, state) = (self.followed(scene), scene.state);
        let mut view = match followed {
            Some((_, seat)) => {
                let move_flags = seat.player.move_flags | FOLLOWING;
                seat.sight.view(PlayerState { move_flags, ..seat.player }, frame)
            }
            None => state.overview.view(onlooker(state), frame),
        };
        let (player, slot) = (&mut view.player, followed.map(|(slot, _)| slot));
        if std::mem::replace(&mut self.shown, slot) != slot {
            self.flip = (self.last_bit ^ !player.entity_flags) & TELEPORTED;
        }
        player.entity_flags ^= self.flip;
        self.last_bit = player.entity_flags & TELEPORTED;
        if scene.is_standing_still {
            player.command_time = state.time.saturating_add(STANDSTILL_MARGIN);
        }
        view
    }
}

/// A spectator who stands at the level's camera, and can only look about.
fn onlooker(state: &State) -> PlayerState {
    let [origin, view_angles] = state.level.camera;
    let mut player = PlayerState {
        command_time: state.time,
        move_kind: moves::FROZEN,
        client: VIEWERS_SLOT as i32,
        origin,
        view_angles,
        delta_angles: view_angles
            .to_array()
            .map(|degrees| (degrees * 65536.0 / 360.0) as i32 & 0xffff),
        ..PlayerState::default()
    };
    (player.stats[roles::HEALTH], player.persistent[roles::TEAM]) = (100, roles::SPECTATORS);
    player
}
