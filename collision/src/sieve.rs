//! Rules out matter by its bounds, four at a time.
//!
//! A sieve never decides an answer: it may keep too much, but it drops only what the exact tests
//! would have found harmless. Bounds here are therefore a thing's *reach*, which is [`MARGIN`]
//! larger than the thing, and sieves serve only probes that are [tame](crate::probe::Probe::tame).

use std::ops::Range;

use q3_base::{Bounds, Vec3};
use wide::f32x4;

use crate::lanes::WideBounds;
use crate::plane::Plane;
use crate::probe::Probe;

/// Tame probes stay within this of the origin: far enough for a bullet, and near enough that a
/// float still resolves a thirty-second of a unit.
pub(crate) const TAME_RANGE: f32 = 262_144.0;
/// More than the clearance and all rounding errors within [`TAME_RANGE`] together.
pub(crate) const MARGIN: f32 = 1.0;
/// The reach of something whose planes give no bounds.
pub(crate) const EVERYWHERE: Bounds = Bounds::new(Vec3::splat(-1e9), Vec3::splat(1e9));

const LANES: usize = 4;
const ALL_LANES: u32 = 0b1111;

/// The reach of the volume behind all these planes, judged by those that are nearly axial.
pub(crate) fn reach_behind(planes: impl Iterator<Item = Plane>) -> Bounds {
    let mut reach = EVERYWHERE;
    for Plane { normal, distance } in planes {
        let size = normal.map(f32::abs);
        let Some(axis) = (0..3).find(|&axis| size[axis] > 0.999) else { continue };
        let tilt = (size[axis] - 1.0).abs() + size[(axis + 1) % 3] + size[(axis + 2) % 3];
        // A tilted plane strays from the axis with distance. Allow for that twice: for the probe's
        // position, and for its size.
        let limit = distance + tilt * 2.0 * TAME_RANGE + MARGIN;
        if normal[axis] > 0.0 {
            reach.max[axis] = reach.max[axis].min(limit);
        } else {
            reach.min[axis] = reach.min[axis].max(-limit);
        }
    }
    reach
}

/// The smallest box around all of these.
pub(crate) fn hull(boxes: &[Bounds]) -> Bounds {
    let join = |a: Bounds, b: Bounds| Bounds {
        min: Vec3::from_fn(|axis| a.min[axis].min(b.min[axis])),
        max: Vec3::from_fn(|axis| a.max[axis].max(b.max[axis])),
    };
    boxes.iter().copied().reduce(join).unwrap_or_default()
}

/// Four boxes, one per lane.
#[derive(Clone, Copy)]
pub(crate) struct Four {
    min: [f32x4; 3],
    max: [f32x4; 3],
}

/// A list of reaches, packed for sieving.
#[derive(Default)]
pub(crate) struct Reaches(Box<[Four]>);

impl Reaches {
    pub fn new(count: usize, reach: impl Fn(usize) -> Bounds) -> Self {
        let pack = |first: usize| {
            let boxes = [0, 1, 2, 3].map(|lane| reach((first + lane).min(count - 1)));
            Four {
                min: [0, 1, 2].map(|axis| f32x4::from_array(boxes.map(|bounds| bounds.min[axis]))),
                max: [0, 1, 2].map(|axis| f32x4::from_array(boxes.map(|bounds| bounds.max[axis]))),
            }
        };
        Self((0..count).step_by(LANES).map(pack).collect())
    }

    /// The indices within `range`, in order, of what may matter before the fraction `limit`.
    #[inline]
    pub fn sift(
        &self,
        range: Range<usize>,
        sieve: &impl Sieve,
        limit: f32,
    ) -> impl Iterator<Item = usize> {
        let (mut next, mut first, mut kept) = (range.start, 0, 0_u32);
        std::iter::from_fn(move || {
            while kept == 0 {
                if next >= range.end {
                    return None;
                }
                kept = sieve.keeps(&self.0[next / LANES], limit) >> (next % LANES);
                (first, next) = (next, (next / LANES + 1) * LANES);
            }
            let index = first + kept.trailing_zeros() as usize;
            kept &= kept - 1;
            (index < range.end).then_some(index)
        })
    }
}

pub(crate) trait Sieve: Copy {
    /// One bit for each box that may matter before the fraction `limit`.
    fn keeps(&self, boxes: &Four, limit: f32) -> u32;

    /// The sieve to use for patches and their facets.
    #[inline]
    fn for_patches(&self) -> Self {
        *self
    }
}

/// Keeps everything, and so suits any probe.
#[derive(Clone, Copy)]
pub(crate) struct NoSieve;

impl Sieve for NoSieve {
    fn keeps(&self, _: &Four, _: f32) -> u32 {
        ALL_LANES
    }
}

/// Keeps what overlaps it. Suits a probe that is at rest or moves little.
impl Sieve for WideBounds {
    #[inline]
    fn keeps(&self, boxes: &Four, _: f32) -> u32 {
        let overlap = |axis: usize| {
            boxes.min[axis].simd_le(f32x4::splat(self.max.as_array()[axis]))
                & boxes.max[axis].simd_ge(f32x4::splat(self.min.as_array()[axis]))
        };
        (overlap(0) & overlap(1) & overlap(2)).to_bitmask()
    }
}

/// Keeps what a moving probe passes through, which for a long line is far less than its bounds.
#[derive(Clone, Copy)]
pub(crate) struct LineSieve {
    /// The corners of the probe's box at the start.
    min: [f32x4; 3],
    max: [f32x4; 3],
    /// The fraction of the line that one unit along each axis takes.
    pace: [f32x4; 3],
    is_point: bool,
    /// Whether an axis counts only if the probe starts outside the box on it.
    lenient: bool,
}

impl LineSieve {
    #[inline]
    pub fn new(probe: &Probe) -> Self {
        let splat = |vector: Vec3| vector.to_array().map(f32x4::splat);
        let Bounds { min, max } = probe.size().translated(probe.start());
        // Treat no movement along an axis as a very small one, so as not to divide by zero.
        let pace = |travel: f32| 1.0 / if travel.abs() < 1e-6 { 1e-6 } else { travel };
        let pace = splat((probe.end() - probe.start()).map(pace));
        Self { min: splat(min), max: splat(max), pace, is_point: probe.is_point, lenient: false }
    }
}

impl Sieve for LineSieve {
    #[inline]
    fn keeps(&self, boxes: &Four, limit: f32) -> u32 {
        let (mut enter, mut leave) = (f32x4::ZERO, f32x4::splat(limit));
        for axis in 0..3 {
            let low = (boxes.min[axis] - self.max[axis]) * self.pace[axis];
            let high = (boxes.max[axis] - self.min[axis]) * self.pace[axis];
            let (sooner, mut later) = (low.fast_min(high), low.fast_max(high));
            if self.lenient {
                let starts_within = sooner.simd_le(f32x4::ZERO) & later.simd_ge(f32x4::ZERO);
                later += starts_within & f32x4::ONE;
            }
            (enter, leave) = (enter.fast_max(sooner), leave.fast_min(later));
        }
        enter.simd_le(leave).to_bitmask()
    }

    /// A point that starts exactly on a facet's border is never found to cross it, and so can hit
    /// the facet's plane far beyond that border. Shots start at whole numbers, so this happens.
    #[inline]
    fn for_patches(&self) -> Self {
        Self { lenient: self.is_point, ..*self }
    }
}
