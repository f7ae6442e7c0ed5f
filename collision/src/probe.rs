//! The moving shape. Sweeping a shape past a plane is the same as sweeping its centre past that
//! plane pushed out by the shape's reach, so every query becomes one about a line.

use q3_abi::{Contents, Trace};
use q3_base::{Bounds, Vec3};
use wide::f32x4;

use crate::capsule::Capsule;
use crate::lanes::widen;
use crate::plane::{CLEARANCE, Heights, Plane};
use crate::sieve::TAME_RANGE;

/// What fills a sweep's `size`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    /// All of it.
    #[default]
    Box,
    /// An upright cylinder with round ends.
    Capsule,
}

/// A shape moving along a line. If the line has no length, it asks whether the shape fits there.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sweep {
    /// Where it begins.
    pub start: Vec3,
    /// Where it would end.
    pub end: Vec3,
    /// Its extent around the line.
    pub size: Bounds,
    /// What stops it.
    pub mask: Contents,
    /// What fills that extent.
    pub shape: Shape,
}

impl Sweep {
    /// The same sweep along the line through the middle of its shape.
    #[inline]
    pub(crate) fn centred(&self) -> Self {
        let (middle, size) = centre(self.size);
        Self { start: self.start + middle, end: self.end + middle, size, ..*self }
    }

    #[inline]
    pub(crate) fn capsule(&self) -> Option<Capsule> {
        (self.shape == Shape::Capsule).then(|| Capsule::upright(centre(self.size).1))
    }

    #[inline]
    pub(crate) fn point_at(&self, fraction: f32) -> Vec3 {
        self.start + (self.end - self.start) * fraction
    }
}

/// The middle of a box, and the box around that middle.
#[inline]
pub(crate) fn centre(bounds: Bounds) -> (Vec3, Bounds) {
    let middle = (bounds.min + bounds.max) * 0.5;
    (middle, Bounds::new(bounds.min - middle, bounds.max - middle))
}

/// A trace that has met nothing yet.
#[inline]
pub(crate) fn unobstructed() -> Trace {
    Trace { fraction: 1.0, ..Trace::default() }
}

/// Records that the shape never gets out of solid matter.
pub(crate) fn set_stuck(trace: &mut Trace, contents: Contents) {
    *trace = Trace { start_solid: 1, all_solid: 1, fraction: 0.0, contents, ..*trace };
}

/// Whether two boxes are further apart than `gap` on some axis.
#[inline]
pub(crate) fn apart(a: &Bounds, b: &Bounds, gap: f64) -> bool {
    (0..3).any(|axis| {
        f64::from(a.max[axis]) < f64::from(b.min[axis]) - gap
            || f64::from(a.min[axis]) > f64::from(b.max[axis]) + gap
    })
}

/// Whether a box lies within [`TAME_RANGE`], and so is free of NaN too.
#[inline]
pub(crate) fn is_tame(bounds: &Bounds) -> bool {
    let within = |corner: Vec3| widen(corner).abs().simd_lt(f32x4::splat(TAME_RANGE));
    (within(bounds.min) & within(bounds.max)).all()
}

/// A centred sweep, with what each test needs to know about it.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub start: Vec3,
    pub end: Vec3,
    pub size: Bounds,
    pub mask: Contents,
    pub capsule: Option<Capsule>,
    /// All the space that the shape passes through.
    pub bounds: Bounds,
    pub moves: bool,
    /// Whether shortcuts may serve it: it is a proper box within [`TAME_RANGE`].
    pub tame: bool,
}

impl Probe {
    #[inline]
    pub fn new(sweep: &Sweep, capsule: Option<Capsule>, shortcuts: bool) -> Self {
        let Sweep { start, end, size, mask, .. } = sweep.centred();
        let low = Vec3::from_fn(|i| if start[i] < end[i] { start[i] } else { end[i] });
        let high = Vec3::from_fn(|i| if start[i] < end[i] { end[i] } else { start[i] });
        let bounds = match capsule {
            None => Bounds::new(low + size.min, high + size.max),
            Some(capsule) => capsule.around(Bounds::new(low, high)),
        };
        let proper = widen(size.min).simd_le(f32x4::ZERO) & widen(size.max).simd_ge(f32x4::ZERO);
        let tame = shortcuts & capsule.is_none() & proper.all() & is_tame(&bounds);
        Self { start, end, size, mask, capsule, bounds, moves: sweep.start != sweep.end, tame }
    }

    #[inline]
    pub fn is_point(&self) -> bool {
        self.size.min == Vec3::ZERO
    }

    /// Whether a moving shape has to be tested against what lies within `bounds`.
    #[inline]
    pub fn nears(&self, bounds: &Bounds) -> bool {
        !apart(&self.bounds, bounds, CLEARANCE)
    }

    /// How far along `normal` the box's hindmost corner lies; never positive for a proper box.
    #[inline]
    pub fn corner_offset(&self, normal: Vec3) -> f32 {
        let Bounds { min, max } = self.size;
        Vec3::from_fn(|axis| if normal[axis] < 0.0 { max[axis] } else { min[axis] }).dot(normal)
    }

    /// The plane pushed out by the shape's reach.
    #[inline]
    pub fn push_out(&self, plane: Plane) -> Plane {
        let distance = match &self.capsule {
            None => plane.distance - self.corner_offset(plane.normal),
            Some(capsule) => plane.distance + capsule.radius,
        };
        Plane { distance, ..plane }
    }

    /// The heights of the line above a plane that has been pushed out.
    #[inline]
    pub fn heights(&self, plane: Plane) -> Heights {
        let (start, end) = match &self.capsule {
            None => (self.start, self.end),
            Some(capsule) => {
                let nearer_end = capsule.end_nearest(plane.normal);
                (self.start + nearer_end, self.end + nearer_end)
            }
        };
        Heights { start: plane.height_of(start), end: plane.height_of(end) }
    }
}
