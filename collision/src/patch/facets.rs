//! Makes facets from a mesh: one for a flat cell, and two triangles for a bent one.
//!
//! Where the surface bends, the neighbouring triangle's plane serves as a facet's border, which
//! leaves no crack between them. Elsewhere a border stands upright on the edge.

use std::cell::Cell;

use q3_base::{Bounds, Vec3};

use super::mesh::{MAX_LINES, Mesh};
use super::planes::{ON_PLANE, PlaneSet, SAME_NORMAL, coincide};
use super::polygon::{HUGE, Polygon, bounds_of, edges};
use super::{Border, Facet, Patch};
use crate::error::PatchFault;
use crate::file::Shader;
use crate::plane::Plane;
use crate::sieve::{Reaches, hull, reach_behind};

/// Clients refuse a patch with more control points.
const MAX_POINTS: usize = 1024;
/// Clients refuse a patch with more facets.
const MAX_FACETS: usize = 1024;
/// Clients drop a facet's further borders.
const MAX_BORDERS: usize = 26;
/// Patches may share control points, so a small file could ask for meshes without end.
const MAX_MESH_POINTS_IN_MAP: usize = 1 << 19;

/// The planes of a cell's upper right and lower left triangles, where those have an area.
type Halves = [Option<u16>; 2];

/// Makes the patches of one map, reusing its buffers.
#[derive(Default)]
pub(crate) struct PatchMaker {
    planes: PlaneSet,
    facets: Vec<Facet>,
    borders: Vec<Border>,
    reaches: Vec<Bounds>,
    /// The borders of the facet being made.
    own: Vec<Border>,
    outline: Polygon,
    mesh_points_in_map: usize,
}

impl PatchMaker {
    /// How many control points a patch of this size has, if it is a possible size.
    pub fn point_count(width: i32, height: i32) -> Result<i32, PatchFault> {
        if [width, height].iter().any(|size| *size < 3 || size % 2 == 0) {
            Err(PatchFault::BadSize { width, height })
        } else if width.max(height) as usize > MAX_LINES {
            Err(PatchFault::TooMany { what: "rows or columns", limit: MAX_LINES })
        } else if (width * height) as usize > MAX_POINTS {
            Err(PatchFault::TooMany { what: "control points", limit: MAX_POINTS })
        } else {
            Ok(width * height)
        }
    }

    /// `points` holds rows of `width`, in a size that [`Self::point_count`] accepts.
    pub fn make(
        &mut self,
        points: &[Vec3],
        width: usize,
        shader: &Shader,
    ) -> Result<Patch, PatchFault> {
        if !points.iter().flat_map(|point| point.to_array()).all(f32::is_finite) {
            return Err(PatchFault::NotFinite);
        }
        let mesh = Mesh::new(points, width)?;
        self.mesh_points_in_map += mesh.points().len().max(points.len() / 4);
        if self.mesh_points_in_map > MAX_MESH_POINTS_IN_MAP {
            let what = "mesh points, counting the patches before it";
            return Err(PatchFault::TooMany { what, limit: MAX_MESH_POINTS_IN_MAP });
        }
        self.planes.clear();
        self.facets.clear();
        self.borders.clear();
        self.reaches.clear();
        self.add_mesh(&mesh)?;
        let reaches = &self.reaches;
        Ok(Patch {
            reach: hull(reaches),
            facet_reaches: Reaches::new(reaches.len(), |facet| reaches[facet]),
            bounds: mesh.bounds().grown(1.0),
            contents: shader.contents,
            stamp: Cell::default(),
            surface_flags: shader.surface_flags,
            planes: self.planes.list.as_slice().into(),
            facets: self.facets.as_slice().into(),
            borders: self.borders.as_slice().into(),
        })
    }

