//! Points, boxes and rotations.
//!
//! Clients predict movement with their own copy of this arithmetic, so the order of operations and
//! each trip through `f64` are part of the protocol. Nothing here may use `mul_add`.

use std::ops::{Add, AddAssign, Index, IndexMut, Mul, MulAssign, Neg, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};

/// A point or direction, or pitch, yaw and roll in degrees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vec3 {
    /// East, or pitch.
    pub x: f32,
    /// North, or yaw.
    pub y: f32,
    /// Up, or roll.
    pub z: f32,
}

impl Vec3 {
    /// The origin.
    pub const ZERO: Self = Self::splat(0.0);
    /// One unit straight up.
    pub const UP: Self = Self::new(0.0, 0.0, 1.0);

    /// A vector from its components.
    #[inline]
    pub const fn new(x: f32, y: f32, z: f32) -> Self {
        Self { x, y, z }
    }

    /// A vector with three equal components.
    #[inline]
    pub const fn splat(value: f32) -> Self {
        Self::new(value, value, value)
    }

    /// A vector whose component on each axis is `component(axis)`.
    #[inline]
    pub fn from_fn(mut component: impl FnMut(usize) -> f32) -> Self {
        Self::new(component(0), component(1), component(2))
    }

    /// Applies `change` to each component.
    #[inline]
    pub fn map(self, change: impl Fn(f32) -> f32) -> Self {
        Self::new(change(self.x), change(self.y), change(self.z))
    }

    /// The same vector at another height.
    #[inline]
    pub const fn with_z(self, z: f32) -> Self {
        Self { z, ..self }
    }

    /// The components in axis order.
    #[inline]
    pub const fn to_array(self) -> [f32; 3] {
        [self.x, self.y, self.z]
    }

    /// The dot product, summed from x to z.
    #[inline]
    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The cross product.
    #[inline]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    /// The square of the length.
    #[inline]
    pub fn length_squared(self) -> f32 {
        self.dot(self)
    }

    /// The length.
    #[inline]
    pub fn length(self) -> f32 {
        self.length_squared().sqrt()
    }

    /// The unit vector and the length; a zero vector stays as it is.
    ///
    /// The length comes from the reciprocal root, so its last bit can differ from [`Self::length`].
    #[inline]
    pub fn direction_and_length(self) -> (Self, f32) {
        let squared = self.length_squared();
        if squared == 0.0 {
            return (self, 0.0);
        }
        let reciprocal = 1.0 / squared.sqrt();
        (self * reciprocal, squared * reciprocal)
    }

    /// The unit vector; a zero vector stays as it is.
    #[inline]
    pub fn normalized(self) -> Self {
        self.direction_and_length().0
    }
}

impl From<[f32; 3]> for Vec3 {
    #[inline]
    fn from([x, y, z]: [f32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl Index<usize> for Vec3 {
    type Output = f32;

    #[inline]
    fn index(&self, axis: usize) -> &f32 {
        &bytemuck::cast_ref::<_, [f32; 3]>(self)[axis]
    }
}

impl IndexMut<usize> for Vec3 {
    #[inline]
    fn index_mut(&mut self, axis: usize) -> &mut f32 {
        &mut bytemuck::cast_mut::<_, [f32; 3]>(self)[axis]
    }
}

impl Add for Vec3 {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl Sub for Vec3 {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl Mul<f32> for Vec3 {
    type Output = Self;

    #[inline]
    fn mul(self, scale: f32) -> Self {
        self.map(|component| component * scale)
    }
}

impl Neg for Vec3 {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self.map(|component| -component)
    }
}

impl AddAssign for Vec3 {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Vec3 {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl MulAssign<f32> for Vec3 {
    #[inline]
    fn mul_assign(&mut self, scale: f32) {
        *self = *self * scale;
    }
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Bounds {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Bounds {
    /// A box without extent, at the origin.
    pub const POINT: Self = Self::new(Vec3::ZERO, Vec3::ZERO);

    /// A box from its corners.
    #[inline]
    pub const fn new(min: Vec3, max: Vec3) -> Self {
        Self { min, max }
    }

    /// The box moved by `offset`.
    #[inline]
    pub fn translated(self, offset: Vec3) -> Self {
        Self::new(self.min + offset, self.max + offset)
    }

    /// The box with every face pushed out by `margin`.
    #[inline]
    pub fn grown(self, margin: f32) -> Self {
        Self::new(self.min - Vec3::splat(margin), self.max + Vec3::splat(margin))
    }

    /// The radius of the smallest sphere around the origin that holds the box.
    pub fn radius(self) -> f32 {
        Vec3::from_fn(|axis| self.min[axis].abs().max(self.max[axis].abs())).length()
    }
}

/// The three directions of something that has been turned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axes {
    /// Where it looks.
    pub forward: Vec3,
    /// To its right.
    pub right: Vec3,
    /// Above it.
    pub up: Vec3,
}

impl Axes {
    /// The directions for pitch, yaw and roll in degrees.
    pub fn from_angles(angles: Vec3) -> Self {
        let sin_cos = |degrees: f32| {
            let radians = (f64::from(degrees) * (std::f64::consts::TAU / 360.0)) as f32;
            (crate::trig::sin(radians), crate::trig::cos(radians))
        };
        let [(sin_pitch, cos_pitch), (sin_yaw, cos_yaw), (sin_roll, cos_roll)] =
            angles.to_array().map(sin_cos);
        Self {
            forward: Vec3::new(cos_pitch * cos_yaw, cos_pitch * sin_yaw, -sin_pitch),
            right: Vec3::new(
                -sin_roll * sin_pitch * cos_yaw + cos_roll * sin_yaw,
                -sin_roll * sin_pitch * sin_yaw - cos_roll * cos_yaw,
                -sin_roll * cos_pitch,
            ),
            up: Vec3::new(
                cos_roll * sin_pitch * cos_yaw + sin_roll * sin_yaw,
                cos_roll * sin_pitch * sin_yaw - sin_roll * cos_yaw,
                cos_roll * cos_pitch,
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quarter_turn_looks_north() {
        let axes = Axes::from_angles(Vec3::new(0.0, 90.0, 0.0));
        assert!((axes.forward - Vec3::new(0.0, 1.0, 0.0)).length() < 1e-6);
        assert!((axes.right - Vec3::new(1.0, 0.0, 0.0)).length() < 1e-6);
        assert_eq!(axes.up, Vec3::UP);
    }

    #[test]
    fn zero_has_no_direction() {
        assert_eq!(Vec3::ZERO.direction_and_length(), (Vec3::ZERO, 0.0));
        assert_eq!((Vec3::UP * 4.0).direction_and_length(), (Vec3::UP, 4.0));
    }
}
