//! A player who runs, turns, jumps and fires without looking.

use std::time::Duration;

use q3_abi::UserCommand;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const FULL_SPEED: i8 = 127;
const FIRE: i32 = 1;
/// Angles are in 65536ths of a turn.
const DEGREE: f32 = 65536.0 / 360.0;

/// Seeded input that changes its mind about twice a second, and moves the mouse all the time.
#[derive(Clone, Debug)]
pub struct Script {
    random: SmallRng,
    keys: UserCommand,
    /// Degrees a second.
    turn_rate: f32,
    yaw: f32,
    latest: Duration,
    next_decision: Duration,
}

impl Script {
    /// A player whose every move follows from `seed`.
    pub fn new(seed: u64) -> Self {
        Self {
            random: SmallRng::seed_from_u64(seed),
            keys: UserCommand::default(),
            turn_rate: 0.0,
            yaw: 0.0,
            latest: Duration::ZERO,
            next_decision: Duration::ZERO,
        }
    }

    /// The input at `now`. Its time is left at 0.
    pub fn input(&mut self, now: Duration) -> UserCommand {
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.latest, now));
        self.yaw = (self.yaw + self.turn_rate * elapsed.as_secs_f32()).rem_euclid(360.0);
        if now >= self.next_decision {
            self.decide(now);
        }
        let pitch = 10.0 * (3.0 * self.yaw).to_radians().sin();
        let angles = [pitch, self.yaw, 0.0].map(|degrees| (degrees * DEGREE) as i32 & 0xffff);
        UserCommand { angles, ..self.keys }
    }

    fn decide(&mut self, now: Duration) {
        let random = &mut self.random;
        self.next_decision = now + Duration::from_millis(random.random_range(200..800));
        self.turn_rate = random.random_range(-180.0..180.0);
        self.keys = UserCommand {
            forward: FULL_SPEED,
            right: [-FULL_SPEED, 0, FULL_SPEED].choose(random).copied().unwrap_or_default(),
            up: if random.random_bool(0.3) { FULL_SPEED } else { 0 },
            // Firing is also what makes a dead player respawn.
            buttons: if random.random_bool(0.5) { FIRE } else { 0 },
            // From the machine gun to the plasma gun. The game ignores one that the player lacks.
            weapon: random.random_range(2..=8),
            ..UserCommand::default()
        };
    }
}
