//! The recent states of every entity, shared by all clients.
//!
//! A snapshot is sent as the difference from one that the client has acknowledged. Clients keep no
//! copies of entities: each remembers only which frame it was sent and which entities were in it.
//! An entity gets a new version here only when it changes, so most are skipped by one bit. The
//! Huffman code is static, so a delta is encoded once a frame, and its bits are spliced into the
//! message of every client that needs the same one.

use std::collections::VecDeque;

use q3_abi::{EntityNum, EntityState, MAX_ENTITIES};
use q3_net::{DeltaArena, EncodedBits, EntityWriter};

use super::EntitySet;

/// Counts the frames that have been recorded in a level, from 1.
pub type FrameNum = u64;

/// A client that has acknowledged nothing this recent gets a whole snapshot.
const MAX_AGE: FrameNum = 128;

/// Some entities, as they were in one frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection {
    /// When.
    pub frame: FrameNum,
    /// Which.
    pub entities: EntitySet,
}

/// The entities of one frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Roster {
    /// The frame.
    pub frame: FrameNum,
    /// Those that anyone may be sent.
    pub present: EntitySet,
    /// Those of them that differ from when they were last present.
    pub changed: EntitySet,
}

/// The delta from some state to the present one, and the frame in which it was encoded.
type Encoded = (FrameNum, EncodedBits);

struct Version {
    since: FrameNum,
    state: EntityState,
    to_present: Encoded,
}

#[derive(Default)]
struct Track {
    /// Oldest first.
    versions: VecDeque<Version>,
    baseline: Option<Box<EntityState>>,
    baseline_to_present: Encoded,
}

/// What the entities were like in each frame that a client may still refer to.
pub struct History {
    frame: FrameNum,
    oldest: FrameNum,
    latest: Roster,
    tracks: Vec<Track>,
    /// What changed in each frame after `oldest`, the latest last.
    changes: VecDeque<EntitySet>,
    arena: DeltaArena,
}

impl Default for History {
    fn default() -> Self {
        let tracks = std::iter::repeat_with(Track::default).take(MAX_ENTITIES).collect();
        let (latest, changes, arena) = Default::default();
        Self { frame: 0, oldest: 0, latest, tracks, changes, arena }
    }
}

impl History {
    /// The latest frame.
    pub fn frame(&self) -> FrameNum {
        self.frame
    }

    /// The entities of that frame.
    pub fn roster(&self) -> Roster {
        self.latest
    }

    /// Whether a delta can still start from `frame`.
    pub fn remembers(&self, frame: FrameNum) -> bool {
        frame >= self.oldest
    }

    /// Sets the state that an entity's delta starts from when it comes into view.
    pub fn set_baseline(&mut self, entity: EntityNum, state: EntityState) {
        self.tracks[entity.index()].baseline = Some(Box::new(state));
    }

    /// The baselines, in rising order.
    pub fn baselines(&self) -> impl Iterator<Item = &EntityState> {
        self.tracks.iter().filter_map(|track| track.baseline.as_deref())
    }

    /// Adds a frame with these entities, and forgets the frames before `oldest_needed`.
    pub fn record(
        &mut self,
        entities: impl Iterator<Item = (EntityNum, EntityState)>,
        oldest_needed: FrameNum,
    ) {
        self.frame += 1;
        self.oldest =
            oldest_needed.clamp(self.oldest.max(self.frame.saturating_sub(MAX_AGE)), self.frame);
        self.arena.clear();
        let (mut present, mut changed) = (EntitySet::default(), EntitySet::default());
        for (entity, state) in entities {
            present.insert(entity);
            let versions = &mut self.tracks[entity.index()].versions;
            if versions
                .back()
                .is_some_and(|last| bytemuck::bytes_of(&last.state) == bytemuck::bytes_of(&state))
            {
                continue;
            }
            while versions.get(1).is_some_and(|second| second.since <= self.oldest) {
                versions.pop_front();
            }
            versions.push_back(Version {
                since: self.frame,
                state,
                to_present: Encoded::default(),
            });
            changed.insert(entity);
        }
        self.latest = Roster { frame: self.frame, present, changed };
        self.changes.push_back(changed);
        self.changes.drain(..self.changes.len() - (self.frame - self.oldest) as usize);
    }

