//! A map's air as rooms and the openings between them, and the search through those.
//!
//! A line of sight runs through air, and lies in the [`Shaft`] between the eye and the target. So if
//! no chain of openings within the shaft leads from the eye's room to the target's, there is none.
//! Walls that only hide someone together are found this way too, which rays and single occluders miss.
//!
//! A *window* is a side of a wall on which nothing opaque is drawn. The search does not follow a
//! line through one: it gives up, and says that the target may be seen.
//!
//! A large room has hundreds of openings. Those that lie together are put behind one that holds them
//! all, in a *lobby*: a room without air.

use std::mem::replace;

use q3_base::{prefetch, set_bits};
use q3_convex::{DVec3, Extent, Plane};

use crate::shaft::Shaft;
use crate::spread::Spread;

/// The most rooms in a region. This bounds a frame's work, whatever speeds a mod gives its players.
const MAX_REGION: usize = 1024;

/// A room's number.
pub type Room = u32;

/// A part of the tree that tells which room a point is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Branch {
    Fork(u32),
    Room(Room),
    Wall,
}

pub struct Fork {
    /// Its place in [`Rooms::planes`].
    pub plane: u32,
    pub front: Branch,
    pub back: Branch,
}

/// A way out of a room.
#[derive(Clone, Copy)]
pub struct Opening {
    pub bounds: Spread,
    /// Its place in [`Rooms::planes`]. The plane faces out of the room.
    pub plane: u32,
    /// Where it leads, or [`Self::WINDOW`].
    pub to: Room,
}

impl Opening {
    pub const WINDOW: Room = Room::MAX;
}

pub struct Rooms {
    /// Nothing is known beyond this.
    pub extent: Extent,
    pub planes: Vec<Plane>,
    pub forks: Vec<Fork>,
    pub root: Branch,
    /// What holds each room.
    pub bounds: Vec<Spread>,
    /// Those of each room in turn.
    pub openings: Vec<Opening>,
    /// Where each room's openings start, and then where the last one's end.
    pub starts: Vec<u32>,
}

/// Some air: the parts of a few rooms that lie in a spread.
pub struct Region {
    pub spread: Spread,
    rooms: Vec<Room>,
}

/// What searches reuse.
#[derive(Default)]
pub struct Search {
    /// For each room, the number of the latest search to reach it, plus one if it is the goal.
    marks: Vec<u32>,
    number: u32,
    waiting: Vec<Room>,
}

impl Rooms {
    /// The air that can be reached from `core` without leaving `spread`, unless there is none, or
    /// it may leave the map, or it is so much that a search from there would hardly ever fail.
    pub fn region(&self, core: Spread, spread: Spread, search: &mut Search) -> Option<Region> {
        let spread = spread.union(core);
        let (reached, _) = search.begin(self.bounds.len());
        let Search { marks, waiting: rooms, .. } = search;
        let mut enter = |room: Room, rooms: &mut Vec<Room>| {
            if marks.get_mut(room as usize).is_some_and(|it| replace(it, reached) != reached) {
                prefetch(self.openings_of(room));
                prefetch(&self.bounds[room as usize]);
                rooms.push(room);
            }
        };
        if self.extent.holds(&spread.extent()) {
            self.gather(self.root, &core.into(), &mut |room| enter(room, rooms));
        }
        let mut next = 0;
        while let Some(&room) = rooms.get(next) {
            for opening in self.openings_of(room).iter().filter(|it| spread.meets(&it.bounds)) {
                enter(opening.to, rooms);
            }
            next += 1;
            if rooms.len() > MAX_REGION {
                return None;
            }
        }
        let all = rooms.iter().map(|&room| self.bounds[room as usize]).reduce(Spread::union)?;
        Some(Region { spread: all.common(spread), rooms: rooms.clone() })
    }

    fn openings_of(&self, room: Room) -> &[Opening] {
        let [start, end] = [room, room + 1].map(|it| self.starts[it as usize] as usize);
        &self.openings[start..end]
    }

