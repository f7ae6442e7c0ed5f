//! The potentially visible set: for each cluster of leaves, a row with one bit per cluster.
//!
//! The lump holds the number of rows, the size of a row, and the rows. A map that was compiled
//! without it has an empty lump, and everything sees everything.

use crate::error::MapError;

const HEADER_SIZE: usize = 8;

/// The number of a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cluster(pub u32);

impl Cluster {
    /// Its number, for indexing.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The clusters that may be visible from somewhere.
#[derive(Clone, Copy, Debug)]
pub struct VisibleClusters<'a>(&'a [u8]);

impl<'a> VisibleClusters<'a> {
    /// Whether `cluster` is among them.
    #[inline]
    pub fn contains(self, cluster: Cluster) -> bool {
        self.0.get(cluster.index() / 8).is_some_and(|byte| byte & (1 << (cluster.0 % 8)) != 0)
    }

    /// One bit per cluster, the lowest bit of the first byte first.
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }
}

pub(crate) struct Visibility {
    pub cluster_count: usize,
    rows: Vec<u8>,
    row_size: usize,
    /// From one row to the next: 0 if all clusters share one.
    stride: usize,
}

impl Visibility {
    /// `leaf_clusters` is how many clusters the leaves speak of.
    pub fn new(mut lump: Vec<u8>, leaf_clusters: usize) -> Result<Self, MapError> {
        let size = lump.len();
        if size == 0 {
            let row_size = leaf_clusters.div_ceil(8);
            let rows = vec![0xff; row_size];
            return Ok(Self { cluster_count: leaf_clusters, rows, row_size, stride: 0 });
        }
        let header = lump.get(..HEADER_SIZE).map(bytemuck::pod_read_unaligned::<[i32; 2]>);
        let [rows, row_size] = header.unwrap_or_default();
        let needed = HEADER_SIZE as i64 + i64::from(rows) * i64::from(row_size);
        if rows < 0 || i64::from(row_size) * 8 < i64::from(rows) || needed > size as i64 {
            return Err(MapError::BadVisibility { size, rows, row_size });
        }
        lump.drain(..HEADER_SIZE);
        let row_size = if rows == 0 { 0 } else { row_size as usize };
        Ok(Self { cluster_count: rows as usize, rows: lump, row_size, stride: row_size })
    }

    #[inline]
    pub fn row(&self, from: Option<Cluster>) -> VisibleClusters<'_> {
        let row = from.map(Cluster::index).filter(|&row| row < self.cluster_count).unwrap_or(0);
        VisibleClusters(&self.rows[row * self.stride..][..self.row_size])
    }
}