    /// Writes what turns `old`, which must be remembered, into `new` as it is in the latest frame.
    pub(super) fn write(
        &mut self,
        out: &mut EntityWriter<'_>,
        old: &Selection,
        new: EntitySet,
        has_baselines: bool,
    ) {
        let age = (self.frame - old.frame) as usize;
        let changed =
            self.changes.iter().rev().take(age).fold(EntitySet::default(), |all, &set| all | set);
        let kept = old.entities & new;
        for entity in ((old.entities | new) - (kept - changed)).iter() {
            let bits = match (old.entities.contains(entity), new.contains(entity)) {
                (true, true) => self.update(entity, old.frame),
                (false, _) => self.addition(entity, has_baselines),
                (true, false) => {
                    out.remove(entity);
                    continue;
                }
            };
            out.splice(&self.arena, bits.unwrap_or_default());
        }
    }

    fn update(&mut self, entity: EntityNum, from: FrameNum) -> Option<EncodedBits> {
        let versions = &mut self.tracks[entity.index()].versions;
        let index = versions.iter().rposition(|version| version.since <= from)?;
        if versions[index].to_present.0 != self.frame {
            let bits = self.arena.update(&versions[index].state, &versions.back()?.state);
            versions[index].to_present = (self.frame, bits);
        }
        Some(versions[index].to_present.1)
    }

    fn addition(&mut self, entity: EntityNum, has_baselines: bool) -> Option<EncodedBits> {
        let track = &mut self.tracks[entity.index()];
        let (present, blank) = (&track.versions.back()?.state, EntityState::default());
        if !has_baselines {
            return Some(self.arena.add(&blank, present));
        }
        if track.baseline_to_present.0 != self.frame {
            let bits = self.arena.add(track.baseline.as_deref().unwrap_or(&blank), present);
            track.baseline_to_present = (self.frame, bits);
        }
        Some(track.baseline_to_present.1)
    }
}

#[cfg(test)]
mod tests {
    use q3_abi::PlayerState;
    use q3_net::{AreaMask, ServerWriter, SnapshotFlags, SnapshotHeader};
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    fn message(write: impl FnOnce(&mut EntityWriter<'_>)) -> Vec<u8> {
        let header = SnapshotHeader {
            server_time: 0,
            delta_age: 0,
            flags: SnapshotFlags::empty(),
            area_mask: AreaMask::new(&[]),
        };
        let mut writer = ServerWriter::default();
        writer.begin(0);
        write(&mut writer.snapshot(&header, None, &PlayerState::default()));
        writer.finish().unwrap().to_vec()
    }

    #[test]
    fn shared_deltas_are_the_bits_of_the_plain_encoder() {
        let mut random = StdRng::seed_from_u64(1);
        let mut states: Vec<_> = (0..100)
            .map(|number| EntityState { number, frame: number % 3, ..Default::default() })
            .collect();
        let baselines = states.clone();
        let mut history = History::default();
        EntityNum::first(100)
            .for_each(|entity| history.set_baseline(entity, baselines[entity.index()]));

        let mut sent = vec![(Selection::default(), Vec::new())];
        for _ in 0..300 {
            for state in &mut states {
                if random.random_bool(0.2) {
                    state.position.base.x = random.random_range(0..3) as f32;
                }
            }
            let present: EntitySet =
                EntityNum::first(100).filter(|_| random.random_bool(0.9)).collect();
            history.record(
                present.iter().map(|entity| (entity, states[entity.index()])),
                sent[0].0.frame,
            );
            for _ in 0..4 {
                let seen: EntitySet = present.iter().filter(|_| random.random_bool(0.8)).collect();
                let list: Vec<_> = seen.iter().map(|entity| states[entity.index()]).collect();
                let (old, old_list) = &sent[random.random_range(0..sent.len())];
                assert!(history.remembers(old.frame));
                assert_eq!(
                    message(|out| history.write(out, old, seen, true)),
                    message(|out| out
                        .difference(old_list, &list, |entity| baselines.get(entity.index()))),
                );
                sent.push((Selection { frame: history.frame(), entities: seen }, list));
            }
            sent.drain(..sent.len().saturating_sub(20));
        }
        assert!(history.tracks.iter().all(|track| track.versions.len() <= 7));
    }
}