    fn add_mesh(&mut self, mesh: &Mesh) -> Result<(), PatchFault> {
        let (width, height) = mesh.cells();
        let cells = || (0..width).flat_map(|x| (0..height).map(move |y| (x, y)));
        let mut halves: Vec<Halves> = Vec::with_capacity(width * height);
        for (x, y) in cells() {
            let [a, b, c, d] = mesh.corners(x, y);
            halves.push([self.planes.through([a, b, c])?, self.planes.through([c, d, a])?]);
        }
        let at = |x: usize, y: usize| halves[x * height + y];
        for (x, y) in cells() {
            let (left, right) = neighbours(x, width, mesh.columns_wrap);
            let (above, below) = neighbours(y, height, mesh.rows_wrap);
            let beyond = [
                above.and_then(|y| at(x, y)[1]),
                right.and_then(|x| at(x, y)[1]),
                below.and_then(|y| at(x, y)[0]),
                left.and_then(|x| at(x, y)[0]),
            ];
            self.add_cell(mesh.corners(x, y), at(x, y), beyond)?;
        }
        Ok(())
    }

    /// `beyond` has the planes of the triangles across the top, right, bottom and left edges.
    fn add_cell(
        &mut self,
        corners: [Vec3; 4],
        [upper, lower]: Halves,
        beyond: [Option<u16>; 4],
    ) -> Result<(), PatchFault> {
        let Some(either) = upper.or(lower) else { return Ok(()) };
        let [a, b, c, d] = corners;
        let mut border = |edge: usize, own: Option<u16>, base: Vec3| match beyond[edge] {
            Some(plane) if Some(plane) != own => Ok(Some(plane)),
            _ => self.upright(corners[edge], corners[(edge + 1) % 4], base, own.unwrap_or(either)),
        };
        let (top, bottom) = (border(0, upper, a)?, border(2, lower, d)?);
        let (left, right) = (border(3, lower, a)?, border(1, upper, b)?);
        if upper == lower {
            return self.add_facet(upper, &[top, right, bottom, left], &corners);
        }
        let diagonal =
            lower.or(bottom).map_or_else(|| self.upright(c, a, c, either), |it| Ok(Some(it)))?;
        self.add_facet(upper, &[top, right, diagonal], &[a, b, c])?;
        let diagonal =
            upper.or(top).map_or_else(|| self.upright(a, c, a, either), |it| Ok(Some(it)))?;
        self.add_facet(lower, &[bottom, left, diagonal], &[c, d, a])
    }

    /// The plane that stands on an edge of `surface`, through a point above `base`.
    fn upright(
        &mut self,
        from: Vec3,
        to: Vec3,
        base: Vec3,
        surface: u16,
    ) -> Result<Option<u16>, PatchFault> {
        self.planes.through([from, to, base + self.planes.get(surface).normal * 4.0])
    }

    /// Adds a facet, unless its borders fail to enclose a piece of its surface.
    fn add_facet(
        &mut self,
        surface: Option<u16>,
        borders: &[Option<u16>],
        corners: &[Vec3],
    ) -> Result<(), PatchFault> {
        let Some(surface) = surface else { return Ok(()) };
        self.own.clear();
        self.own.extend(borders.iter().map_while(|&plane| orient(&self.planes, plane?, corners)));
        if self.own.len() < borders.len() || !self.draw_outline(surface, None) {
            return Ok(());
        }
        let Bounds { min, max } = bounds_of(&self.outline.corners);
        if (0..3).any(|i| max[i] - min[i] > HUGE || min[i] >= HUGE || max[i] <= -HUGE) {
            return Ok(());
        }
        let borders_itself = self.own.iter().any(|border| border.plane() == usize::from(surface));
        if !borders_itself || self.draw_outline(surface, Some(surface)) {
            self.add_axial_bevels(surface)?;
            self.add_edge_bevels(surface)?;
            self.own.push(Border::new(surface, true));
            self.own.truncate(MAX_BORDERS);
        }
        if self.facets.len() == MAX_FACETS {
            return Err(PatchFault::TooMany { what: "facets", limit: MAX_FACETS });
        }
        let borders = self.own.iter().map(|border| border.facing_out(&self.planes.list));
        self.reaches.push(reach_behind(borders.chain([self.planes.get(surface)])));
        let first = self.borders.len() as u16;
        self.borders.extend(&self.own);
        self.facets.push(Facet { surface, borders: first..self.borders.len() as u16 });
        Ok(())
    }

