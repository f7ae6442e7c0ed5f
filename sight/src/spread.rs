//! A bound on a shape: an upright prism with eight sides.
//!
//! Players move and turn alike in every direction, and a box around such a circle is 41% too wide
//! across its corners. That would cost a tenth of the enemies that can be withheld.

use std::array::from_fn;
use std::f64::consts::FRAC_1_SQRT_2 as HALF;

use q3_convex::{DVec3, Extent};

pub const SIDES: usize = 10;
/// Half of the sides face these ways. The rest face the opposite ways, in the same order.
const WAYS: [DVec3; SIDES / 2] =
    [DVec3::X, DVec3::Y, DVec3::Z, DVec3::new(HALF, HALF, 0.0), DVec3::new(HALF, -HALF, 0.0)];

/// How far the shape reaches towards each side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread(pub [f32; SIDES]);

impl Spread {
    pub const ORIGIN: Self = Self([0.0; SIDES]);
    pub const EMPTY: Self = Self([f32::MIN; SIDES]);

    pub fn at(point: DVec3) -> Self {
        let reaches = WAYS.map(|way| way.dot(point) as f32);
        Self(from_fn(
            |side| if side < WAYS.len() { reaches[side] } else { -reaches[side - WAYS.len()] },
        ))
    }

    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().map(Self::at).fold(Self::EMPTY, Self::union)
    }

    /// A ball around the origin.
    pub const fn ball(radius: f64) -> Self {
        Self([radius as f32; SIDES])
    }

    /// An upright cylinder around the origin.
    pub const fn cylinder(radius: f64, bottom: f64, top: f64) -> Self {
        let mut cylinder = Self::ball(radius);
        (cylinder.0[2], cylinder.0[2 + WAYS.len()]) = (top as f32, -bottom as f32);
        cylinder
    }

    pub fn union(self, other: Self) -> Self {
        self.combine(other, |a, b| if a > b { a } else { b })
    }

    /// The part that is in both.
    pub fn common(self, other: Self) -> Self {
        self.combine(other, |a, b| if a < b { a } else { b })
    }

    /// Whether no side keeps the two apart.
    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.mirrored().swept(*other).0.iter().fold(true, |all, &overlap| all & (overlap >= 0.0))
    }

    /// Where a `body` can be while its origin is in this.
    pub fn swept(self, body: Self) -> Self {
        self.combine(body, |a, b| a + b)
    }

    /// Where the origin of a `body` can be for all of it to be in this.
    pub fn room_for(self, body: Self) -> Self {
        self.combine(body, |a, b| a - b)
    }

    /// Stretched from the origin. The factor must not be negative.
    pub fn times(self, factor: f64) -> Self {
        Self(self.0.map(|reach| reach * factor as f32))
    }

    /// The same turned inside out through the origin.
    pub fn mirrored(self) -> Self {
        Self(from_fn(|side| self.0[(side + WAYS.len()) % SIDES]))
    }

    pub fn extent(&self) -> Extent {
        let corner = |first: usize| DVec3::from_array(from_fn(|axis| self.0[first + axis].into()));
        Extent::new(-corner(WAYS.len()), corner(0))
    }

    fn combine(self, other: Self, operation: impl Fn(f32, f32) -> f32) -> Self {
        Self(from_fn(|side| operation(self.0[side], other.0[side])))
    }
}

impl From<Extent> for Spread {
    fn from(extent: Extent) -> Self {
        let half = extent.size() * 0.5;
        let size = Self(from_fn(|side| WAYS[side % WAYS.len()].abs().dot(half) as f32));
        Self::at(extent.centre()).swept(size)
    }
}
