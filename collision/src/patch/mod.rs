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
use q3_base::{Bounds, set_bits};

pub(crate) use self::facets::PatchMaker;
use crate::lanes::{FourPlanes, in_fours};
use crate::map::Options;
use crate::matter::{Face, Piece};
use crate::plane::{Heights, Plane, Span};
use crate::probe::Probe;
use crate::sieve::{Reaches, Sieve};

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

/// Where a probe stops, and the plane that stops it.
#[derive(Clone, Copy)]
pub(crate) struct FacetHit {
    fraction: f32,
    plane: Plane,
}

pub(crate) struct Patch {
    pub bounds: Bounds,
    pub contents: Contents,
    /// The last search that tested it; a patch can lie in many leaves.
    pub stamp: Cell<u64>,
    /// The space outside which a tame probe cannot notice it.
    pub reach: Bounds,
    surface_flags: i32,
    facet_reaches: Reaches,
    planes: Box<[Plane]>,
    facets: Box<[Facet]>,
    borders: Box<[Border]>,
}

impl Patch {
    /// Each facet, as the space behind its surface and its borders.
    pub fn pieces(&self) -> impl Iterator<Item = Piece> {
        self.facets.iter().map(|facet| {
            let borders = self.borders(facet).iter().map(|border| border.facing_out(&self.planes));
            let planes = iter::once(self.planes[usize::from(facet.surface)]).chain(borders);
            let faces = planes.map(|plane| Face::new(plane, self.surface_flags)).collect();
            Piece { contents: self.contents, bounds: self.bounds, faces }
        })
    }

    /// Shortens `trace` if a moving probe meets the patch sooner.
    #[inline]
    pub fn clip(&self, probe: &Probe, sieve: &impl Sieve, options: Options, trace: &mut Trace) {
        if let Some(hit) = self.hit(probe, sieve, options, trace.fraction) {
            self.record(hit, trace);
        }
    }

    /// Where a moving probe meets the patch before the fraction `limit`.
    #[inline(never)]
    pub fn hit(
        &self,
        probe: &Probe,
        sieve: &impl Sieve,
        options: Options,
        mut limit: f32,
    ) -> Option<FacetHit> {
        let is_point = probe.is_point;
        if !options.curves
            || (is_point && !options.curves_stop_points)
            || !probe.nears(&self.bounds)
        {
            return None;
        }
        let mut nearest = None;
        for facet in self.facets(sieve, limit) {
            let hit = match (is_point, probe.tame) {
                (true, _) => self.point_hit(facet, probe, limit),
                (false, true) => self.tame_hit(facet, probe, limit),
                (false, false) => self.shape_hit(facet, probe, limit),
            };
            if let Some(hit) = hit {
                (nearest, limit) = (Some(hit), hit.fraction);
            }
        }
        nearest
    }

    /// Writes a hit into `trace`. As in ioquake3, the plane's kind and sign bits are left as they
    /// were.
    #[inline]
    pub fn record(&self, FacetHit { fraction, plane }: FacetHit, trace: &mut Trace) {
        if fraction < trace.fraction {
            (trace.surface_flags, trace.contents) = (self.surface_flags, self.contents);
        }
        trace.fraction = fraction;
        (trace.plane.normal, trace.plane.distance) = (plane.normal, plane.distance);
    }

    /// Whether a probe at rest touches the patch.
    pub fn overlaps(&self, probe: &Probe, sieve: &impl Sieve, options: Options) -> bool {
        let outside = |plane: Plane| probe.heights(plane).start > 0.0;
        options.curves
            && self.facets(sieve, 1.0).any(|facet| !self.pushed_out(facet, probe).any(outside))
    }

    #[inline]
    fn facets(&self, sieve: &impl Sieve, limit: f32) -> impl Iterator<Item = &Facet> {
        self.facet_reaches.sift(0..self.facets.len(), sieve, limit).map(|index| &self.facets[index])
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

    /// Where a box or capsule meets a facet before `limit`.
    fn shape_hit(&self, facet: &Facet, probe: &Probe, limit: f32) -> Option<FacetHit> {
        let (mut span, mut entered) = (Span::WHOLE, 0);
        for (index, plane) in self.pushed_out(facet, probe).enumerate() {
            let heights = probe.heights(plane);
            if heights.stay_in_front() {
                return None;
            }
            if span.cut(heights) {
                entered = index;
            }
        }
        self.entry(facet, probe, span.entry().filter(|&entry| entry < limit)?, entered)
    }

    /// The same for a tame probe, four borders at a time.
    #[inline]
    fn tame_hit(&self, facet: &Facet, probe: &Probe, limit: f32) -> Option<FacetHit> {
        let (mut span, mut entered) = (Span::WHOLE, 0);
        let above = probe.heights(probe.push_out(self.planes[usize::from(facet.surface)]));
        if above.stay_in_front() {
            return None;
        }
        span.cut(above);
        for (index, borders) in in_fours(self.borders(facet)).enumerate() {
            let planes = FourPlanes::new(borders.map(|border| self.planes[border.plane()]));
            let signs = bytemuck::cast(borders.map(|border| u32::from(border.is_flipped()) << 31));
            let heights = planes.flipped(signs).heights(probe, planes.corner_offset(probe).abs());
            if heights.any_stay_in_front() {
                return None;
            }
            for lane in set_bits(heights.crossed()) {
                if span.cut(heights.lane(lane)) {
                    entered = 1 + 4 * index + lane;
                }
            }
        }
        self.entry(facet, probe, span.entry().filter(|&entry| entry < limit)?, entered)
    }

    /// The hit on one of a facet's pushed-out planes. The last is its back, which stops nothing.
    fn entry(&self, facet: &Facet, probe: &Probe, fraction: f32, index: usize) -> Option<FacetHit> {
        let plane = self.pushed_out(facet, probe).nth(index)?;
        (index != facet.borders.len()).then_some(FacetHit { fraction, plane })
    }

    /// Where a point meets a facet by `limit`. It would slip through a volume without thickness,
    /// so this asks whether it is within every border when it crosses the surface.
    #[inline]
    fn point_hit(&self, facet: &Facet, probe: &Probe, limit: f32) -> Option<FacetHit> {
        let heights = |plane: &Plane| {
            let offset = probe.corner_offset(plane.normal);
            let [start, end] = [probe.start(), probe.end()].map(|at| plane.height_of(at) + offset);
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
        (!misses).then(|| FacetHit { fraction: above.stop(), plane: surface })
    }
}

/// The fraction at which a line crosses a plane, if that lies ahead.
#[inline]
fn crossing(Heights { start, end }: Heights) -> f32 {
    let fraction = start / (start - end);
    if start == end || fraction <= 0.0 { NEVER } else { fraction }
}
