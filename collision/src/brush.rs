//! Brushes: convex volumes, each the space behind all of its sides.
//!
//! A compiler writes the six axial sides first (-x, +x, -y, +y, -z, +z), adding those that a brush
//! lacks, so their distances are its bounds.

use std::cell::Cell;
use std::ops::Range;

use q3_abi::{Contents, Trace};
use q3_base::{Bounds, Vec3, set_bits};

use crate::lanes::{FourHeights, FourPlanes, in_fours};
use crate::plane::{CLEARANCE, Heights, Plane, Span};
use crate::probe::{Probe, apart, set_stuck};
use crate::sieve::{EVERYWHERE, MARGIN};

pub(crate) const AXIAL_SIDES: usize = 6;

pub(crate) struct Brush {
    pub bounds: Bounds,
    pub contents: Contents,
    pub sides: Range<u32>,
    /// The last search that tested it; a brush can lie in many leaves.
    pub stamp: Cell<u64>,
    /// Whether its first six sides really are axial and near enough to the origin, so that a test
    /// of its bounds can stand in for them.
    pub regular: bool,
}

impl Brush {
    /// The space outside which a tame probe cannot notice it.
    #[inline]
    pub fn reach(&self) -> Bounds {
        if self.regular { self.bounds.grown(MARGIN) } else { EVERYWHERE }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Side {
    pub plane: u32,
    pub surface_flags: i32,
}

/// How a moving shape meets a convex volume.
#[derive(Clone, Copy)]
pub(crate) enum Contact {
    /// It is inside all the way.
    Stuck,
    /// It starts inside and gets out, unhindered.
    Escapes,
    /// It runs into the side with this number.
    Hits { fraction: f32, side: u32 },
}

impl Contact {
    /// The contact with the volume whose sides have these heights.
    #[inline]
    pub fn find(sides: impl Iterator<Item = Heights>) -> Option<Self> {
        let mut passage = Passage::START;
        for (side, heights) in sides.enumerate() {
            if heights.stay_in_front() {
                return None;
            }
            passage.cross(side, heights);
        }
        passage.contact()
    }

    /// Adds it to `trace`. `face` gives a side's plane and surface flags.
    #[inline]
    pub fn record(
        self,
        contents: Contents,
        face: impl FnOnce(usize) -> (q3_abi::Plane, i32),
        trace: &mut Trace,
    ) {
        match self {
            Self::Stuck => set_stuck(trace, contents),
            Self::Escapes => trace.start_solid = 1,
            Self::Hits { fraction, side } if fraction < trace.fraction => {
                let (plane, surface_flags) = face(side as usize);
                *trace = Trace { fraction, plane, surface_flags, contents, ..*trace };
            }
            Self::Hits { .. } => {}
        }
    }
}

/// Where a line enters and leaves the space behind the sides tested so far. There is none for a
/// line that stays in front of a side, since that misses the brush.
pub(crate) struct Passage {
    span: Span,
    entered_side: usize,
    starts_outside: bool,
    ends_outside: bool,
}

impl Passage {
    const START: Self =
        Self { span: Span::WHOLE, entered_side: 0, starts_outside: false, ends_outside: false };

    /// A tame probe's way through a box. `order` numbers the lower and upper side of an axis.
    #[inline(always)]
    pub fn through_box(probe: &Probe, bounds: &Bounds, order: [usize; 2]) -> Option<Self> {
        let [lower, upper] = FourHeights::above_box(probe, bounds);
        if lower.any_stay_in_front() | upper.any_stay_in_front() {
            return None;
        }
        let mut passage = Self::START;
        for axis in set_bits(lower.crossed() | upper.crossed()) {
            passage.cross(2 * axis + order[0], lower.lane(axis));
            passage.cross(2 * axis + order[1], upper.lane(axis));
        }
        Some(passage)
    }

    #[inline]
    fn cross(&mut self, side: usize, heights: Heights) {
        self.starts_outside |= heights.start > 0.0;
        self.ends_outside |= heights.end > 0.0;
        if self.span.cut(heights) {
            self.entered_side = side;
        }
    }

    #[inline]
    pub fn contact(&self) -> Option<Contact> {
        let side = self.entered_side as u32;
        match (self.starts_outside, self.ends_outside) {
            (false, false) => Some(Contact::Stuck),
            (false, true) => Some(Contact::Escapes),
            (true, _) => self.span.entry().map(|fraction| Contact::Hits { fraction, side }),
        }
    }
}

/// All of a map's brushes.
pub(crate) struct Brushes {
    pub list: Vec<Brush>,
    pub sides: Vec<Side>,
    pub planes: Vec<Plane>,
}

impl Brushes {
    #[inline]
    fn sides(&self, brush: &Brush) -> &[Side] {
        &self.sides[brush.sides.start as usize..brush.sides.end as usize]
    }

    #[inline]
    fn planes(&self, brush: &Brush) -> impl Iterator<Item = Plane> {
        self.sides(brush).iter().map(|side| self.planes[side.plane as usize])
    }

    /// How a moving probe meets `brush`.
    #[inline(always)]
    pub fn contact(&self, brush: &Brush, probe: &Probe) -> Option<Contact> {
        if !(probe.tame && brush.regular) {
            return self.plain_contact(brush, probe);
        }
        let mut passage = Passage::through_box(probe, &brush.bounds, [0, 1])?;
        for (index, sides) in in_fours(&self.sides(brush)[AXIAL_SIDES..]).enumerate() {
            let planes = FourPlanes::new(sides.map(|side| self.planes[side.plane as usize]));
            let heights = planes.heights(probe, -planes.corner_offset(probe));
            if heights.any_stay_in_front() {
                return None;
            }
            for lane in set_bits(heights.crossed()) {
                passage.cross(AXIAL_SIDES + 4 * index + lane, heights.lane(lane));
            }
        }
        passage.contact().filter(|_| probe.nears(&brush.bounds))
    }

    #[inline(never)]
    fn plain_contact(&self, brush: &Brush, probe: &Probe) -> Option<Contact> {
        if brush.sides.is_empty() || !probe.nears(&brush.bounds) {
            return None;
        }
        Contact::find(self.planes(brush).map(|plane| probe.heights(probe.push_out(plane))))
    }

    #[inline]
    pub fn record(&self, brush: &Brush, contact: Contact, trace: &mut Trace) {
        let face = |index: usize| {
            let side = self.sides[brush.sides.start as usize + index];
            (self.planes[side.plane as usize].to_abi(), side.surface_flags)
        };
        contact.record(brush.contents, face, trace);
    }

    /// Whether a probe at rest touches `brush`.
    #[inline]
    pub fn overlaps(&self, brush: &Brush, probe: &Probe) -> bool {
        let outside = |plane: Plane| probe.heights(probe.push_out(plane)).start > 0.0;
        !probe.keeps_away_from(&brush.bounds, 0.0)
            && !brush.sides.is_empty()
            && !self.planes(brush).skip(AXIAL_SIDES).any(outside)
    }

    #[inline]
    pub fn holds(&self, brush: &Brush, point: Vec3) -> bool {
        holds(&brush.bounds, self.planes(brush), point)
    }
}

/// Whether `point` lies in or on the volume with these bounds and sides.
#[inline]
pub(crate) fn holds(bounds: &Bounds, mut sides: impl Iterator<Item = Plane>, point: Vec3) -> bool {
    !apart(bounds, &Bounds::new(point, point), CLEARANCE)
        && !sides.any(|plane| point.dot(plane.normal) > plane.distance)
}
