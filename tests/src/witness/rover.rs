//! A player who gets around: running for open space, strafe-jumping, lurking and rocket-jumping.

use q3_abi::UserCommand;
use q3_base::{Axes, Vec3};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::prediction::Prediction;

const FIRE: i32 = 1;
const ROCKET_LAUNCHER: u8 = 5;

pub struct Rover {
    random: StdRng,
    keys: UserCommand,
    view: Vec3,
    /// Degrees for each frame.
    turn: f32,
    hops: bool,
    frames_left: u32,
}

impl Rover {
    pub fn new(seed: u64) -> Self {
        let (keys, view, turn, hops, frames_left) = Default::default();
        Self { random: StdRng::seed_from_u64(seed), keys, view, turn, hops, frames_left }
    }

    /// The input for the next frame.
    pub fn input(&mut self, now: &Prediction<'_>) -> UserCommand {
        if self.frames_left == 0 {
            self.decide(now);
        }
        self.frames_left -= 1;
        self.view.y += self.turn;
        let angles = [0, 1, 2].map(|axis| {
            (self.view[axis] * (65536.0 / 360.0)) as i32 - now.player.delta_angles[axis]
        });
        let up = if self.hops && self.frames_left.is_multiple_of(2) { 127 } else { self.keys.up };
        UserCommand { angles: angles.map(|it| it & 0xffff), up, ..self.keys }
    }

    fn decide(&mut self, now: &Prediction<'_>) {
        let (random, from) = (&mut self.random, now.player.origin + Vec3::UP * 18.0);
        let room = |yaw: &f32| {
            now.trace(from, from + Axes::from_angles(Vec3::new(0.0, *yaw, 0.0)).forward * 600.0)
                .fraction
        };
        let choices = [0; 4].map(|_| self.view.y + random.random_range(-130.0..130.0));
        let yaw =
            choices.into_iter().max_by(|a, b| room(a).total_cmp(&room(b))).unwrap_or_default();
        self.frames_left = random.random_range(15..50);
        self.keys = UserCommand { forward: 127, weapon: ROCKET_LAUNCHER, ..UserCommand::default() };
        (self.view, self.turn, self.hops) = (Vec3::new(0.0, yaw % 360.0, 0.0), 0.0, false);
        match random.random_range(0..10) {
            // Firing is also what makes a dead player respawn.
            _ if now.player.move_kind != 0 => self.keys.buttons = FIRE,
            0..3 => {}
            3 => self.keys.right = *[-127, 127].choose(random).unwrap_or(&0),
            4..6 => (self.keys.right, self.turn, self.hops) = (127, -0.6, true),
            6 => (self.keys.buttons, self.view.x, self.hops) = (FIRE, 80.0, true),
            7 => self.keys.up = -127,
            _ => (self.keys.forward, self.frames_left) = (0, 2 * self.frames_left),
        }
    }
}
