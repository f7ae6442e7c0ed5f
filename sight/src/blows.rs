//! Which way a player may be knocked before the next snapshot.
//!
//! A blow from any side would double a viewer's margin, and most players are in no such danger.
//! A weapon takes longer to draw than a snapshot lasts, so those in hand tell what can strike.

use q3_abi::EntityState;
use q3_base::Axes;
use q3_convex::{DVec3, widen};

use crate::id;
use crate::spread::Spread;

/// The game gives all of `g_knockback` for 200 points of damage, and never more. These are the
/// shares of that for a shotgun, which is the hardest blow, and for a bolt of plasma.
const HARD: f64 = 0.55;
const LIGHT: f64 = 0.1;
const QUAD_FACTOR: f64 = 3.0;
/// A blast's radius, and what a missile and its victim cover until the next snapshot.
const BLAST: f64 = 260.0;
/// Beyond this, so few of a shotgun's pellets hit that the blow is a light one.
const SCATTER: f64 = 700.0;
/// The gauntlet's reach, and what two players cover until the next snapshot.
const ARM: f64 = 128.0;

/// What can strike in one frame.
#[derive(Default)]
pub struct Dangers {
    /// The speed that the lightest and the hardest blow give.
    speeds: [f64; 2],
    /// Those who can strike hard and at once, each with the range.
    marksmen: Vec<(DVec3, f64)>,
    /// Missiles, and those who can launch one, with the latter's numbers.
    blasts: Vec<(DVec3, Option<i32>)>,
}

impl Dangers {
    pub fn observe<'a>(
        &mut self,
        knockback: f64,
        players: impl Iterator<Item = &'a EntityState>,
        missiles: Vec<DVec3>,
    ) {
        self.marksmen.clear();
        self.blasts.clear();
        self.blasts.extend(missiles.into_iter().map(|place| (place, None)));
        let mut factor = 1.0;
        for state in players.filter(|it| it.flags & id::IS_DEAD == 0) {
            let place = widen(state.position.base);
            if id::EXPLOSIVE_WEAPONS.contains(&state.weapon) {
                self.blasts.push((place, Some(state.number)));
            } else if !id::RAPID_WEAPONS.contains(&state.weapon) {
                let range = match state.weapon {
                    id::GAUNTLET => ARM,
                    id::SHOTGUN => SCATTER,
                    _ => f64::MAX,
                };
                self.marksmen.push((place, range));
            }
            if state.powerups & id::QUAD != 0 {
                factor = QUAD_FACTOR;
            }
        }
        self.speeds = [LIGHT, HARD].map(|share| knockback * (share * factor).min(1.0));
    }

    /// What a blow may add to the velocity of a player.
    pub fn to(&self, player: &EntityState) -> Spread {
        let (place, [light, hard]) = (widen(player.position.base), self.speeds);
        if self.blasts.iter().any(|&(it, number)| {
            number != Some(player.number) && it.distance_squared(place) < BLAST * BLAST
        }) {
            return Spread::ball(hard);
        }
        // A player's own blast lies in the line of aim, or underfoot after a flick of the mouse.
        let aim = || widen(Axes::from_angles(player.rotation.base).forward);
        let recoil = id::EXPLOSIVE_WEAPONS.contains(&player.weapon).then(|| [-aim(), DVec3::Z]);
        let shots = self
            .marksmen
            .iter()
            .map(|&(from, range)| ((place - from).normalize_and_length(), range));
        let ways = shots
            .filter(|&((_, length), range)| 0.0 < length && length < range)
            .map(|((way, _), _)| way)
            .chain(recoil.into_iter().flatten());
        Spread::around(ways.chain([DVec3::ZERO]).map(|way| way * hard)).swept(Spread::ball(light))
    }
}
