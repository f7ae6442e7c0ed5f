//! Groups of areas, and the portal areas in which they meet.
//!
//! Each area has a slot in its cluster, and a portal has one in both of its clusters. Areas with
//! links take the lowest slots, so a table of travel times needs only those.

use super::file::{ClusterRecord, File, PortalRecord};
use super::{AreaNum, LoadError};

/// Where an area belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Cluster { cluster: u32, slot: u32 },
    Portal(u32),
}

impl Home {
    /// Cluster 0 is a placeholder without routable areas.
    pub const NOWHERE: Self = Self::Cluster { cluster: 0, slot: 0 };

    pub fn read(file: &File<'_>, cluster: i32, slot: i32) -> Result<Self, LoadError> {
        Ok(if cluster < 0 {
            Self::Portal(file.portals.index(cluster.saturating_neg())? as u32)
        } else {
            Self::Cluster { cluster: file.clusters.index(cluster)? as u32, slot: slot as u32 }
        })
    }

    /// The cluster's number, or minus the portal's.
    pub fn number(self) -> i32 {
        match self {
            Self::Cluster { cluster, .. } => cluster as i32,
            Self::Portal(portal) => -(portal as i32),
        }
    }
}

pub struct Cluster {
    /// How many of its slots belong to areas with links.
    pub routable: usize,
    pub portals: Box<[usize]>,
}

impl Cluster {
    fn read(file: &File<'_>, record: ClusterRecord) -> Result<Self, LoadError> {
        let portals = file.cluster_portals.slice(record.first_portal, record.portal_count)?;
        let portals = portals.iter().map(|portal| file.portals.index(portal));
        Ok(Self {
            routable: file.areas.range(0, record.routable_count)?.len(),
            portals: portals.collect::<Result<_, _>>()?,
        })
    }
}

pub struct Portal {
    pub area: AreaNum,
    /// The front cluster, then the back one.
    pub clusters: [u32; 2],
    slots: [u32; 2],
}

impl Portal {
    fn read(file: &File<'_>, record: PortalRecord) -> Result<Self, LoadError> {
        file.areas.index(record.area)?;
        let [front, back] = record.clusters.map(|cluster| file.clusters.index(cluster));
        Ok(Self {
            area: AreaNum::new(record.area),
            clusters: [front? as u32, back? as u32],
            slots: record.slots.map(|slot| slot as u32),
        })
    }

    /// Its slot in `cluster`.
    ///
    /// A link can come from a portal of two other clusters. ioquake3 then uses the back slot, which
    /// here belongs to another area, and its routes depend on that.
    #[inline]
    pub fn slot_in(&self, cluster: u32) -> usize {
        self.slots[usize::from(self.clusters[0] != cluster)] as usize
    }

    /// The cluster on the other side from `cluster`.
    pub fn beyond(&self, cluster: u32) -> u32 {
        self.clusters[usize::from(self.clusters[0] == cluster)]
    }
}

/// Every cluster and portal. Slots are not checked at load, so look them up with `get`.
#[derive(Default)]
pub struct Clusters {
    pub all: Vec<Cluster>,
    pub portals: Vec<Portal>,
}

impl Clusters {
    pub fn read(file: &File<'_>) -> Result<Self, LoadError> {
        file.cluster_portals.check_shares(file.clusters.iter().map(|it| it.portal_count))?;
        let all = file.clusters.iter().map(|record| Cluster::read(file, record));
        let portals = file.portals.iter().map(|record| Portal::read(file, record));
        Ok(Self {
            all: all.collect::<Result<_, _>>()?,
            portals: portals.collect::<Result<_, _>>()?,
        })
    }

    /// An area's slot in `cluster`, unless it lies inside another.
    #[inline]
    pub fn slot(&self, home: Home, cluster: u32) -> Option<usize> {
        match home {
            Home::Cluster { cluster: own, slot } => (own == cluster).then_some(slot as usize),
            Home::Portal(portal) => Some(self.portals[portal as usize].slot_in(cluster)),
        }
    }

    /// An area's cluster; for a portal, the front one and then the back one.
    pub fn touching(&self, home: Home) -> [u32; 2] {
        match home {
            Home::Cluster { cluster, .. } => [cluster; 2],
            Home::Portal(portal) => self.portals[portal as usize].clusters,
        }
    }

    /// The cluster that holds both areas, unless both are portals.
    #[inline]
    pub fn shared(&self, first: Home, second: Home) -> Option<u32> {
        match (first, second) {
            (Home::Cluster { cluster, .. }, other) | (other, Home::Cluster { cluster, .. }) => {
                self.touching(other).contains(&cluster).then_some(cluster)
            }
            (Home::Portal(_), Home::Portal(_)) => None,
        }
    }

    /// An area's slot when the routable slots of all clusters are laid end to end.
    pub fn overall_index(&self, home: Home) -> usize {
        let [cluster, _] = self.touching(home);
        let before: usize = self.all[..cluster as usize].iter().map(|it| it.routable).sum();
        before + self.slot(home, cluster).unwrap_or(0)
    }
}