    /// Cuts the surface down to the facet, and tells whether anything is left.
    fn draw_outline(&mut self, surface: u16, ignored: Option<u16>) -> bool {
        self.outline.cover(self.planes.get(surface));
        for border in self.own.iter().filter(|it| Some(it.plane()) != ignored.map(usize::from)) {
            let Plane { normal, distance } = self.planes.list[border.plane()];
            // Subtracting from zero, unlike negating, leaves no negative zeros.
            let turned = Plane { normal: Vec3::ZERO - normal, distance: -distance };
            self.outline.cut(if border.is_flipped() { Plane { normal, distance } } else { turned });
        }
        !self.outline.corners.is_empty()
    }

    fn add_axial_bevels(&mut self, surface: u16) -> Result<(), PatchFault> {
        let Bounds { min, max } = bounds_of(&self.outline.corners);
        for axis in 0..3 {
            for bevel in [Plane::axial(axis, -1.0, -min[axis]), Plane::axial(axis, 1.0, max[axis])]
            {
                if self.has_use_for(surface, bevel) {
                    self.own.push(self.planes.border(bevel)?);
                }
            }
        }
        Ok(())
    }

    /// Adds the planes that hold a slanted edge and an axis, and have the facet behind them.
    fn add_edge_bevels(&mut self, surface: u16) -> Result<(), PatchFault> {
        for (from, to) in edges(&self.outline.corners) {
            let (along, length) = (from - to).direction_and_length();
            let is_axial = |part: &f32| (part.abs() - 1.0).abs() <= SAME_NORMAL;
            if length < 0.5 || along.to_array().iter().any(is_axial) {
                continue;
            }
            for bevel in (0..3).flat_map(|axis| edge_bevels(&self.outline, from, along, axis)) {
                if !self.has_use_for(surface, bevel) {
                    continue;
                }
                let border = self.planes.border(bevel)?;
                if self.outline.reaches_in_front_of(-border.facing_out(&self.planes.list)) {
                    self.own.push(border);
                }
            }
        }
        Ok(())
    }

    /// Whether the facet has room for `bevel`, and no plane like it.
    fn has_use_for(&self, surface: u16, bevel: Plane) -> bool {
        self.own.len() < MAX_BORDERS
            && !coincide(self.planes.get(surface), bevel)
            && !self.own.iter().any(|own| coincide(self.planes.list[own.plane()], bevel))
    }
}

/// Of the two faces of the plane through an edge and an axis, those with `outline` behind them.
#[inline]
fn edge_bevels(
    outline: &Polygon,
    from: Vec3,
    along: Vec3,
    axis: usize,
) -> impl Iterator<Item = Plane> {
    // Each face is worked out separately. Negating one to get the other would turn 0.0 into -0.0,
    // and traces report those bits.
    let face = move |sign: f32| {
        let (normal, length) =
            along.cross(Plane::axial(axis, sign, 0.0).normal).direction_and_length();
        (Plane { normal, distance: from.dot(normal) }, length)
    };
    let (forward, length) = face(1.0);
    let (in_front, behind) = sides_reached(forward, &outline.corners);
    let unsure = length < 0.5;
    let backward = (!unsure && !behind).then(|| face(-1.0).0);
    backward.into_iter().chain((!unsure && !in_front).then_some(forward))
}

/// Whether any of `corners` lies in front of `plane`, and whether any lies behind it.
#[inline]
fn sides_reached(plane: Plane, corners: &[Vec3]) -> (bool, bool) {
    corners.iter().fold((false, false), |(in_front, behind), &corner| {
        let height = plane.height_of(corner);
        (in_front | (height >= ON_PLANE), behind | (height <= -ON_PLANE))
    })
}

/// The cells before and after `index` in a line of `count`.
fn neighbours(index: usize, count: usize, wraps: bool) -> (Option<usize>, Option<usize>) {
    let before = index.checked_sub(1).or(wraps.then_some(count - 1));
    let after = if index + 1 < count { Some(index + 1) } else { wraps.then_some(0) };
    (before, after)
}

/// Turns a plane away from a facet's corners. One that holds them all is no border.
fn orient(planes: &PlaneSet, plane: u16, corners: &[Vec3]) -> Option<Border> {
    let (in_front, behind) = sides_reached(planes.get(plane), corners);
    (in_front || behind).then(|| Border::new(plane, !behind))
}
