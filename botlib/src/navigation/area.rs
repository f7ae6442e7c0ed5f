//! A convex piece of the space that a player's origin can reach.

use std::fmt;
use std::ops::Range;

use q3_abi::bot::{AreaContents, AreaFlags, AreaInfo, Presence, TravelFlags};
use q3_base::{Bounds, Vec3};

use super::clusters::Home;
use super::file::{AreaRecord, File, ShapeRecord};
use super::{LinkNum, LoadError};

/// An area's number. The game supplies these, so any value is allowed, and one that the map lacks
/// behaves like [`Self::NONE`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AreaNum(i32);

impl AreaNum {
    /// Solid matter, or no area.
    pub const NONE: Self = Self(0);

    /// The area that the game calls `number`.
    #[inline]
    pub const fn new(number: i32) -> Self {
        Self(number)
    }

    /// The number as the game holds it.
    #[inline]
    pub const fn get(self) -> i32 {
        self.0
    }

    /// The number, unless it is [`Self::NONE`].
    #[inline]
    pub fn found(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }

    /// A negative number lands far past the end of any table.
    #[inline]
    pub(super) const fn index(self) -> usize {
        self.0 as u32 as usize
    }
}

impl fmt::Display for AreaNum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What is known about one area.
#[derive(Clone, Debug)]
pub struct Area {
    /// What it holds.
    pub contents: AreaContents,
    /// What it is like.
    pub flags: AreaFlags,
    /// The postures that fit in it.
    pub presence: Presence,
    /// What a bot must accept to enter it.
    pub needs: TravelFlags,
    /// The box around it.
    pub bounds: Bounds,
    /// Its middle.
    pub centre: Vec3,
    pub(super) home: Home,
    links: Range<u32>,
}

impl Area {
    /// What stands in for [`AreaNum::NONE`].
    pub(super) const SOLID: Self = Self {
        contents: AreaContents::empty(),
        flags: AreaFlags::empty(),
        presence: Presence::empty(),
        needs: TravelFlags::AIR,
        bounds: Bounds::POINT,
        centre: Vec3::ZERO,
        home: Home::NOWHERE,
        links: 0..0,
    };

    pub(super) fn read(
        file: &File<'_>,
        record: AreaRecord,
        shape: ShapeRecord,
    ) -> Result<Self, LoadError> {
        let links = file.links.range(record.first_link, record.link_count)?;
        Ok(Self {
            contents: record.contents,
            flags: record.flags,
            presence: record.presence,
            needs: needs(record.contents, record.flags),
            bounds: shape.bounds,
            centre: shape.centre,
            home: Home::read(file, record.cluster, record.slot)?,
            links: links.start as u32..links.end as u32,
        })
    }

    pub(super) fn info(&self) -> AreaInfo {
        let Self { contents, flags, presence, bounds, centre, home, .. } = *self;
        AreaInfo { contents, flags, presence, cluster: home.number(), bounds, centre }
    }

    /// Whether any link leads out of it. Routes only start and end in such areas.
    #[inline]
    pub fn has_links(&self) -> bool {
        !self.links.is_empty()
    }

    /// The links that lead out of it.
    pub fn links(&self) -> impl DoubleEndedIterator<Item = LinkNum> + ExactSizeIterator + use<> {
        self.links.clone().map(LinkNum)
    }

    /// The links that a bot here considers.
    ///
    /// An area without links borrows the one that follows in the file, as in ioquake3. Its start is
    /// usually close by, so a bot that has strayed keeps moving.
    pub fn links_to_try(&self) -> impl DoubleEndedIterator<Item = LinkNum> + use<> {
        let Range { start, end } = self.links;
        (start..if start == 0 { 0 } else { end.max(start + 1) }).map(LinkNum)
    }

    /// The link at this place among those that lead out.
    pub(super) fn exit(&self, place: u8) -> LinkNum {
        LinkNum(self.links.start + u32::from(place))
    }

    /// Whether it holds a jump pad.
    pub fn is_jump_pad(&self) -> bool {
        self.contents.contains(AreaContents::JUMP_PAD)
    }

    /// The travel time between two points in it; at least 1.
    #[inline]
    pub(super) fn crossing_time(&self, from: Vec3, to: Vec3) -> u16 {
        let time_per_unit = if !self.presence.contains(Presence::STANDING) {
            1.3
        } else if self.flags.contains(AreaFlags::LIQUID) {
            1.0
        } else {
            0.33
        };
        (((from - to).length() * time_per_unit) as u16).max(1)
    }
}

fn needs(contents: AreaContents, flags: AreaFlags) -> TravelFlags {
    let mut needs = if contents.contains(AreaContents::WATER) {
        TravelFlags::WATER
    } else if contents.contains(AreaContents::SLIME) {
        TravelFlags::SLIME
    } else if contents.contains(AreaContents::LAVA) {
        TravelFlags::LAVA
    } else {
        TravelFlags::AIR
    };
    needs.set(TravelFlags::DO_NOT_ENTER, contents.contains(AreaContents::DO_NOT_ENTER));
    needs.set(TravelFlags::NOT_TEAM_1, contents.contains(AreaContents::NOT_TEAM_1));
    needs.set(TravelFlags::NOT_TEAM_2, contents.contains(AreaContents::NOT_TEAM_2));
    needs.set(TravelFlags::BRIDGE, flags.contains(AreaFlags::BRIDGE));
    needs
}
