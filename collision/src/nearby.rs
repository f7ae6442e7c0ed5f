//! The search for a short sweep, which is most of what a game asks.
//!
//! The plain search spends its time in leaves and on brushes that turn out not to matter. This one
//! asks the [`Grid`] what is near, and finds out first what the probe would meet. Usually that is
//! nothing. Otherwise it still has to learn whether, and in which order, the plain search would
//! get there, so it walks the same tree, but only towards the leaves that list what was met.

use std::ops::Range;

use arrayvec::ArrayVec;
use q3_abi::{Contents, Trace};
use q3_base::{Bounds, Vec3, set_bits};
use wide::{f32x4, i16x8};

use crate::brush::Contact;
use crate::grid::{Grid, Neighbourhood};
use crate::lanes::{WideBounds, widen};
use crate::map::{Map, ModelId};
use crate::patch::FacetHit;
use crate::probe::Probe;
use crate::sieve::MARGIN;
use crate::tree::Visitor;

/// A sweep that meets this many things at once is left to the other searches.
const MAX_MEETINGS: usize = 8;

/// A box in whole units: its lowest corner, then its highest negated, so that one comparison with
/// a box packed the other way round tests every side. Packing keeps the order of coordinates, so
/// boxes that overlap still do.
#[inline]
fn pack(low: f32x4, high: f32x4) -> i16x8 {
    i16x8::from_i32x8_saturate(bytemuck::cast([low.fast_trunc_int(), (-high).fast_trunc_int()]))
}

/// The world's matter by place. Pieces are numbered brushes first, then patches.
#[derive(Default)]
pub(crate) struct Nearby {
    pub grid: Grid,
    packed_reaches: Vec<i16x8>,
    /// Where each piece's part of `listings` begins, and where the last one's ends.
    first_listing: Vec<u32>,
    /// For each piece in turn, its ascending positions in the leaves' part of [`Map::members`].
    listings: Vec<u32>,
}

impl Nearby {
    pub fn new(map: &Map) -> Self {
        let (brushes, patches) = (&map.brushes.list, &map.patches);
        let listed = || map.groups.iter().flat_map(|&group| map.pieces_in(group));
        let mut first_listing = vec![0_u32; brushes.len() + patches.len() + 1];
        listed().for_each(|(_, piece)| first_listing[piece + 1] += 1);
        for piece in 1..first_listing.len() {
            first_listing[piece] += first_listing[piece - 1];
        }
        let mut next = first_listing.clone();
        let mut listings = vec![0; next[next.len() - 1] as usize];
        listed().for_each(|(position, piece)| {
            listings[next[piece] as usize] = position as u32;
            next[piece] += 1;
        });

        let reaches: Vec<Option<Bounds>> = (brushes.iter().map(|brush| brush.reach()))
            .chain(patches.iter().map(|patch| patch.bounds.grown(MARGIN)))
            .zip(first_listing.windows(2))
            .map(|(reach, listing)| (listing[0] < listing[1]).then_some(reach))
            .collect();
        let packed = |Bounds { min, max }| pack(widen(min), widen(max));
        Self {
            grid: Grid::new(map.model_bounds(ModelId::WORLD), &reaches, &map.tree),
            packed_reaches: reaches.iter().map(|reach| packed(reach.unwrap_or_default())).collect(),
            first_listing,
            listings,
        }
    }

    /// Calls `visit` with each of `pieces` that overlaps `bounds`, until it returns `None`.
    #[inline]
    fn each_overlapping(
        &self,
        pieces: &[u32],
        bounds: WideBounds,
        mut visit: impl FnMut(usize) -> Option<()>,
    ) -> Option<()> {
        let packed = pack(bounds.max, bounds.min);
        for batch in pieces.chunks(u32::BITS as usize) {
            // Collect the overlaps as bits first. A branch for each piece would be badly predicted.
            let overlapping = batch.iter().rev().fold(0, |bits, &piece| {
                let apart = self.packed_reaches[piece as usize].simd_gt(packed);
                bits * 2 + u32::from(!apart.any())
            });
            set_bits(overlapping).try_for_each(|index| visit(batch[index] as usize))?;
        }
        Some(())
    }

    #[inline]
    fn listings_of(&self, piece: usize) -> &[u32] {
        &self.listings[self.first_listing[piece] as usize..self.first_listing[piece + 1] as usize]
    }
}

