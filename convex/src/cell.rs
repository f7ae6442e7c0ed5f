//! Convex solids, as the polygons around them.

use super::{DVec3, Extent, Plane, Polygon};

/// A convex solid.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    /// The planes face out.
    pub faces: Vec<(Plane, Polygon)>,
}

impl Cell {
    /// The part of `extent` that is behind all of `planes`. It has no faces if that is nothing.
    pub fn new(extent: Extent, planes: impl IntoIterator<Item = Plane>) -> Self {
        let mut distinct: Vec<Plane> = Vec::new();
        for plane in extent.planes().chain(planes) {
            match distinct.iter_mut().find(|other| other.normal == plane.normal) {
                Some(parallel) => parallel.distance = parallel.distance.min(plane.distance),
                None => distinct.push(plane),
            }
        }
        let face = |plane: &Plane| {
            let others = distinct.iter().filter(|&other| other != plane);
            Some((*plane, Polygon::covering(plane, &extent).behind(others)?))
        };
        Self { faces: distinct.iter().filter_map(face).collect() }
    }

    /// The parts in front of `plane` and behind it.
    pub fn split(&self, plane: &Plane) -> [Self; 2] {
        let mut halves = [(); 2].map(|()| Self { faces: Vec::with_capacity(self.faces.len() + 1) });
        for (own, polygon) in &self.faces {
            for (half, part) in halves.iter_mut().zip(polygon.clone().split(plane)) {
                half.faces.extend(part.map(|part| (*own, part)));
            }
        }
        if halves.iter().all(|half| !half.faces.is_empty())
            && let Some(lid) = Polygon::covering(plane, &self.extent()).behind(self.planes())
        {
            let reversed = Polygon { corners: lid.corners.iter().rev().copied().collect() };
            halves[0].faces.push((-*plane, reversed));
            halves[1].faces.push((*plane, lid));
        }
        halves
    }

    /// The planes of its faces.
    pub fn planes(&self) -> impl Iterator<Item = &Plane> {
        self.faces.iter().map(|(plane, _)| plane)
    }

    /// Each corner comes once for each face that meets in it.
    pub fn corners(&self) -> impl Iterator<Item = DVec3> {
        self.faces.iter().flat_map(|(_, polygon)| polygon.corners.iter().copied())
    }

    /// The box around it.
    pub fn extent(&self) -> Extent {
        Extent::around(self.corners())
    }

    /// A point well inside.
    pub fn centre(&self) -> DVec3 {
        self.corners().sum::<DVec3>() / self.corners().count() as f64
    }

    /// Whether it encloses anything.
    pub fn is_closed(&self) -> bool {
        const TETRAHEDRON: usize = 4;
        self.faces.len() >= TETRAHEDRON
    }

    /// Whether a point is inside it or on it.
    pub fn contains(&self, point: DVec3) -> bool {
        self.planes().all(|plane| plane.height_of(point) <= 0.0)
    }
}
