//! The search that defines the answers: test the matter in every leaf that the probe touches.
//!
//! Order matters. The first of two equally near surfaces wins, a search ends once the probe cannot
//! move at all, and a patch leaves the plane kind of an earlier, further brush in the answer.

use std::cell::Cell;

use q3_abi::{Contents, Trace};
use q3_base::{Bounds, Vec3};

use crate::brush::Brush;
use crate::lanes::WideBounds;
use crate::map::{Group, Map, ModelId};
use crate::patch::Patch;
use crate::probe::{Probe, set_stuck};
use crate::sieve::{LineSieve, NoSieve, Sieve};
use crate::tree::{ROOT, Visitor};

/// ioquake3 tests a shape at rest against at most this many of the leaves that it touches.
const MAX_RESTING_LEAVES: usize = 1024;

impl Map {
    #[inline]
    pub(crate) fn clip_to_model(&self, probe: &Probe, model: ModelId, trace: &mut Trace) {
        if !probe.tame {
            self.search(probe, NoSieve, model, trace);
        } else if !probe.moves {
            self.search(probe, probe.bounds, model, trace);
        } else if model != ModelId::WORLD || self.sweep_nearby(probe, trace).is_none() {
            self.search(probe, LineSieve::new(probe), model, trace);
        }
    }

    pub(crate) fn model_contents(&self, model: ModelId, point: Vec3) -> Contents {
        let spot = WideBounds::new(Bounds::new(point, point));
        let group = match model {
            ModelId::WORLD => self.groups[self.tree.leaf_at(self.entrance(spot), point)],
            _ => self.model_data(model).group,
        };
        let stamp = self.next_stamp();
        let add = |all: Contents, brush: &Brush| {
            let is_new = brush.stamp.replace(stamp) != stamp;
            if is_new && self.brushes.holds(brush, point) { all | brush.contents } else { all }
        };
        match self.shortcuts.get() && spot.is_tame() {
            true => self.brushes_in(group, &spot, 1.0).fold(Contents::empty(), add),
            false => self.brushes_in(group, &NoSieve, 1.0).fold(Contents::empty(), add),
        }
    }

    #[inline(never)]
    fn search(&self, probe: &Probe, sieve: impl Sieve, model: ModelId, trace: &mut Trace) {
        let (patch_sieve, stamp) = (sieve.for_patches(), self.next_stamp());
        let mut search =
            Search { map: self, probe, sieve: &sieve, patch_sieve: &patch_sieve, stamp, trace };
        match (model, probe.moves) {
            (ModelId::WORLD, true) => self.tree.sweep(ROOT, probe, &mut search),
            (ModelId::WORLD, false) => search.rest_in_world(),
            (_, true) => search.sweep_past(self.model_data(model).group),
            (_, false) => search.rest_in(self.model_data(model).group),
        }
    }

    /// A new number, with which a search marks the brushes and patches that it has tested. It would
    /// take centuries to wrap.
    fn next_stamp(&self) -> u64 {
        self.stamp.update(|stamp| stamp + 1);
        self.stamp.get()
    }

    #[inline]
    fn brushes_in(
        &self,
        group: Group,
        sieve: &impl Sieve,
        limit: f32,
    ) -> impl Iterator<Item = &Brush> {
        let kept = self.member_reaches.sift(group.brushes(), sieve, limit);
        kept.map(|position| &self.brushes.list[self.members[position] as usize])
    }

    #[inline]
    fn patches_in(
        &self,
        group: Group,
        sieve: &impl Sieve,
        limit: f32,
    ) -> impl Iterator<Item = &Patch> {
        let kept = self.member_reaches.sift(group.patches(), sieve, limit);
        kept.map(|position| &self.patches[self.members[position] as usize])
    }
}

struct Search<'a, S> {
    map: &'a Map,
    probe: &'a Probe,
    sieve: &'a S,
    patch_sieve: &'a S,
    stamp: u64,
    trace: &'a mut Trace,
}

impl<S: Sieve> Search<'_, S> {
    /// Whether something can stop the probe, and is met for the first time.
    #[inline]
    fn is_new(&self, contents: Contents, stamp: &Cell<u64>) -> bool {
        contents.intersects(self.probe.mask) && stamp.replace(self.stamp) != self.stamp
    }

    fn sweep_past(&mut self, group: Group) {
        let Self { map, probe, sieve, patch_sieve, .. } = *self;
        for brush in map.brushes_in(group, sieve, self.trace.fraction) {
            if self.is_new(brush.contents, &brush.stamp)
                && let Some(contact) = map.brushes.contact(brush, probe)
            {
                map.brushes.record(brush, contact, self.trace);
                if self.trace.fraction == 0.0 {
                    return;
                }
            }
        }
        for patch in map.patches_in(group, patch_sieve, self.trace.fraction) {
            if self.is_new(patch.contents, &patch.stamp) {
                patch.clip(probe, patch_sieve, map.options.get(), self.trace);
                if self.trace.fraction == 0.0 {
                    return;
                }
            }
        }
    }

    fn rest_in_world(&mut self) {
        let Self { map, probe, .. } = *self;
        let bounds = probe.size().translated(probe.start()).grown(1.0);
        let mut seen = 0;
        map.tree.each_leaf_in(map.entrance(WideBounds::new(bounds)), &bounds, &mut |leaf| {
            seen += 1;
            if seen <= MAX_RESTING_LEAVES && self.trace.all_solid == 0 {
                self.rest_in(map.groups[leaf]);
            }
        });
    }

    fn rest_in(&mut self, group: Group) {
        let Self { map, probe, sieve, .. } = *self;
        for brush in map.brushes_in(group, sieve, 1.0) {
            if self.is_new(brush.contents, &brush.stamp) && map.brushes.overlaps(brush, probe) {
                return set_stuck(self.trace, brush.contents);
            }
        }
        for patch in map.patches_in(group, sieve, 1.0) {
            if self.is_new(patch.contents, &patch.stamp)
                && patch.overlaps(probe, sieve, map.options.get())
            {
                return set_stuck(self.trace, patch.contents);
            }
        }
    }
}

impl<S: Sieve> Visitor for Search<'_, S> {
    #[inline]
    fn fraction(&self) -> f32 {
        self.trace.fraction
    }

    #[inline]
    fn visit(&mut self, leaf: usize) {
        self.sweep_past(self.map.groups[leaf]);
    }
}