    /// Names the room of each leaf that a box touches.
    fn gather(&self, mut branch: Branch, block: &Block, found: &mut impl FnMut(Room)) {
        while let Branch::Fork(fork) = branch {
            let Fork { plane, front, back } = self.forks[fork as usize];
            let [lowest, highest] = block.heights(&self.planes[plane as usize]);
            if highest > 0.0 && lowest <= 0.0 {
                self.gather(front, block, found);
            }
            branch = if lowest <= 0.0 { back } else { front };
        }
        if let Branch::Room(room) = branch {
            found(room);
        }
    }

    /// Whether no wall lies on a line. That is much quicker to find than a chain of openings.
    pub fn is_clear(&self, from: DVec3, to: DVec3) -> bool {
        self.is_clear_under(self.root, from, to)
    }

    fn is_clear_under(&self, mut branch: Branch, mut from: DVec3, to: DVec3) -> bool {
        while let Branch::Fork(fork) = branch {
            let Fork { plane, front, back } = self.forks[fork as usize];
            let plane = &self.planes[plane as usize];
            let (start, end) = (plane.height_of(from), plane.height_of(to));
            let child = |height: f64| if height > 0.0 { front } else { back };
            if (start > 0.0) != (end > 0.0) {
                let crossing = from.lerp(to, start / (start - end));
                if !self.is_clear_under(child(start), from, crossing) {
                    return false;
                }
                from = crossing;
            }
            branch = child(end);
        }
        branch != Branch::Wall
    }

    /// Whether there may be a line of sight. After `patience` rooms it gives up, and says so.
    pub fn may_see(
        &self,
        eye: &Region,
        target: &Region,
        patience: usize,
        search: &mut Search,
    ) -> bool {
        let (from, to) = (Block::from(eye.spread), Block::from(target.spread));
        let (reached, goal) = search.begin(self.bounds.len());
        let Search { marks, waiting, .. } = search;
        target.rooms.iter().for_each(|&room| marks[room as usize] = goal);
        for &room in &eye.rooms {
            if replace(&mut marks[room as usize], reached) == goal {
                return true;
            }
            waiting.push(room);
        }
        let shaft = Shaft::between(eye.spread, target.spread);
        let leads_on = |opening: &Opening| {
            let plane = &self.planes[opening.plane as usize];
            (from.heights(plane)[0] < 0.0) & (to.heights(plane)[1] > 0.0)
        };
        // Most searches fail, and so visit every room anyway. In order of arrival, each room's
        // openings are fetched while others are tested.
        for next in 0..patience {
            let Some(&room) = waiting.get(next) else { return false };
            for some in self.openings_of(room).chunks(u32::BITS as usize) {
                // No branch depends on these tests, whose outcomes a processor cannot guess.
                let open = some.iter().rfold(0u32, |bits, opening| {
                    let is_new = marks.get(opening.to as usize) != Some(&reached);
                    bits << 1 | u32::from(is_new & shaft.touches(&opening.bounds))
                });
                for opening in set_bits(open).map(|index| &some[index]) {
                    if !leads_on(opening) {
                        continue;
                    }
                    // A window leads to no room, and so has no mark.
                    let Some(mark) = marks.get_mut(opening.to as usize).filter(|it| **it != goal)
                    else {
                        return true;
                    };
                    if replace(mark, reached) != reached {
                        prefetch(self.openings_of(opening.to));
                        waiting.push(opening.to);
                    }
                }
            }
        }
        true
    }
}

impl Search {
    /// The marks of a new search, for a room that it has reached and for its goal.
    fn begin(&mut self, rooms: usize) -> (u32, u32) {
        self.waiting.clear();
        self.number = self.number.wrapping_add(2);
        if self.number == 0 || self.marks.len() != rooms {
            (self.marks, self.number) = (vec![0; rooms], 2);
        }
        (self.number, self.number + 1)
    }
}

/// A box, in the form that is quickest to hold against planes.
struct Block {
    centre: DVec3,
    half: DVec3,
}

impl From<Spread> for Block {
    fn from(spread: Spread) -> Self {
        let extent = spread.extent();
        Self { centre: extent.centre(), half: extent.size() * 0.5 }
    }
}

impl Block {
    /// How far in front of a plane its nearest and its furthest corner lie.
    #[inline]
    fn heights(&self, plane: &Plane) -> [f64; 2] {
        let (middle, radius) = (plane.height_of(self.centre), plane.normal.abs().dot(self.half));
        [middle - radius, middle + radius]
    }
}
