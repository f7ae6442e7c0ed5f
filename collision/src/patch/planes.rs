//! The planes of the patch being made. A new plane gives way to the first old one that is nearly
//! the same, so the order in which planes are asked for shapes the patch.

use q3_base::Vec3;

use super::Border;
use crate::error::PatchFault;
use crate::plane::Plane;

/// Clients refuse a patch with more.
const MAX_PLANES: usize = 4096;
/// Finding planes takes quadratic time. This keeps a whole map's share to about a second.
const MAX_COMPARISONS: usize = 1 << 30;
/// Points this close to a plane lie on it.
pub(super) const ON_PLANE: f64 = 0.1;
/// Normals this close on every axis are the same.
pub(super) const SAME_NORMAL: f64 = 0.0001;
const SAME_DISTANCE: f64 = 0.02;

#[inline]
fn alike(a: Plane, b: Plane) -> bool {
    f64::from((a.distance - b.distance).abs()) < SAME_DISTANCE
        && (a.normal - b.normal).to_array().iter().all(|gap| f64::from(gap.abs()) < SAME_NORMAL)
}

/// If two planes are nearly the same, whether they face opposite ways.
#[inline]
pub(super) fn opposition(a: Plane, b: Plane) -> Option<bool> {
    if alike(a, b) { Some(false) } else { alike(a, -b).then_some(true) }
}

#[derive(Default)]
pub(super) struct PlaneSet {
    pub list: Vec<Plane>,
    comparisons: usize,
}

impl PlaneSet {
    /// Starts on the next patch.
    pub fn clear(&mut self) {
        self.list.clear();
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
        let differs = |old: &Plane| {
            corners.iter().any(|&corner| f64::from(old.height_of(corner).abs()) > ON_PLANE)
                || normal.dot(old.normal) < 0.0
        };
        match self.list.iter().position(|old| !differs(old)) {
            Some(number) => Ok(Some(number as u16)),
            None => self.add(Plane { normal, distance: a.dot(normal) }).map(Some),
        }
    }

    /// The border that faces the way `plane` does.
    pub fn border(&mut self, plane: Plane) -> Result<Border, PatchFault> {
        self.count_search()?;
        let known = (self.list.iter().zip(0..))
            .find_map(|(&old, number)| Some(Border::new(number, opposition(old, plane)?)));
        known.map_or_else(|| Ok(Border::new(self.add(plane)?, false)), Ok)
    }

    fn add(&mut self, plane: Plane) -> Result<u16, PatchFault> {
        if self.list.len() == MAX_PLANES {
            return Err(PatchFault::TooMany { what: "planes", limit: MAX_PLANES });
        }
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
