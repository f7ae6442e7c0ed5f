//! The planes of the patch being made. A new plane gives way to the first old one that is nearly
//! the same, so the order in which planes are asked for shapes the patch.

use q3_base::{Vec3, set_bits};
use wide::f32x4;

use super::Border;
use crate::error::PatchFault;
use crate::lanes::FourPlanes;
use crate::plane::Plane;

/// Clients refuse a patch with more.
const MAX_PLANES: usize = 4096;
/// Finding planes takes quadratic time. This keeps a whole map's share to a few seconds.
const MAX_COMPARISONS: usize = 1 << 30;
/// Points closer than this to a plane lie on it.
pub(super) const ON_PLANE: f32 = 0.1;
/// Normals at most this far apart on every axis are the same.
pub(super) const SAME_NORMAL: f32 = 0.0001;
const SAME_DISTANCE: f32 = 0.02;
// ioquake3 compares with these limits in `f64`, and we in `f32`. Whether `<` or `<=` gives the same
// answer depends on whether the limit was rounded up or down, so check that here.
const _: () = assert!(
    ON_PLANE as f64 > 0.1 && (SAME_NORMAL as f64) < 0.0001 && (SAME_DISTANCE as f64) < 0.02
);
const SAME_PLANE: f32x4 = f32x4::from_array([SAME_NORMAL, SAME_NORMAL, SAME_NORMAL, SAME_DISTANCE]);

/// Whether two planes are nearly the same, facing either way.
#[inline]
pub(super) fn coincide(a: Plane, b: Plane) -> bool {
    alike(a, b) | alike(a, -b)
}

#[inline]
fn alike(a: Plane, b: Plane) -> bool {
    (bytemuck::cast::<_, f32x4>(a) - bytemuck::cast::<_, f32x4>(b)).abs().simd_le(SAME_PLANE).all()
}

#[derive(Default)]
pub(super) struct PlaneSet {
    pub list: Vec<Plane>,
    /// The same planes again, the last one repeated to fill up.
    fours: Vec<FourPlanes>,
    comparisons: usize,
}

impl PlaneSet {
    /// Starts on the next patch.
    pub fn clear(&mut self) {
        self.list.clear();
        self.fours.clear();
    }

    pub fn get(&self, number: u16) -> Plane {
        self.list[usize::from(number)]
    }

    /// The plane from whose front a triangle runs clockwise, unless it has no area.
    pub fn through(&mut self, corners: [Vec3; 3]) -> Result<Option<u16>, PatchFault> {
        let [a, b, c] = corners;
        let (normal, length) = (c - a).cross(b - a).direction_and_length();
        if length == 0.0 {
            return Ok(None);
        }
        self.count_search()?;
        let known = self.first(
            |old| {
                let off = |corner| (old.dot(corner) - old.distance).abs().simd_ge(ON_PLANE);
                !(off(a) | off(b) | off(c) | old.dot(normal).simd_lt(0.0))
            },
            |_| true,
        );
        match known {
            Some(number) => Ok(Some(number)),
            None => self.add(Plane { normal, distance: a.dot(normal) }).map(Some),
        }
    }

    /// The border that faces the way `plane` does.
    pub fn border(&mut self, plane: Plane) -> Result<Border, PatchFault> {
        self.count_search()?;
        let distance = f32x4::splat(plane.distance.abs());
        let known = self.first(
            |old| (old.distance.abs() - distance).abs().simd_le(1.0),
            |old| coincide(old, plane),
        );
        match known {
            Some(number) => Ok(Border::new(number, !alike(self.get(number), plane))),
            None => Ok(Border::new(self.add(plane)?, false)),
        }
    }

    /// The first plane that passes two tests: a quick one, made on four planes at once, and then a
    /// full one.
    #[inline]
    fn first(
        &self,
        sift: impl Fn(&FourPlanes) -> f32x4,
        confirm: impl Fn(Plane) -> bool,
    ) -> Option<u16> {
        for (index, four) in self.fours.iter().enumerate() {
            for number in set_bits(sift(four).to_bitmask()).map(|lane| 4 * index + lane) {
                if confirm(*self.list.get(number)?) {
                    return Some(number as u16);
                }
            }
        }
        None
    }

    fn add(&mut self, plane: Plane) -> Result<u16, PatchFault> {
        if self.list.len() == MAX_PLANES {
            return Err(PatchFault::TooMany { what: "planes", limit: MAX_PLANES });
        }
        let full = self.list.len() / 4;
        let mut last = [plane; 4];
        last.iter_mut().zip(&self.list[4 * full..]).for_each(|(lane, &old)| *lane = old);
        self.fours.truncate(full);
        self.fours.push(FourPlanes::new(last));
        self.list.push(plane);
        Ok(self.list.len() as u16 - 1)
    }

    fn count_search(&mut self) -> Result<(), PatchFault> {
        self.comparisons += self.list.len();
        if self.comparisons > MAX_COMPARISONS {
            let what = "plane comparisons, counting the patches before it";
            return Err(PatchFault::TooMany { what, limit: MAX_COMPARISONS });
        }
        Ok(())
    }
}
