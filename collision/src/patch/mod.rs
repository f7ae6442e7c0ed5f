//! Curved patches: grids of quadratic Bézier curves, solid only from the front.
//!
//! A patch is flattened into a coarse [`mesh`], whose cells become [`facets`]. A facet is like a
//! brush without thickness: a surface plane, then borders that stand on its edges, bevels that keep
//! a box from catching on its corners, and last the surface again, facing backwards.

mod facets;
mod mesh;
mod planes;
mod polygon;

use std::cell::Cell;
use std::iter;
use std::ops::Range;

use q3_abi::{Contents, Trace};
use q3_base::Bounds;

pub(crate) use self::facets::PatchMaker;
use crate::map::Options;
use crate::plane::{Heights, Plane, Span};
use crate::probe::Probe;

/// The fraction at which a line meets a plane that it never crosses.
const NEVER: f32 = 99999.0;

/// One of the patch's planes, perhaps turned round so that it faces away from the facet.
#[derive(Clone, Copy)]
struct Border(u16);

impl Border {
    fn new(plane: u16, flipped: bool) -> Self {
        Self(plane << 1 | u16::from(flipped))
    }

    fn plane(self) -> usize {
        usize::from(self.0 >> 1)
    }

    fn is_flipped(self) -> bool {
        self.0 & 1 != 0
    }

    #[inline]
    fn facing_out(self, planes: &[Plane]) -> Plane {
        let plane = planes[self.plane()];
        if self.is_flipped() { -plane } else { plane }
    }
}

#[derive(Clone)]
struct Facet {
    surface: u16,
    borders: Range<u16>,
}

pub(crate) struct Patch {
    pub bounds: Bounds,
    pub contents: Contents,
    /// The last search that tested it; a patch can lie in many leaves.
    pub stamp: Cell<u32>,
    surface_flags: i32,
    planes: Box<[Plane]>,
    facets: Box<[Facet]>,
    borders: Box<[Border]>,
}

impl Patch {
    /// Shortens `trace` if a moving probe meets the patch sooner.
    #[inline]
    pub fn clip(&self, probe: &Probe, options: Options, trace: &mut Trace) {
        if !probe.nears(&self.bounds) || (probe.is_point() && !options.curves_stop_points) {
            return;
        }
        let before = trace.fraction;
        for facet in &self.facets {
            let hit = match probe.is_point() {
                true => self.point_hit(facet, probe, trace.fraction),
                false => self.shape_hit(facet, probe, trace.fraction),
            };
            if let Some((fraction, plane)) = hit {
                trace.fraction = fraction;
                (trace.plane.normal, trace.plane.distance) = (plane.normal, plane.distance);
            }
        }
        if trace.fraction < before {
            (trace.surface_flags, trace.contents) = (self.surface_flags, self.contents);
        }
    }

    /// Whether a probe at rest touches the patch.
    pub fn overlaps(&self, probe: &Probe) -> bool {
        let outside = |plane: Plane| probe.heights(plane).start > 0.0;
        self.facets.iter().any(|facet| !self.pushed_out(facet, probe).any(outside))
    }

    #[inline]
    fn borders(&self, facet: &Facet) -> &[Border] {
        &self.borders[usize::from(facet.borders.start)..usize::from(facet.borders.end)]
    }

    /// A facet's surface and borders, pushed out by the probe's reach.
    #[inline]
    fn pushed_out(&self, facet: &Facet, probe: &Probe) -> impl Iterator<Item = Plane> {
        let borders = self.borders(facet).iter().map(|border| {
            let reach = match &probe.capsule {
                None => probe.corner_offset(self.planes[border.plane()].normal).abs(),
                Some(capsule) => capsule.radius,
            };
            let plane = border.facing_out(&self.planes);
            Plane { distance: plane.distance + reach, ..plane }
        });
        iter::once(probe.push_out(self.planes[usize::from(facet.surface)])).chain(borders)
    }

    /// Where a box or capsule meets a facet before `limit`, and the pushed-out plane that it meets.
    fn shape_hit(&self, facet: &Facet, probe: &Probe, limit: f32) -> Option<(f32, Plane)> {
        let mut span = Span::WHOLE;
        let mut entered = (0, Plane::default());
        for (index, plane) in self.pushed_out(facet, probe).enumerate() {
            let heights = probe.heights(plane);
            if heights.stay_in_front() {
                return None;
            }
            if span.cut(heights) {
                entered = (index, plane);
            }
        }
        let (index, plane) = entered;
        let from_behind = index == facet.borders.len();
        span.entry().filter(|&entry| entry < limit && !from_behind).map(|entry| (entry, plane))
    }

    /// Where a point meets a facet by `limit`. It would slip through a volume without thickness,
    /// so this asks whether it is within every border when it crosses the surface.
    #[inline]
    fn point_hit(&self, facet: &Facet, probe: &Probe, limit: f32) -> Option<(f32, Plane)> {
        let heights = |plane: &Plane| {
            let offset = probe.corner_offset(plane.normal);
            let [start, end] = [probe.start, probe.end].map(|at| plane.height_of(at) + offset);
            Heights { start, end }
        };
        let surface = self.planes[usize::from(facet.surface)];
        let above = heights(&surface);
        if above.start <= 0.0 {
            return None;
        }
        let arrival = crossing(above);
        let passes_outside = |border: &Border| {
            let heights = heights(&self.planes[border.plane()]);
            match (heights.start <= 0.0) == border.is_flipped() {
                true => crossing(heights) > arrival,
                false => crossing(heights) < arrival,
            }
        };
        let misses = arrival > limit || self.borders(facet).iter().any(passes_outside);
        (!misses).then(|| (above.stop(), surface))
    }
}

/// The fraction at which a line crosses a plane, if that lies ahead.
#[inline]
fn crossing(Heights { start, end }: Heights) -> f32 {
    let fraction = start / (start - end);
    if start == end || fraction <= 0.0 { NEVER } else { fraction }
}
