//! The sine and cosine of a float, as C gives them: worked out as a `double`, and then rounded.
//!
//! Each user command needs six, and the C library's tables are seldom in the cache. A short series
//! is nearly always exact enough to show which float the library would round to.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

/// Games pass a few turns at most, and up to here quarter turns can be taken off exactly enough.
const MAX_RADIANS: f64 = 1024.0;
/// Well above the relative errors of the series and of the library together.
const DOUBT: f64 = 1e-13;

/// A quarter turn in two parts. The first is short enough to be multiplied without rounding.
const QUARTER_HEAD: f64 = f64::from_bits(FRAC_PI_2.to_bits() >> 20 << 20);
const QUARTER_TAIL: f64 = (FRAC_PI_2 - QUARTER_HEAD) + 6.123_233_995_736_766e-17;
/// A sum with this has no fraction, and holds its whole part in its lowest bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// Taylor's coefficients for `sin(x) / x` and for `cos(x)`, in rising powers of `x * x`.
const SERIES: [[f64; 8]; 2] = [series(1.0), series(0.0)];

const fn series(mut power: f64) -> [f64; 8] {
    let (mut terms, mut index) = ([1.0; 8], 1);
    while index < terms.len() {
        terms[index] = -terms[index - 1] / ((power + 1.0) * (power + 2.0));
        (power, index) = (power + 2.0, index + 1);
    }
    terms
}

/// C's `(float)sin(radians)`.
#[inline]
pub fn sin(radians: f32) -> f32 {
    sure_sine(radians.into(), 0).unwrap_or_else(|| f64::from(radians).sin() as f32)
}

/// C's `(float)cos(radians)`.
#[inline]
pub fn cos(radians: f32) -> f32 {
    sure_sine(radians.into(), 1).unwrap_or_else(|| f64::from(radians).cos() as f32)
}

/// The sine of `radians` and some quarter turns more, unless there is doubt how it rounds.
fn sure_sine(radians: f64, more_quarters: u64) -> Option<f32> {
    let rounded = radians * FRAC_2_PI + ROUNDER;
    let quarters = rounded - ROUNDER;
    let rest = radians - quarters * QUARTER_HEAD - quarters * QUARTER_TAIL;
    let quadrant = rounded.to_bits().wrapping_add(more_quarters) as usize % 4;

    let sum = SERIES[quadrant % 2].iter().rfold(0.0, |sum, term| sum * (rest * rest) + term);
    let value = sum * [rest, 1.0, -rest, -1.0][quadrant];
    let [low, high] = [1.0 - DOUBT, 1.0 + DOUBT].map(|factor| (value * factor) as f32);
    (radians.abs() <= MAX_RADIANS && low == high).then_some(low)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `Q3_TRIG_STEP=1` tries every float.
    #[test]
    fn answers_are_the_c_librarys() {
        let step = std::env::var("Q3_TRIG_STEP").map_or(4999, |step| step.parse().unwrap());
        let quarters = (-700..700).map(|count| (f64::from(count) * FRAC_PI_2) as f32);
        let (mut sure, mut in_range) = (0_u64, 0_u64);
        for x in (0..=u32::MAX).step_by(step).map(f32::from_bits).chain(quarters).chain([-0.0]) {
            let wide = f64::from(x);
            for (quarters, library) in [(0, f64::sin as fn(f64) -> f64), (1, f64::cos)] {
                in_range += u64::from(wide.abs() <= MAX_RADIANS);
                if let Some(ours) = sure_sine(wide, quarters) {
                    assert_eq!(ours.to_bits(), (library(wide) as f32).to_bits(), "at {x}");
                    sure += 1;
                }
            }
        }
        assert!(sure > in_range - in_range / 1000);
    }

    #[test]
    fn the_library_takes_the_rest() {
        assert_eq!((sin(1e9), cos(1e9)), (1e9_f64.sin() as f32, 1e9_f64.cos() as f32));
        assert!(sin(f32::INFINITY).is_nan() && cos(f32::NAN).is_nan());
    }
}
