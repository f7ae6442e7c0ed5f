//! The parts of a navigation file that bots need, checked and in compact form.

use super::clusters::Clusters;
use super::file::File;
use super::surfaces::Surfaces;
use super::tree::Tree;
use super::{Area, AreaNum, Link, LinkNum, LoadError};

/// A map in which every stored area, link, plane, cluster and portal number is in range.
#[derive(Default)]
pub struct Map {
    pub areas: Vec<Area>,
    pub links: Vec<Link>,
    /// The links that use an elevator or a bobbing platform.
    pub rides: Vec<LinkNum>,
    pub tree: Tree,
    pub clusters: Clusters,
    pub surfaces: Surfaces,
}

impl Map {
    pub fn parse(bytes: &[u8], map_checksum: i32) -> Result<Self, LoadError> {
        let file = &File::open(bytes, map_checksum)?;
        let parts = [
            ("areas", file.areas.len()),
            ("links", file.links.len()),
            ("clusters", file.clusters.len()),
        ];
        if let Some((part, _)) = parts.into_iter().find(|&(_, count)| count == 0) {
            return Err(LoadError::Unfinished(part));
        }
        let areas = read_areas(file)?;
        let mut links = Vec::with_capacity(file.links.len());
        for (number, record) in (0..).zip(file.links.with_blank_placeholder()) {
            links.push(Link::read(file, LinkNum(number), record)?);
        }
        let rides = links.iter().skip(1).filter(|link| link.kind.is_ride());
        Ok(Self {
            rides: rides.map(|link| link.number).collect(),
            tree: Tree::read(file)?,
            clusters: Clusters::read(file)?,
            surfaces: Surfaces::read(file, &areas)?,
            areas,
            links,
        })
    }

    #[inline]
    pub fn area(&self, area: AreaNum) -> &Area {
        self.areas.get(area.index()).unwrap_or(&Area::SOLID)
    }

    pub fn has_area(&self, area: AreaNum) -> bool {
        (1..self.areas.len()).contains(&area.index())
    }

    pub fn area_numbers(&self) -> impl DoubleEndedIterator<Item = AreaNum> + use<> {
        (1..self.areas.len() as i32).map(AreaNum::new)
    }
}

fn read_areas(file: &File<'_>) -> Result<Vec<Area>, LoadError> {
    let shapes = file.shapes.slice(0, file.areas.len() as i32)?;
    file.links.check_shares(file.areas.iter().skip(1).map(|area| area.link_count))?;
    let mut areas = Vec::with_capacity(file.areas.len());
    areas.push(Area::SOLID);
    for (record, shape) in file.areas.iter().zip(shapes.iter()).skip(1) {
        areas.push(Area::read(file, record, shape)?);
    }
    Ok(areas)
}
