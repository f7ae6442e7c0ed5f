//! The space that all lines from one [`Spread`] to another pass through.
//!
//! It is what a prism sweeps as it changes evenly from the first into the second. Each side of that
//! prism moves at a steady rate, so each bounds the part of the way on which it touches a third.

use wide::f32x4;

use crate::spread::{SIDES, Spread};

/// A number for each side. Two sides come twice, to fill the lanes.
type Lanes = [f32x4; 3];

#[inline]
fn lanes(&[a, b, c, d, e, f, g, h, i, j]: &[f32; SIDES]) -> Lanes {
    [[a, b, c, d].into(), [e, f, g, h].into(), [g, h, i, j].into()]
}

pub struct Shaft {
    /// How far towards each side something must reach to touch the first prism.
    start: Lanes,
    /// Where that gets less along the way, one over its change. Elsewhere 0.
    closing: Lanes,
    /// The same where it gets more.
    opening: Lanes,
    /// What keeps the closing sides from ending a touch: more than the whole way. Elsewhere 0.
    never: Lanes,
}

impl Shaft {
    pub fn between(from: Spread, to: Spread) -> Self {
        /// A side that stands still is taken to move this far, to have something to divide by.
        const CREEP: f32 = 1.0 / 1024.0;
        let [start, end] = [from, to].map(|it| it.mirrored().0.map(|reach| -reach));
        let changes: [f32; SIDES] = std::array::from_fn(|side| end[side] - start[side]);
        let rates = changes.map(|it| 1.0 / if it.abs() < CREEP { -CREEP } else { it });
        Self {
            start: lanes(&start),
            closing: lanes(&rates.map(|rate| if rate < 0.0 { rate } else { 0.0 })),
            opening: lanes(&rates.map(|rate| if rate < 0.0 { 0.0 } else { rate })),
            never: lanes(&rates.map(|rate| if rate < 0.0 { 2.0 } else { 0.0 })),
        }
    }

    #[inline]
    pub fn touches(&self, other: &Spread) -> bool {
        let (mut enters, mut leaves) = (f32x4::ZERO, f32x4::ONE);
        for (part, reach) in lanes(&other.0).into_iter().enumerate() {
            let gap = reach - self.start[part];
            enters = enters.fast_max(gap * self.closing[part]);
            leaves = leaves.fast_min(gap * self.opening[part] + self.never[part]);
        }
        let [a, b, c, d] = enters.to_array();
        let latest = [b, c, d].into_iter().fold(a, |most, it| if it > most { it } else { most });
        leaves.simd_ge(f32x4::splat(latest)).all()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use q3_convex::DVec3;

    use super::*;

    fn spreads() -> impl Strategy<Value = Spread> {
        let point = [-8..8, -8..8, -8..8].prop_map(|it| DVec3::from(it.map(f64::from)) * 8.0);
        proptest::collection::vec(point, 1..4).prop_map(Spread::around)
    }

    proptest! {
        #[test]
        fn it_touches_what_the_moving_prism_touches(from in spreads(), to in spreads(), other in spreads()) {
            let meets = |slack: f32| {
                (0..=1000).map(|step| f64::from(step) / 1000.0).any(|share| {
                    let prism = from.times(1.0 - share).swept(to.times(share));
                    prism.swept(other.mirrored()).0.iter().all(|overlap| overlap + slack >= 0.0)
                })
            };
            let touches = Shaft::between(from, to).touches(&other.swept(Spread::ball(0.125)));
            prop_assert_eq!(touches, meets(if touches { 0.5 } else { 0.0 }));
        }
    }
}
