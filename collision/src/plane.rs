//! Planes, and clipping a line to the space behind several of them.

use std::ops::Neg;

use bytemuck::{Pod, Zeroable};
use q3_base::Vec3;

/// A sweep stops this far from a surface, so that rounding cannot put the next one inside it.
pub(crate) const CLEARANCE: f64 = 0.125;
/// The kind of a plane whose normal is not a positive axis.
pub(crate) const SLANTED: u8 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Plane {
    pub normal: Vec3,
    pub distance: f32,
}

impl Plane {
    /// The plane that faces along `axis`, or against it if `sign` is -1.
    pub fn axial(axis: usize, sign: f32, distance: f32) -> Self {
        Self { normal: Vec3::from_fn(|other| if other == axis { sign } else { 0.0 }), distance }
    }

    /// How far `point` lies in front.
    #[inline]
    pub fn height_of(&self, point: Vec3) -> f32 {
        point.dot(self.normal) - self.distance
    }

    pub fn kind(&self) -> u8 {
        (0..SLANTED).find(|&axis| self.normal[usize::from(axis)] == 1.0).unwrap_or(SLANTED)
    }

    /// The plane as the game sees it.
    pub fn to_abi(self) -> q3_abi::Plane {
        let Self { normal, distance } = self;
        let sign_bits = (0..3).map(|axis| u8::from(normal[axis] < 0.0) << axis).sum();
        q3_abi::Plane { normal, distance, kind: self.kind(), sign_bits, padding: [0; 2] }
    }
}

impl Neg for Plane {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { normal: -self.normal, distance: -self.distance }
    }
}

/// How far the two ends of a line lie in front of a plane.
#[derive(Clone, Copy)]
pub(crate) struct Heights {
    pub start: f32,
    pub end: f32,
}

impl Heights {
    /// Whether the line keeps clear of everything behind the plane.
    #[inline]
    pub fn stay_in_front(self) -> bool {
        self.start > 0.0 && (self.end >= CLEARANCE as f32 || self.end >= self.start)
    }

    /// The fraction of the line at which it has this height.
    #[inline]
    fn fraction_at(self, height: f64) -> f32 {
        ((f64::from(self.start) - height) / f64::from(self.start - self.end)) as f32
    }

    /// Where a line that heads into the plane has to stop.
    #[inline]
    pub fn stop(self) -> f32 {
        let fraction = self.fraction_at(CLEARANCE);
        if fraction < 0.0 { 0.0 } else { fraction }
    }
}

/// The part of a line that lies behind all the planes seen so far.
pub(crate) struct Span {
    pub enter: f32,
    pub leave: f32,
}

impl Span {
    pub const WHOLE: Self = Self { enter: -1.0, leave: 1.0 };

    /// Cuts off what lies in front of one more plane, and tells whether the line now enters
    /// through that one. The earlier plane wins a tie.
    #[inline]
    pub fn cut(&mut self, heights: Heights) -> bool {
        if heights.start <= 0.0 && heights.end <= 0.0 {
            return false;
        }
        if heights.start > heights.end {
            let enter = heights.stop();
            if enter > self.enter {
                self.enter = enter;
                return true;
            }
        } else {
            let leave = heights.fraction_at(-CLEARANCE);
            if leave < self.leave {
                self.leave = leave;
            }
        }
        false
    }

    /// Where the line enters from outside, if it does.
    #[inline]
    pub fn entry(&self) -> Option<f32> {
        (self.enter >= 0.0 && self.enter < self.leave).then_some(self.enter)
    }
}
