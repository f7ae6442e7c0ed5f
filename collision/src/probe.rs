//! The moving shape. Sweeping a shape past a plane is the same as sweeping its centre past that
//! plane pushed out by the shape's reach, so every query becomes one about a line.

use q3_abi::{Contents, Trace};
use q3_base::{Bounds, Vec3};
use wide::f32x4;

use crate::capsule::Capsule;
use crate::lanes::{WideBounds, narrow, widen};
use crate::plane::{CLEARANCE, Heights, Plane};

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

/// A centred sweep, with what each test needs to know about it.
///
/// Its vectors are made and kept one axis per lane: a processor stalls when it loads a whole
/// vector that was just stored in parts.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub start: f32x4,
    pub end: f32x4,
    pub size: WideBounds,
    /// All the space that the shape passes through.
    pub bounds: WideBounds,
    pub mask: Contents,
    pub capsule: Option<Capsule>,
    pub moves: bool,
    pub is_point: bool,
    /// Whether shortcuts may serve it: it is a proper box, and its bounds are tame.
    pub tame: bool,
}

impl Probe {
    #[inline(always)]
    pub fn new(sweep: &Sweep, capsule: Option<Capsule>, shortcuts: bool) -> Self {
        let (start, end) = (widen(sweep.start), widen(sweep.end));
        let moves = !start.simd_eq(end).all();
        let WideBounds { min, max } = WideBounds::new(sweep.size);
        let middle = (min + max) * f32x4::HALF;
        let (start, end) = (start + middle, end + middle);
        let size = WideBounds { min: min - middle, max: max - middle };
        let rises = start.simd_lt(end);
        let path = WideBounds { min: rises.select(start, end), max: rises.select(end, start) };
        let bounds = match capsule {
            None => WideBounds { min: path.min + size.min, max: path.max + size.max },
            Some(capsule) => WideBounds::new(capsule.around(path.narrow())),
        };
        let proper = (size.min.simd_le(f32x4::ZERO) & size.max.simd_ge(f32x4::ZERO)).all();
        let tame = shortcuts & capsule.is_none() & proper & bounds.is_tame();
        let is_point = size.min.simd_eq(f32x4::ZERO).all();
        Self { start, end, size, bounds, mask: sweep.mask, capsule, moves, is_point, tame }
    }

    #[inline]
    pub fn start(&self) -> Vec3 {
        narrow(self.start)
    }

    #[inline]
    pub fn end(&self) -> Vec3 {
        narrow(self.end)
    }

    #[inline]
    pub fn size(&self) -> Bounds {
        self.size.narrow()
    }

    /// Whether all of its way is further than `gap` from `bounds` on some axis.
    #[inline]
    pub fn keeps_away_from(&self, bounds: &Bounds, gap: f64) -> bool {
        apart(&self.bounds.narrow(), bounds, gap)
    }

    /// Whether a moving shape has to be tested against what lies within `bounds`.
    #[inline]
    pub fn nears(&self, bounds: &Bounds) -> bool {
        !self.keeps_away_from(bounds, CLEARANCE)
    }

    /// How far along `normal` the box's hindmost corner lies; never positive for a proper box.
    #[inline]
    pub fn corner_offset(&self, normal: Vec3) -> f32 {
        let Bounds { min, max } = self.size();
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
            None => (self.start(), self.end()),
            Some(capsule) => {
                let nearer_end = capsule.end_nearest(plane.normal);
                (self.start() + nearer_end, self.end() + nearer_end)
            }
        };
        Heights { start: plane.height_of(start), end: plane.height_of(end) }
    }
}
