//! Capsules: every point within a radius of a line segment.
//!
//! Two capsules touch when the centre of one touches the other grown by its size. That larger shape
//! is tested as a cylinder between two spheres.

use q3_abi::{Contents, Trace};
use q3_base::{Bounds, Vec3};

use crate::plane::CLEARANCE;
use crate::probe::{Probe, centre, set_stuck};

/// A capsule stops this far from another.
const GAP: f32 = 1.0;

#[derive(Clone, Copy)]
pub(crate) struct Capsule {
    pub radius: f32,
    pub half_height: f32,
    /// From the centre to one end of the segment.
    pub spine: Vec3,
}

impl Capsule {
    /// The capsule that fills a centred box.
    pub fn upright(size: Bounds) -> Self {
        let half_height = size.max.z;
        let radius = if size.max.x > half_height { half_height } else { size.max.x };
        Self { radius, half_height, spine: Vec3::ZERO.with_z(half_height - radius) }
    }

    /// The space that it can fill while its centre stays within `path`.
    pub fn around(&self, path: Bounds) -> Bounds {
        let pushed = |corner: Vec3, sign: f64| {
            Vec3::from_fn(|axis| {
                let end = f64::from(corner[axis]) + sign * f64::from(self.spine[axis].abs());
                (end + sign * f64::from(self.radius)) as f32
            })
        };
        Bounds::new(pushed(path.min, -1.0), pushed(path.max, 1.0))
    }

    /// The end of the segment that first meets a plane with this normal.
    pub fn end_nearest(&self, normal: Vec3) -> Vec3 {
        if normal.dot(self.spine) > 0.0 { -self.spine } else { self.spine }
    }

    /// Clips `probe`, which has this shape, to the capsule that fills `body` at `origin`.
    pub fn clip(&self, probe: &Probe, body: Bounds, origin: Vec3, trace: &mut Trace) {
        let (middle, size) = centre(body);
        let other = Self::upright(size);
        let top = middle.with_z(middle.z + other.spine.z);
        let bottom = middle.with_z(middle.z - other.spine.z);
        let radius = self.radius + other.radius;
        if !probe.moves {
            if self.overlaps(probe.start(), top, bottom, radius) {
                set_stuck(trace, Contents::empty());
            }
            return;
        }
        if probe.keeps_away_from(&body.grown(GAP), 0.0) {
            return;
        }
        let (start, end) = (probe.start(), probe.end());
        let half_height = other.half_height + self.half_height - radius;
        if (start.x != end.x || start.y != end.y) && half_height > 0.0 {
            let side = Round { centre: middle, radius, half_height: Some(half_height) };
            side.clip(start, end, origin, trace);
        }
        for (centre, end_of_spine) in [(top, -self.spine), (bottom, self.spine)] {
            let cap = Round { centre, radius, half_height: None };
            cap.clip(start + end_of_spine, end + end_of_spine, origin, trace);
        }
    }

    /// As in ioquake3, only the spheres count unless the other capsule is upside down.
    fn overlaps(&self, at: Vec3, top: Vec3, bottom: Vec3, radius: f32) -> bool {
        let ends = [at + self.spine, at - self.spine];
        let within = |offset: Vec3| offset.length_squared() < radius * radius;
        let beside = ends.iter().any(|end| end.z >= top.z && end.z <= bottom.z);
        ends.iter().any(|&end| within(top - end) || within(bottom - end))
            || (beside && within((ends[0] - top).with_z(0.0)))
    }
}

/// A sphere, or with a height the side of an upright cylinder.
struct Round {
    centre: Vec3,
    radius: f32,
    half_height: Option<f32>,
}

impl Round {
    /// Seen from above, a cylinder is the same problem as a sphere.
    fn flatten(&self, point: Vec3) -> Vec3 {
        if self.half_height.is_some() { point.with_z(0.0) } else { point }
    }

    fn spans(&self, point: Vec3) -> bool {
        let z = self.centre.z;
        self.half_height.is_none_or(|half| point.z <= z + half && point.z >= z - half)
    }

    fn clip(&self, start: Vec3, end: Vec3, origin: Vec3, trace: &mut Trace) {
        let holds = |point: Vec3| {
            self.flatten(point - self.centre).length_squared() < self.radius * self.radius
        };
        if self.spans(start) && holds(start) {
            trace.fraction = 0.0;
            trace.start_solid = 1;
            trace.all_solid |= i32::from(holds(end));
            return;
        }
        let Some(fraction) = self.entry(self.flatten(start), self.flatten(end)) else { return };
        let touch = start + (end - start) * fraction;
        if fraction < trace.fraction && self.spans(touch) {
            trace.fraction = fraction;
            trace.plane.normal = self.flatten(touch - self.centre) * (1.0 / (self.radius + GAP));
            trace.plane.distance = trace.plane.normal.dot(origin + touch);
            trace.contents = Contents::BODY;
        }
    }

    /// The fraction at which a flattened line comes within [`GAP`] of the surface.
    fn entry(&self, start: Vec3, end: Vec3) -> Option<f32> {
        let centre = self.flatten(self.centre);
        let (direction, length) = (end - start).direction_and_length();
        let passes_by =
            squared_distance_to_line(centre, start, end, direction) >= self.radius * self.radius;
        let clear = f64::from(self.radius) + CLEARANCE;
        if passes_by && f64::from((end - centre).length_squared()) > clear * clear {
            return None;
        }
        let (offset, reach) = (start - centre, self.radius + GAP);
        let linear = 2.0 * direction.dot(offset);
        let discriminant = linear * linear - 4.0 * (offset.length_squared() - reach * reach);
        (discriminant > 0.0).then(|| {
            let travel = (-linear - rough_root(discriminant)) * 0.5;
            if travel < 0.0 { 0.0 } else { travel / length }
        })
    }
}

fn squared_distance_to_line(point: Vec3, start: Vec3, end: Vec3, direction: Vec3) -> f32 {
    let foot = start + direction * (point - start).dot(direction);
    let beyond = |&i: &usize| {
        (foot[i] > start[i] && foot[i] > end[i]) || (foot[i] < start[i] && foot[i] < end[i])
    };
    let nearest = match (0..3).find(beyond) {
        None => foot,
        Some(i) if (foot[i] - start[i]).abs() < (foot[i] - end[i]).abs() => start,
        Some(_) => end,
    };
    (point - nearest).length_squared()
}

/// The square root as clients estimate it: id's fast inverse square root, with two Newton steps.
fn rough_root(number: f32) -> f32 {
    let guess = f32::from_bits(0x5f37_59df_u32.wrapping_sub(number.to_bits() >> 1));
    let improve = |inverse: f32| inverse * (1.5 - number * 0.5 * inverse * inverse);
    number * improve(improve(guess))
}
