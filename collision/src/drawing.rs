//! What a client draws of the world, as triangles. Doors and lifts are left out.

use std::io::Read;

use q3_base::{BString, ByteSlice, Vec3};

use crate::error::MapError;
use crate::file::{Lumps, Purpose, Run, Surface};
use crate::map::Map;
use crate::matter::WORLD_EDGE;
use crate::patch::PatchMaker;

/// OpenArena's largest map has a tenth of this.
const MAX_TRIANGLES: usize = 4 << 20;
/// Each span of a curve is cut into this many straight parts.
const CURVE_STEPS: usize = 4;
/// The flag of a shader that is never drawn.
const NO_DRAW: i32 = 0x80;

/// The world's surfaces. Any that are faulty or past the limit are left out.
pub struct Drawing {
    /// The names of the shaders.
    pub shaders: Vec<BString>,
    /// The triangles.
    pub triangles: Vec<Triangle>,
}

/// A part of a surface.
#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    /// They run clockwise when it is seen from the front.
    pub corners: [Vec3; 3],
    /// Its place in [`Drawing::shaders`].
    pub shader: u16,
    /// Whether it lies on a brush. If not, it belongs to a curve or a model.
    pub is_on_brush: bool,
}

impl Map {
    /// Like [`Self::read`], and also gives what is drawn.
    pub fn read_drawn(mut reader: impl Read, length: u64) -> Result<(Self, Drawing), MapError> {
        let lumps = Lumps::read(&mut reader, length, Purpose::Drawing)?;
        let drawing = Drawing::of(&lumps);
        Ok((crate::load::build(lumps)?, drawing))
    }
}

impl Drawing {
    fn of(lumps: &Lumps) -> Self {
        let world = part(&lumps.surfaces, lumps.models[0].surfaces).unwrap_or_default();
        let all = world.iter().flat_map(|surface| triangles_of(surface, lumps).unwrap_or_default());
        let is_in_world = |corner: &Vec3| corner.to_array().iter().all(|it| it.abs() <= WORLD_EDGE);
        let sound =
            all.take(MAX_TRIANGLES).flatten().filter(|it| it.corners.iter().all(is_in_world));
        let name = |padded: &[u8; 64]| padded.split_str("\0").next().unwrap_or_default().into();
        let shaders = lumps.shaders.iter().map(|shader| name(&shader.name)).collect();
        Self { shaders, triangles: sound.collect() }
    }
}

fn part<T>(records: &[T], Run { first, count }: Run) -> Option<&[T]> {
    records.get(usize::try_from(first).ok()?..)?.get(..usize::try_from(count).ok()?)
}

/// A faulty triangle is `None`, so that it counts towards the limit too.
fn triangles_of(surface: &Surface, lumps: &Lumps) -> Option<Vec<Option<Triangle>>> {
    let shader = u16::try_from(surface.shader).ok()?;
    if lumps.shaders.get(usize::from(shader))?.surface_flags & NO_DRAW != 0 {
        return None;
    }
    let triangle = |corners| Some(Triangle { corners, shader, is_on_brush: surface.is_planar() });
    if surface.is_patch() {
        let count = PatchMaker::point_count(surface.patch_width, surface.patch_height).ok()?;
        let points = part(&lumps.vertices, Run { first: surface.first_vertex, count })?;
        return Some(flatten(points, surface.patch_width as usize).map(triangle).collect());
    }
    let vertices = lumps.vertices.get(usize::try_from(surface.first_vertex).ok()?..)?;
    let vertex = |index: i32| vertices.get(usize::try_from(index).ok()?).copied();
    let (triples, _) = part(&lumps.indices, surface.indices)?.as_chunks();
    let triangles = triples.iter().map(|&[a, b, c]| triangle([vertex(a)?, vertex(b)?, vertex(c)?]));
    (surface.is_planar() || surface.is_mesh()).then(|| triangles.collect())
}

/// The triangles of a patch whose control points are rows of `width`.
fn flatten(points: &[Vec3], width: usize) -> impl Iterator<Item = [Vec3; 3]> {
    let steps = |controls: usize| controls / 2 * CURVE_STEPS;
    let (columns, rows) = (steps(width), steps(points.len() / width));
    let at = move |column, row| {
        on_curve(row, rows, |y| on_curve(column, columns, |x| points[y * width + x]))
    };
    let cells = (0..rows).flat_map(move |row| (0..columns).map(move |column| (column, row)));
    cells.flat_map(move |(x, y)| {
        let (below, beside) = (at(x, y + 1), at(x + 1, y));
        [[at(x, y), below, beside], [beside, below, at(x + 1, y + 1)]]
    })
}

/// The point at one of the `steps` along a chain of quadratic Bézier curves.
fn on_curve(step: usize, steps: usize, control: impl Fn(usize) -> Vec3) -> Vec3 {
    let span = step.min(steps - 1) / CURVE_STEPS;
    let gone = (step - span * CURVE_STEPS) as f32 / CURVE_STEPS as f32;
    let [start, middle, end] = [0, 1, 2].map(|offset| control(2 * span + offset));
    let left = 1.0 - gone;
    start * (left * left) + middle * (2.0 * left * gone) + end * (gone * gone)
}
