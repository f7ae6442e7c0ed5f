//! The little that bots need from the faces around areas.
//!
//! The file's vertices, edges and faces are reduced to this and dropped. Only those that are read
//! are checked, since a flaw in the rest does no harm. An optimised file has only its ladder faces,
//! so its areas have no neighbours and no volume.

use q3_abi::bot::AreaFlags;
use q3_base::Vec3;
use rustc_hash::FxHashMap;

use super::file::{FaceRecord, File, Lump, PlaneRecord};
use super::{Area, AreaNum, LoadError};

const LADDER_FACE: u32 = 0x2;

/// A face that can be climbed.
struct Ladder {
    /// Its plane, facing the area.
    plane: PlaneRecord,
    /// A point on each edge, and the direction from there into the face.
    borders: Vec<(Vec3, Vec3)>,
}

impl Ladder {
    fn touches(&self, point: Vec3) -> bool {
        (self.plane.normal.dot(point) - self.plane.distance).abs() < 3.0
            && self.borders.iter().all(|&(corner, inward)| (point - corner).dot(inward) >= -0.1)
    }
}

#[derive(Default)]
pub struct Surfaces {
    /// Pairs of areas that share a face, by first area and then in the order of its faces.
    neighbours: Vec<[AreaNum; 2]>,
    ladders: FxHashMap<AreaNum, Vec<Ladder>>,
    jump_pad_volumes: FxHashMap<AreaNum, f32>,
}

impl Surfaces {
    pub fn read(file: &File<'_>, areas: &[Area]) -> Result<Self, LoadError> {
        file.area_faces.check_shares(file.shapes.iter().skip(1).map(|shape| shape.face_count))?;
        let mut surfaces = Self::default();
        let mut reader = FaceReader { file, edges_left: 4 * file.face_edges.len() };
        for ((number, area), shape) in (0..).zip(areas).zip(file.shapes.iter()).skip(1) {
            let faces = file.area_faces.slice(shape.first_face, shape.face_count)?;
            let number = AreaNum::new(number);
            for face in faces.iter() {
                let FaceRecord { front_area, back_area, .. } = reader.face(face)?;
                let other = if front_area == number.get() { back_area } else { front_area };
                file.areas.index(other)?;
                surfaces
                    .neighbours
                    .extend(AreaNum::new(other).found().map(|other| [number, other]));
            }
            if area.flags.contains(AreaFlags::LADDER) {
                surfaces.ladders.insert(number, reader.ladders(faces)?);
            }
            if area.is_jump_pad() {
                surfaces.jump_pad_volumes.insert(number, reader.volume(number, faces)?);
            }
        }
        surfaces.neighbours.shrink_to_fit();
        Ok(surfaces)
    }

    /// The areas that share a face with `area`.
    pub fn neighbours(&self, area: AreaNum) -> impl Iterator<Item = AreaNum> {
        let first = self.neighbours.partition_point(|&[from, _]| from < area);
        self.neighbours[first..].iter().map_while(move |&[from, to]| (from == area).then_some(to))
    }

    pub fn has_ladders(&self) -> bool {
        !self.ladders.is_empty()
    }

    pub fn touches_ladder(&self, area: AreaNum, point: Vec3) -> bool {
        self.ladders.get(&area).into_iter().flatten().any(|ladder| ladder.touches(point))
    }

    pub fn jump_pad_volume(&self, area: AreaNum) -> Option<f32> {
        self.jump_pad_volumes.get(&area).copied()
    }
}

struct FaceReader<'a> {
    file: &'a File<'a>,
    /// A face borders two areas and is read at most twice for each, which bounds the work.
    edges_left: usize,
}

impl FaceReader<'_> {
    fn face(&self, number: i32) -> Result<FaceRecord, LoadError> {
        self.file.faces.get(number.saturating_abs())
    }

    /// The two ends of each edge, in order around the face.
    fn outline(&mut self, face: FaceRecord) -> Result<Vec<[Vec3; 2]>, LoadError> {
        let edges = self.file.face_edges.slice(face.first_edge, face.edge_count)?;
        self.edges_left = (self.edges_left.checked_sub(edges.len()))
            .ok_or_else(|| LoadError::corrupt("too many areas share their faces"))?;
        edges.iter().map(|edge| self.ends(edge)).collect()
    }

    fn ends(&self, edge: i32) -> Result<[Vec3; 2], LoadError> {
        let vertices = self.file.edges.get(edge.saturating_abs())?;
        let [from, to] = vertices.map(|vertex| self.file.vertices.get(vertex));
        Ok(if edge < 0 { [to?, from?] } else { [from?, to?] })
    }

    fn ladders(&mut self, faces: Lump<'_, i32>) -> Result<Vec<Ladder>, LoadError> {
        let mut ladders = Vec::new();
        for number in faces.iter() {
            let face = self.face(number)?;
            if face.flags & LADDER_FACE != 0 {
                let normal = self.file.planes.get(face.plane)?.normal;
                let edges = self.outline(face)?.into_iter();
                ladders.push(Ladder {
                    plane: self.file.planes.get(face.plane ^ i32::from(number < 0))?,
                    borders: edges.map(|[from, to]| (from, (to - from).cross(normal))).collect(),
                });
            }
        }
        Ok(ladders)
    }

    /// Sums the pyramids that stand on each face and meet in one corner.
    fn volume(&mut self, area: AreaNum, faces: Lump<'_, i32>) -> Result<f32, LoadError> {
        let Some(first) = faces.iter().next() else { return Ok(0.0) };
        let first_edge = self.file.face_edges.get(self.face(first)?.first_edge)?;
        let [apex, _] = self.ends(first_edge.saturating_abs())?;
        let mut volume = 0.0;
        for number in faces.iter() {
            let face = self.face(number)?;
            let plane =
                self.file.planes.get(face.plane ^ i32::from(face.back_area != area.get()))?;
            let height = -(apex.dot(plane.normal) - plane.distance);
            volume += height * polygon_area(&self.outline(face)?);
        }
        Ok(volume / 3.0)
    }
}

fn polygon_area(outline: &[[Vec3; 2]]) -> f32 {
    let [[hub, _], fan @ .., _] = outline else { return 0.0 };
    fan.iter().map(|&[from, to]| 0.5 * (from - *hub).cross(to - *hub).length()).sum()
}
