//! The plain search: test everything in every leaf that the probe touches, in order.
//!
//! Order matters. The first of two equally near surfaces wins, a search ends once the probe cannot
//! move at all, and a patch leaves the plane kind of an earlier, further brush in the answer.

use std::cell::Cell;

use q3_abi::{Contents, Trace};

use crate::map::{Group, Map, ModelId};
use crate::probe::{Probe, set_stuck};
use crate::tree::Visitor;

/// ioquake3 tests a shape at rest against the first leaves that it touches.
const MAX_RESTING_LEAVES: usize = 1024;

impl Map {
    pub(crate) fn clip_to_model(&self, probe: &Probe, model: ModelId, trace: &mut Trace) {
        let mut search = Search { map: self, probe, stamp: self.next_stamp(), trace };
        match (model, probe.moves) {
            (ModelId::WORLD, true) => self.tree.sweep(probe, &mut search),
            (ModelId::WORLD, false) => search.rest_in_world(),
            (_, true) => search.sweep_past(self.model_data(model).group),
            (_, false) => search.rest_in(self.model_data(model).group),
        }
    }

    /// A number that no brush or patch is stamped with.
    pub(crate) fn next_stamp(&self) -> u32 {
        let stamp = self.stamp.get().checked_add(1).unwrap_or_else(|| {
            self.brushes.list.iter().for_each(|brush| brush.stamp.set(0));
            self.patches.iter().for_each(|patch| patch.stamp.set(0));
            1
        });
        self.stamp.set(stamp);
        stamp
    }
}

struct Search<'a> {
    map: &'a Map,
    probe: &'a Probe,
    stamp: u32,
    trace: &'a mut Trace,
}

impl Search<'_> {
    /// Whether something can stop the probe, and is met for the first time.
    #[inline]
    fn is_new(&self, contents: Contents, stamp: &Cell<u32>) -> bool {
        contents.intersects(self.probe.mask) && stamp.replace(self.stamp) != self.stamp
    }

    fn sweep_past(&mut self, group: Group) {
        let Self { map, probe, .. } = *self;
        for &brush in map.brushes_in(group) {
            let brush = &map.brushes.list[brush as usize];
            if self.is_new(brush.contents, &brush.stamp) && probe.nears(&brush.bounds) {
                if let Some(contact) = map.brushes.contact(brush, probe) {
                    map.brushes.record(brush, contact, self.trace);
                }
                if self.trace.fraction == 0.0 {
                    return;
                }
            }
        }
        for &patch in map.patches_in(group) {
            let patch = &map.patches[patch as usize];
            if self.is_new(patch.contents, &patch.stamp) {
                patch.clip(probe, map.options.get(), self.trace);
                if self.trace.fraction == 0.0 {
                    return;
                }
            }
        }
    }

    fn rest_in_world(&mut self) {
        let Self { map, probe, .. } = *self;
        let mut seen = 0;
        map.tree.each_leaf_in(&probe.size.translated(probe.start).grown(1.0), |leaf| {
            seen += 1;
            if seen <= MAX_RESTING_LEAVES && self.trace.all_solid == 0 {
                self.rest_in(map.groups[leaf]);
            }
        });
    }

    fn rest_in(&mut self, group: Group) {
        let Self { map, probe, .. } = *self;
        for &brush in map.brushes_in(group) {
            let brush = &map.brushes.list[brush as usize];
            if self.is_new(brush.contents, &brush.stamp) && map.brushes.overlaps(brush, probe) {
                return set_stuck(self.trace, brush.contents);
            }
        }
        for &patch in map.patches_in(group) {
            let patch = &map.patches[patch as usize];
            if self.is_new(patch.contents, &patch.stamp) && patch.overlaps(probe) {
                return set_stuck(self.trace, patch.contents);
            }
        }
    }
}

impl Visitor for Search<'_> {
    fn fraction(&self) -> f32 {
        self.trace.fraction
    }

    fn visit(&mut self, leaf: usize) {
        self.sweep_past(self.map.groups[leaf]);
    }
}
