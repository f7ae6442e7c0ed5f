//! Areas: the parts of a map that closed doors cut off from each other.

use std::collections::BTreeMap;

use crate::map::Map;

/// A snapshot has 32 bytes for one bit per area.
pub(crate) const MAX_AREAS: usize = 256;

/// One bit per area, the lowest bit of the first byte first.
pub type AreaBits = [u8; MAX_AREAS / 8];

/// The number of an area.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Area(pub u8);

impl Area {
    /// Its number, for indexing.
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// The game closed a portal more often than it opened it.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the portal between areas {} and {} was closed, but is not open", .0.0, .1.0)]
pub struct PortalNotOpen(pub Area, pub Area);

/// Which doors are open, and so which areas are joined. `None` stands for a place in no area.
#[derive(Clone, Debug)]
pub struct AreaPortals {
    /// How many doors hold each portal open, the lower area first.
    open: BTreeMap<(Area, Area), u64>,
    /// For each area, the lowest one that it is joined to.
    group: [u8; MAX_AREAS],
    area_count: usize,
    all_connected: bool,
}

impl AreaPortals {
    /// The portals of `map`, all closed.
    pub fn new(map: &Map) -> Self {
        let area_count = map.area_count();
        Self { open: BTreeMap::new(), group: separate(), area_count, all_connected: false }
    }

    /// Treats everything as joined, whatever the doors do (`cm_noAreas`).
    pub fn set_all_connected(&mut self, all_connected: bool) {
        self.all_connected = all_connected;
    }

    /// Notes that one door between two areas has opened or closed. An error changes nothing.
    pub fn adjust(
        &mut self,
        a: Option<Area>,
        b: Option<Area>,
        open: bool,
    ) -> Result<(), PortalNotOpen> {
        let (Some(a), Some(b)) = (a, b) else { return Ok(()) };
        let portal = (a.min(b), a.max(b));
        let doors = self.open.get(&portal).copied().unwrap_or(0);
        match doors.checked_add_signed(if open { 1 } else { -1 }).ok_or(PortalNotOpen(a, b))? {
            0 => self.open.remove(&portal),
            doors => self.open.insert(portal, doors),
        };
        self.group = separate();
        for (a, b) in self.open.keys() {
            let (a, b) = (self.group[a.index()], self.group[b.index()]);
            self.group = self.group.map(|group| if group == a.max(b) { a.min(b) } else { group });
        }
        Ok(())
    }

    /// Whether open portals lead from one area to the other.
    #[inline]
    pub fn connected(&self, a: Option<Area>, b: Option<Area>) -> bool {
        self.all_connected
            || a.zip(b).is_some_and(|(a, b)| self.group[a.index()] == self.group[b.index()])
    }

    /// Sets the bit of each area joined to `from`, and returns how many bytes the map's areas
    /// need. A viewer in no area sees them all.
    pub fn add_area_bits(&self, from: Option<Area>, bits: &mut AreaBits) -> usize {
        let bytes = self.area_count.div_ceil(8);
        match from.filter(|_| !self.all_connected) {
            None => bits[..bytes].fill(0xff),
            Some(from) => {
                for (area, &group) in self.group[..self.area_count].iter().enumerate() {
                    bits[area / 8] |= u8::from(group == self.group[from.index()]) << (area % 8);
                }
            }
        }
        bytes
    }
}

fn separate() -> [u8; MAX_AREAS] {
    std::array::from_fn(|area| area as u8)
}
