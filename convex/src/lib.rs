//! Planes, boxes and convex shapes.
//!
//! Everything is in `f64` and uses only the operations that IEEE 754 defines to the bit: the four
//! of arithmetic, and the square root. So every platform gets the same result. Rounding comes
//! from `libm`, since MinGW's `round` takes the number just below a half for a half.

mod cell;
mod groups;
mod index;
mod outline;
mod polygon;

use std::ops::Neg;

pub use cell::Cell;
pub use glam::{DVec2, DVec3};
pub use groups::Groups;
pub use index::Index;
pub use outline::Outline;
pub use polygon::{Polygon, Side};
use q3_base::{Bounds, Vec3};

/// A corner this close to a plane lies on it. It is far above rounding error, and far below the
/// eighth of a unit that players keep from walls.
pub const ON_PLANE: f64 = 1.0 / 4096.0;

/// A vector of the game's, exactly.
pub fn widen(vector: Vec3) -> DVec3 {
    DVec3::from_array(vector.to_array().map(f64::from))
}

/// Adding zero turns -0 into 0. Platforms differ in which of the two `min` and `max` give.
pub fn narrow(vector: DVec3) -> Vec3 {
    Vec3::from_fn(|axis| vector[axis] as f32 + 0.0)
}

/// The first of the items for which `measure` is least.
pub fn least_by<T>(items: impl IntoIterator<Item = T>, measure: impl Fn(&T) -> f64) -> Option<T> {
    let measured = items.into_iter().map(|item| (measure(&item), item));
    measured.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, item)| item)
}

/// The distance between two points as seen from above.
pub fn level_distance(from: DVec3, to: DVec3) -> f64 {
    (to - from).truncate().length()
}

/// The points whose product with `normal` is `distance`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// It has length 1, and points to the front.
    pub normal: DVec3,
    /// How far along the normal it lies.
    pub distance: f64,
}

impl Plane {
    /// The nearest plane that `f32` can hold exactly. Rounding also makes the faces of
    /// neighbouring brushes equal where they differ only by the map compiler's noise.
    pub fn rounded(normal: DVec3, distance: f64) -> Self {
        const NORMAL_STEPS: f64 = (1 << 20) as f64;
        const DISTANCE_STEPS: f64 = 64.0;
        let round = |value: f64, steps: f64| libm::round(value * steps) / steps + 0.0;
        Self {
            normal: normal.map(|part| round(part, NORMAL_STEPS)),
            distance: round(distance, DISTANCE_STEPS),
        }
    }

    /// The plane across an axis, facing along it.
    pub fn axial(axis: usize, distance: f64) -> Self {
        Self::rounded(DVec3::AXES[axis], distance)
    }

    /// How far a point lies in front of it.
    #[inline]
    pub fn height_of(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.distance
    }

    /// Its point above or below `place`. It must not be upright.
    pub fn point_over(&self, place: DVec2) -> DVec3 {
        place.extend((self.distance - self.normal.truncate().dot(place)) / self.normal.z)
    }

    /// Whether it lies across an axis.
    pub fn is_axial(&self) -> bool {
        self.normal.abs().max_element() == 1.0
    }

    /// Whether the two are the same plane, facing either way.
    pub fn coincides_with(&self, other: &Self) -> bool {
        self.distance.abs() == other.distance.abs() && (self == other || *self == -*other)
    }
}

impl Neg for Plane {
    type Output = Self;

    fn neg(self) -> Self {
        Self { normal: -self.normal, distance: -self.distance }
    }
}

/// A box whose sides face along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    /// The lowest corner.
    pub min: DVec3,
    /// The highest corner.
    pub max: DVec3,
}

impl Extent {
    /// The box that holds nothing, and adds nothing to a union.
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// A box from its corners.
    pub const fn new(min: DVec3, max: DVec3) -> Self {
        Self { min, max }
    }

    /// The box that holds one point.
    pub const fn at(point: DVec3) -> Self {
        Self::new(point, point)
    }

    /// The smallest that holds these points.
    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, point| all.union(Self::new(point, point)))
    }

    /// The smallest that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// The part that is in both. It is inside out if there is none.
    pub fn common(self, other: Self) -> Self {
        Self::new(self.min.max(other.min), self.max.min(other.max))
    }

    /// Where the origin of a `body` can be for all of it to be in this box.
    pub fn room_for(self, body: Self) -> Self {
        Self::new(self.min - body.min, self.max - body.max)
    }

    /// The same with each side pushed out.
    pub fn grown(self, margin: DVec3) -> Self {
        Self::new(self.min - margin, self.max + margin)
    }

    /// The same, moved by `offset`.
    pub fn moved(self, offset: DVec3) -> Self {
        Self::new(self.min + offset, self.max + offset)
    }

    /// Where a `body` can be while its origin is in this box.
    pub fn swept(self, body: Self) -> Self {
        Self::new(self.min + body.min, self.max + body.max)
    }

    /// Where the origin of a `body` can be for it to touch this box.
    pub fn touched_by(self, body: Self) -> Self {
        Self::new(self.min - body.max, self.max - body.min)
    }

    /// Its middle.
    pub fn centre(&self) -> DVec3 {
        (self.min + self.max) * 0.5
    }

    /// Its length along each axis.
    pub fn size(&self) -> DVec3 {
        self.max - self.min
    }

    /// Whether the two have a point in common.
    #[inline]
    pub fn touches(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    /// Whether all of `other` is in it.
    pub fn holds(&self, other: &Self) -> bool {
        self.min.cmple(other.min).all() && other.max.cmple(self.max).all()
    }

    /// The length of the shortest line from it to `other`.
    pub fn distance_to(&self, other: &Self) -> f64 {
        (self.min - other.max).max(other.min - self.max).max(DVec3::ZERO).length()
    }

    /// Its six sides, facing out.
    pub fn planes(self) -> impl Iterator<Item = Plane> {
        (0..3).flat_map(move |axis| {
            [-Plane::axial(axis, self.min[axis]), Plane::axial(axis, self.max[axis])]
        })
    }
}

impl From<Bounds> for Extent {
    fn from(bounds: Bounds) -> Self {
        Self::new(widen(bounds.min), widen(bounds.max))
    }
}

impl From<Extent> for Bounds {
    fn from(extent: Extent) -> Self {
        Self::new(narrow(extent.min), narrow(extent.max))
    }
}