/// What a probe would find if this were the only matter in the world.
#[derive(Clone, Copy)]
enum Finding {
    Brush(u32, Contact),
    Patch(u32, FacetHit),
}

struct Meeting<'a> {
    finding: Finding,
    listings: &'a [u32],
}

impl Meeting<'_> {
    /// Its first position among these members.
    #[inline]
    fn position_in(&self, members: &Range<u32>) -> Option<u32> {
        let skipped = self.listings.partition_point(|&position| position < members.start);
        self.listings.get(skipped).copied().filter(|&position| position < members.end)
    }
}

impl Map {
    /// Clips a tame, moving probe to the world, or returns `None` with `trace` untouched.
    #[inline]
    pub(crate) fn sweep_nearby(&self, probe: &Probe, trace: &mut Trace) -> Option<()> {
        let Neighbourhood { pieces, entrance } = self.nearby.grid.around(probe.bounds)?;
        let meetings = &mut ArrayVec::new();
        self.nearby.each_overlapping(pieces, probe.bounds, |piece| {
            let Some(finding) = self.meet(piece, probe) else { return Some(()) };
            meetings.try_push(Meeting { finding, listings: self.nearby.listings_of(piece) }).ok()
        })?;
        if !meetings.is_empty() {
            self.tree.sweep(entrance, probe, &mut Walk { map: self, probe, meetings, trace });
        }
        Some(())
    }

    /// Whether the grid shows that no brush holds `point`, which spares a walk down the tree.
    #[inline]
    pub(crate) fn is_in_the_open(&self, point: Vec3) -> bool {
        let spot = WideBounds::new(Bounds::new(point, point));
        let misses = |piece: usize| {
            let brush = self.brushes.list.get(piece);
            brush.is_none_or(|brush| !self.brushes.holds(brush, point)).then_some(())
        };
        let around = self.nearby.grid.around(spot);
        around.and_then(|it| self.nearby.each_overlapping(it.pieces, spot, misses)).is_some()
    }

    #[inline]
    fn meet(&self, piece: usize, probe: &Probe) -> Option<Finding> {
        let stops = |contents: Contents| contents.intersects(probe.mask).then_some(());
        if let Some(brush) = self.brushes.list.get(piece) {
            stops(brush.contents)?;
            return Some(Finding::Brush(piece as u32, self.brushes.contact(brush, probe)?));
        }
        let number = piece - self.brushes.list.len();
        stops(self.patches[number].contents)?;
        let hit = self.patches[number].hit(probe, &probe.bounds, self.options.get(), 1.0)?;
        Some(Finding::Patch(number as u32, hit))
    }
}

struct Walk<'a, 'm> {
    map: &'a Map,
    probe: &'a Probe,
    /// What the probe would hit and the walk through the tree has not yet come to.
    meetings: &'a mut ArrayVec<Meeting<'m>, MAX_MEETINGS>,
    trace: &'a mut Trace,
}

impl Walk<'_, '_> {
    #[inline]
    fn record(&mut self, finding: Finding) {
        let Self { map, probe, .. } = *self;
        match finding {
            Finding::Brush(brush, contact) => {
                map.brushes.record(&map.brushes.list[brush as usize], contact, self.trace);
            }
            Finding::Patch(patch, hit) if self.trace.fraction == 1.0 => {
                map.patches[patch as usize].record(hit, self.trace);
            }
            // Where a point hits a patch depends on how far the trace has been shortened already,
            // so the patch is tested again now.
            Finding::Patch(patch, _) => {
                map.patches[patch as usize].clip(
                    probe,
                    &probe.bounds,
                    map.options.get(),
                    self.trace,
                );
            }
        }
    }
}

impl Visitor for Walk<'_, '_> {
    #[inline]
    fn fraction(&self) -> f32 {
        if self.meetings.is_empty() { 0.0 } else { self.trace.fraction }
    }

    #[inline]
    fn wants(&self, members: &Range<u32>) -> bool {
        self.meetings.iter().any(|meeting| meeting.position_in(members).is_some())
    }

    #[inline]
    fn visit(&mut self, leaf: usize) {
        let group = self.map.groups[leaf];
        let members = group.first_brush..group.end;
        while self.fraction() != 0.0 {
            let listed = (self.meetings.iter().enumerate())
                .filter_map(|(index, meeting)| Some((meeting.position_in(&members)?, index)));
            let Some((_, first)) = listed.min() else { return };
            let meeting = self.meetings.swap_remove(first);
            self.record(meeting.finding);
        }
    }
}
