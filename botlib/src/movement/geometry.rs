//! Headings, angles and speeds.

use std::f64::consts::PI;

use q3_base::Vec3;

use crate::actions::FULL_SPEED;

/// Which way something is, and how far.
#[derive(Clone, Copy)]
pub struct Heading {
    pub direction: Vec3,
    pub distance: f32,
}

impl Heading {
    pub fn straight(from: Vec3, to: Vec3) -> Self {
        let (direction, distance) = (to - from).direction_and_length();
        Self { direction, distance }
    }

    /// As seen from above.
    pub fn level(from: Vec3, to: Vec3) -> Self {
        Self::straight(from.with_z(0.0), to.with_z(0.0))
    }

    /// The speed at which to go this way, so as to slow down on arrival.
    pub fn speed(self, Braking { top, per_unit, range }: Braking) -> f32 {
        // `top` cancels out, but subtracting it twice rounds the result as ioquake3 does.
        top - (top - per_unit * self.distance.min(range))
    }
}

/// How a bot slows down as it nears a spot. Distances are in map units, and speeds in units a second.
#[derive(Clone, Copy)]
pub struct Braking {
    /// About the speed before it begins to slow.
    pub top: f32,
    /// The speed for each unit of distance that is left.
    pub per_unit: f32,
    /// The distance at which it begins to slow.
    pub range: f32,
}

impl Braking {
    /// For coming to rest on a goal, or in the middle of a platform.
    pub const GENTLE: Self = Self { top: FULL_SPEED, per_unit: 4.0, range: 100.0 };
    /// For walking up to a barrier, or to where a ride begins or ends.
    pub const SHORT: Self = Self { top: 360.0, per_unit: 6.0, range: 60.0 };
}

/// The pitch and yaw that look along a vector. The pitch is between -360 and 0.
pub fn view_angles(along: Vec3) -> Vec3 {
    let degrees = |rise: f32, run: f32| {
        let angle = (f64::from(rise).atan2(run.into()) * 180.0 / PI) as f32;
        if angle < 0.0 { angle + 360.0 } else { angle }
    };
    if along.x == 0.0 && along.y == 0.0 {
        return Vec3::new(if along.z > 0.0 { -90.0 } else { -270.0 }, 0.0, 0.0);
    }
    Vec3::new(-degrees(along.z, along.with_z(0.0).length()), degrees(along.y, along.x), 0.0)
}

/// Whether two views differ by less than `tolerance` degrees in both pitch and yaw.
pub fn is_aligned(first: Vec3, second: Vec3, tolerance: f32) -> bool {
    (0..2).all(|axis| {
        let apart = (first[axis] - second[axis]).abs();
        (if apart > 180.0 { apart - 360.0 } else { apart }).abs() < tolerance
    })
}

/// The square of the distance from `point` to the line between two others.
pub fn squared_distance_to_segment(point: Vec3, from: Vec3, to: Vec3) -> f32 {
    let along = (to - from).normalized();
    let foot = from + along * (point - from).dot(along);
    let beyond = |&axis: &usize| {
        foot[axis] > from[axis].max(to[axis]) || foot[axis] < from[axis].min(to[axis])
    };
    let nearest = match (0..3).find(beyond) {
        None => foot,
        Some(axis) if (foot[axis] - from[axis]).abs() < (foot[axis] - to[axis]).abs() => from,
        Some(_) => to,
    };
    (point - nearest).length_squared()
}
