//! A tame probe's heights above several planes at once, one plane per lane.
//!
//! Each lane does the arithmetic of [`Probe::heights`] in the same order, so the results are the
//! same. Most planes either rule a volume out or are never crossed; only the rest need a division.

use q3_base::{Bounds, Vec3};
use wide::f32x4;

use crate::plane::{CLEARANCE, Heights, Plane};
use crate::probe::Probe;
use crate::sieve::TAME_RANGE;

#[inline]
pub(crate) fn widen(Vec3 { x, y, z }: Vec3) -> f32x4 {
    f32x4::from_array([x, y, z, 0.0])
}

#[inline]
pub(crate) fn narrow(lanes: f32x4) -> Vec3 {
    let [x, y, z, _] = lanes.to_array();
    Vec3::new(x, y, z)
}

/// A box with one axis per lane, and 0 in the fourth.
#[derive(Clone, Copy)]
pub(crate) struct WideBounds {
    pub min: f32x4,
    pub max: f32x4,
}

impl WideBounds {
    #[inline]
    pub fn new(Bounds { min, max }: Bounds) -> Self {
        Self { min: widen(min), max: widen(max) }
    }

    #[inline]
    pub fn narrow(self) -> Bounds {
        Bounds::new(narrow(self.min), narrow(self.max))
    }

    /// Whether it lies within [`TAME_RANGE`], and so is free of NaN too.
    #[inline]
    pub fn is_tame(self) -> bool {
        let within = |corner: f32x4| corner.abs().simd_lt(f32x4::splat(TAME_RANGE));
        (within(self.min) & within(self.max)).all()
    }
}

/// Items in fours. The last is repeated to fill up, which is harmless: the first plane wins ties.
#[inline]
pub(crate) fn in_fours<T: Copy>(items: &[T]) -> impl Iterator<Item = [T; 4]> {
    items.chunks(4).map(|chunk| std::array::from_fn(|lane| chunk[lane.min(chunk.len() - 1)]))
}

#[derive(Clone, Copy)]
pub(crate) struct FourPlanes {
    pub normal: [f32x4; 3],
    pub distance: f32x4,
}

impl FourPlanes {
    #[inline]
    pub fn new(planes: [Plane; 4]) -> Self {
        let [x, y, z, distance] = f32x4::transpose(bytemuck::cast(planes));
        Self { normal: [x, y, z], distance }
    }

    #[inline]
    pub fn dot(&self, point: Vec3) -> f32x4 {
        let [x, y, z] = self.normal;
        x * f32x4::splat(point.x) + y * f32x4::splat(point.y) + z * f32x4::splat(point.z)
    }

    /// See [`Probe::corner_offset`].
    #[inline]
    pub fn corner_offset(&self, probe: &Probe) -> f32x4 {
        let Bounds { min, max } = probe.size();
        let term = |axis: usize| {
            let part = self.normal[axis];
            part * part
                .simd_lt(f32x4::ZERO)
                .select(f32x4::splat(max[axis]), f32x4::splat(min[axis]))
        };
        term(0) + term(1) + term(2)
    }

    /// Turns round the planes whose lane in `signs` is -0 and not 0.
    #[inline]
    pub fn flipped(&self, signs: f32x4) -> Self {
        Self { normal: self.normal.map(|part| part ^ signs), distance: self.distance ^ signs }
    }

    /// The heights above these planes once they are pushed out by `reach`.
    #[inline]
    pub fn heights(&self, probe: &Probe, reach: f32x4) -> FourHeights {
        let distance = self.distance + reach;
        FourHeights {
            start: self.dot(probe.start()) - distance,
            end: self.dot(probe.end()) - distance,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct FourHeights {
    start: f32x4,
    end: f32x4,
}

impl FourHeights {
    /// The heights above a box's three lower sides, and above its three upper ones.
    #[inline(always)]
    pub fn above_box(probe: &Probe, bounds: &Bounds) -> [Self; 2] {
        let Probe { start, end, size, .. } = *probe;
        let (low, high) = (widen(bounds.min) - size.max, widen(bounds.max) - size.min);
        [Self { start: low - start, end: low - end }, Self { start: start - high, end: end - high }]
    }

    /// Whether [`Heights::stay_in_front`] holds in any lane.
    #[inline]
    pub fn any_stay_in_front(&self) -> bool {
        let clear = self.end.simd_ge(f32x4::splat(CLEARANCE as f32)) | self.end.simd_ge(self.start);
        (self.start.simd_gt(f32x4::ZERO) & clear).to_bitmask() != 0
    }

    /// One bit for each plane that the line does not stay behind.
    #[inline]
    pub fn crossed(&self) -> u32 {
        (self.start.simd_le(f32x4::ZERO) & self.end.simd_le(f32x4::ZERO)).to_bitmask() ^ 0b1111
    }

    #[inline]
    pub fn lane(&self, lane: usize) -> Heights {
        Heights { start: self.start.as_array()[lane % 4], end: self.end.as_array()[lane % 4] }
    }
}
