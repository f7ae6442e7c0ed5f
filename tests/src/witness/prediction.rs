//! A client's prediction of its own movement: running, jumping, crouching, swimming and jump pads.
//!
//! Lifts and other players do not stop it. The table gives its error against the server's game.

use q3_abi::{Contents, EntityState, PlayerState, Trace, UserCommand};
use q3_base::{Axes, Bounds, Vec3};
use q3_collision::{Map, Shape, Sweep};

const STEP: f32 = 18.0;
const JUMP: f32 = 270.0;
/// A floor whose normal is lower than this is too steep to stand on.
const STEEP: f32 = 0.7;
const JUMP_HELD: i32 = 2;
/// A blow takes friction and control away for `move_time`.
const STRUCK: i32 = 64;
const JUMP_PAD: i32 = 8;

/// A player who is moved by commands that the server has not answered.
pub struct Prediction<'a> {
    pub map: &'a Map,
    pub entities: &'a [EntityState],
    pub player: PlayerState,
}

impl Prediction<'_> {
    /// Runs a command, unless the state has it already.
    pub fn run(&mut self, command: &UserCommand) {
        let elapsed = command.server_time - self.player.command_time;
        if elapsed <= 0 {
            return;
        }
        let (time, is_alive) = (elapsed.min(66) as f32 / 1000.0, self.player.move_kind == 0);
        let keys = if is_alive { *command } else { UserCommand::default() };
        self.player.command_time = command.server_time;
        self.player.move_time -= elapsed;
        if is_alive {
            self.player.view_height = if keys.up < 0 { 12 } else { 26 };
        }
        let floor = self.trace(self.player.origin, self.player.origin - Vec3::UP * 0.25);
        let normal = floor.plane.normal;
        let mut stands =
            floor.fraction < 1.0 && normal.z >= STEEP && self.player.velocity.dot(normal) <= 10.0;
        let swims = self
            .map
            .contents(self.player.origin)
            .intersects(Contents::WATER | Contents::SLIME | Contents::LAVA);
        if keys.up < 10 {
            self.player.move_flags &= !JUMP_HELD;
        } else if stands && !swims && self.player.move_flags & JUMP_HELD == 0 {
            (self.player.velocity.z, stands) = (JUMP, false);
            self.player.move_flags |= JUMP_HELD;
        }
        self.steer(&keys, stands, swims, time);

        let before = self.player.velocity;
        if stands {
            self.player.velocity = along(before, normal).normalized() * before.length();
        } else if !swims {
            self.player.velocity.z -= (self.player.gravity as f32 * time).round();
        }
        self.step(time);
        self.player.velocity = self.player.velocity.map(f32::round);
        self.touch_pads();
    }

    fn steer(&mut self, keys: &UserCommand, stands: bool, swims: bool, time: f32) {
        let player = &mut self.player;
        let has_grip = stands && !(player.move_flags & STRUCK != 0 && player.move_time > 0);
        let (friction, acceleration, share) = match (swims, has_grip) {
            (true, _) => (2.5, 4.0, 0.5),
            (_, true) => (6.0, 10.0, if keys.up < 0 { 0.25 } else { 1.0 }),
            _ => (0.0, 1.0, 1.0),
        };
        let speed = player.velocity.length().max(1.0);
        player.velocity *= (speed - speed.max(100.0) * friction * time).max(0.0) / speed;

        let degrees = |axis: usize| {
            (keys.angles[axis] + player.delta_angles[axis]) as i16 as f32 * (360.0 / 65536.0)
        };
        let axes =
            Axes::from_angles(Vec3::new(if swims { degrees(0) } else { 0.0 }, degrees(1), 0.0));
        let pressed = Vec3::new(keys.forward.into(), keys.right.into(), keys.up.into());
        let rising = Vec3::UP * if swims { pressed.z } else { 0.0 };
        let (wish, length) =
            (axes.forward * pressed.x + axes.right * pressed.y + rising).direction_and_length();
        let hardest = pressed.x.abs().max(pressed.y.abs()).max(pressed.z.abs());
        let wanted = player.speed as f32
            * (length * hardest / (127.0 * pressed.length().max(1.0))).min(share);
        player.velocity +=
            wish * (wanted - player.velocity.dot(wish)).clamp(0.0, acceleration * time * wanted);
    }

    /// Slides, and tries again from a step higher if something was in the way.
    fn step(&mut self, time: f32) {
        let (start, velocity) = (self.player.origin, self.player.velocity);
        let is_over_floor = self.trace(start, start - Vec3::UP * STEP).fraction < 1.0;
        if self.slide(time) || self.player.velocity.z > 0.0 && !is_over_floor {
            return;
        }
        let raised = self.trace(start, start + Vec3::UP * STEP).end;
        (self.player.origin, self.player.velocity) = (raised, velocity);
        self.slide(time);
        let down = self.trace(self.player.origin, self.player.origin - (raised - start));
        self.player.origin = down.end;
        if down.fraction < 1.0 {
            self.player.velocity = along(self.player.velocity, down.plane.normal);
        }
    }

    /// Moves along whatever is in the way, and says whether nothing was.
    fn slide(&mut self, mut time: f32) -> bool {
        for bump in 0..4 {
            let trace =
                self.trace(self.player.origin, self.player.origin + self.player.velocity * time);
            self.player.origin = trace.end;
            if trace.fraction == 1.0 {
                return bump == 0;
            }
            time *= 1.0 - trace.fraction;
            self.player.velocity = along(self.player.velocity, trace.plane.normal);
        }
        false
    }

    fn touch_pads(&mut self) {
        let body = self.size().translated(self.player.origin);
        for pad in
            self.entities.iter().filter(|it| it.kind == JUMP_PAD && self.player.move_kind == 0)
        {
            let Some(Bounds { min, max }) =
                self.map.model(pad.model).map(|it| self.map.model_bounds(it))
            else {
                continue;
            };
            if (0..3)
                .all(|axis| min[axis] + 1.0 < body.max[axis] && body.min[axis] < max[axis] - 1.0)
            {
                self.player.velocity = pad.origin2;
            }
        }
    }

    fn size(&self) -> Bounds {
        let top = if self.player.view_height < 26 { self.player.view_height + 4 } else { 32 };
        Bounds::new(Vec3::new(-15.0, -15.0, -24.0), Vec3::new(15.0, 15.0, top as f32))
    }

    pub fn trace(&self, start: Vec3, end: Vec3) -> Trace {
        let mask = Contents::SOLID | Contents::PLAYER_CLIP;
        self.map.trace(&Sweep { start, end, size: self.size(), mask, shape: Shape::Box })
    }
}

/// What is left of a velocity that meets a plane. It leans away a little, so as not to meet it again.
fn along(velocity: Vec3, normal: Vec3) -> Vec3 {
    let into = velocity.dot(normal);
    velocity - normal * (into - into.abs() * 0.001)
}
