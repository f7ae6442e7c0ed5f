//! Brushes: convex volumes, each the space behind all of its sides.
//!
//! A compiler writes the six axial sides first (-x, +x, -y, +y, -z, +z), adding those that a brush
//! lacks, so their distances are its bounds.

use std::cell::Cell;
use std::ops::Range;

use q3_abi::{Contents, Trace};
use q3_base::{Bounds, Vec3};

use crate::plane::{CLEARANCE, Heights, Plane, Span};
use crate::probe::{Probe, apart, set_stuck};

pub(crate) const AXIAL_SIDES: usize = 6;

pub(crate) struct Brush {
    pub bounds: Bounds,
    pub contents: Contents,
    pub sides: Range<u32>,
    /// The last search that tested it; a brush can lie in many leaves.
    pub stamp: Cell<u32>,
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
    Hits { fraction: f32, side: usize },
}

impl Contact {
    /// The contact with the volume whose sides have these heights.
    #[inline]
    pub fn find(sides: impl Iterator<Item = Heights>) -> Option<Self> {
        let mut span = Span::WHOLE;
        let (mut starts_outside, mut ends_outside, mut side) = (false, false, 0);
        for (index, heights) in sides.enumerate() {
            if heights.stay_in_front() {
                return None;
            }
            starts_outside |= heights.start > 0.0;
            ends_outside |= heights.end > 0.0;
            if span.cut(heights) {
                side = index;
            }
        }
        match (starts_outside, ends_outside) {
            (false, false) => Some(Self::Stuck),
            (false, true) => Some(Self::Escapes),
            (true, _) => span.entry().map(|fraction| Self::Hits { fraction, side }),
        }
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
                let (plane, surface_flags) = face(side);
                *trace = Trace { fraction, plane, surface_flags, contents, ..*trace };
            }
            Self::Hits { .. } => {}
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
    fn planes(&self, brush: &Brush) -> impl Iterator<Item = Plane> {
        let sides = &self.sides[brush.sides.start as usize..brush.sides.end as usize];
        sides.iter().map(|side| self.planes[side.plane as usize])
    }

    /// How a moving probe meets `brush`.
    pub fn contact(&self, brush: &Brush, probe: &Probe) -> Option<Contact> {
        if brush.sides.is_empty() {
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
        !apart(&probe.bounds, &brush.bounds, 0.0)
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
