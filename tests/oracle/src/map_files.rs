//! Places worth asking about, read from a map's files without the code that is under test.

use bytemuck::Pod;
use q3_base::{Bounds, Vec3};

use crate::dice::Dice;

/// Both formats are lumps of records, which are read here as arrays of words.
fn records<T: Pod>(file: &[u8], [offset, size]: [u32; 2]) -> Vec<T> {
    let lump = &file[offset as usize..][..size as usize];
    lump.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
}

fn vector(words: &[i32]) -> Vec3 {
    Vec3::from_fn(|axis| f32::from_bits(words[axis] as u32))
}

fn bounds(words: &[i32]) -> Bounds {
    Bounds::new(vector(words), vector(&words[3..]))
}

pub struct Bsp {
    /// The origins of its entities.
    spots: Vec<Vec3>,
    pub brushes: Vec<Bounds>,
    /// The control points of its curved patches.
    pub curves: Vec<Vec3>,
    /// The world, and then the movers and triggers.
    pub models: Vec<Bounds>,
    planes: Vec<[f32; 4]>,
    /// A plane and two children each.
    nodes: Vec<[i32; 9]>,
    /// Each begins with its cluster, which is negative in solid matter.
    leaves: Vec<[i32; 12]>,
}

impl Bsp {
    pub fn parse(file: &[u8]) -> Self {
        let lumps: [[u32; 2]; 17] = bytemuck::pod_read_unaligned(&file[8..144]);
        let [
            entities,
            _,
            planes,
            nodes,
            leaves,
            _,
            _,
            models,
            brushes,
            sides,
            vertices,
            _,
            _,
            surfaces,
            ..,
        ] = lumps;
        let planes: Vec<[f32; 4]> = records(file, planes);
        let sides: Vec<[i32; 2]> = records(file, sides);
        let vertices: Vec<[i32; 11]> = records(file, vertices);

        let text = String::from_utf8_lossy(&records::<u8>(file, entities)).into_owned();
        let spots = text.split("\"origin\" \"").skip(1).filter_map(|rest| {
            let numbers = rest.split('"').next()?.split(' ').map(|number| number.parse().ok());
            <[f32; 3]>::try_from(numbers.collect::<Option<Vec<_>>>()?).ok().map(Vec3::from)
        });
        // A brush's first six sides are those of the box around it.
        let brushes = records::<[i32; 3]>(file, brushes).into_iter().map(|[first, ..]| {
            let distance = |side: usize| planes[sides[first as usize + side][0] as usize][3];
            let min = Vec3::from_fn(|axis| -distance(2 * axis));
            Bounds::new(min, Vec3::from_fn(|axis| distance(2 * axis + 1)))
        });
        const PATCH: i32 = 2;
        let curves = (records::<[i32; 26]>(file, surfaces).into_iter())
            .filter(|&[_, _, kind, ..]| kind == PATCH)
            .flat_map(|[_, _, _, first, count, ..]| &vertices[first as usize..][..count as usize]);
        Self {
            spots: spots.collect(),
            brushes: brushes.collect(),
            curves: curves.map(|vertex| vector(vertex)).collect(),
            models: records::<[i32; 10]>(file, models).iter().map(|it| bounds(it)).collect(),
            nodes: records(file, nodes),
            leaves: records(file, leaves),
            planes,
        }
    }

    /// A point outside solid matter, not far from an entity.
    pub fn open_point(&self, dice: &mut Dice) -> Vec3 {
        loop {
            let spread = dice.pick(&[40.0, 200.0]);
            let point = dice.pick(&self.spots) + dice.offset(spread);
            if self.is_open(point) {
                return point;
            }
        }
    }

    fn is_open(&self, point: Vec3) -> bool {
        let mut child = 0;
        while child >= 0 {
            let [plane, front, back, ..] = self.nodes[child as usize];
            let [x, y, z, distance] = self.planes[plane as usize];
            child = if point.dot(Vec3::new(x, y, z)) < distance { back } else { front };
        }
        self.leaves[!child as usize][0] >= 0
    }
}

#[derive(Clone, Copy)]
pub struct Area {
    pub number: i32,
    pub centre: Vec3,
    /// Where a player would stand or swim in it.
    pub spot: Vec3,
}

#[derive(Clone, Copy)]
pub struct Link {
    pub to: Area,
    pub start: Vec3,
    pub end: Vec3,
}

pub struct Aas {
    pub area_count: usize,
    /// The areas in which routes can start and end.
    pub areas: Vec<Area>,
    /// The links into those areas, with one list for each kind of travel.
    pub links: Vec<Vec<Link>>,
}

impl Aas {
    /// With more links into an area, ioquake3 reads past an array as it routes there.
    const MAX_WAYS_IN: usize = 128;

    pub fn parse(file: &[u8]) -> Self {
        let key = |index: usize| if file[4] == 5 { (index * 119) as u8 } else { 0 };
        let header: [u8; 116] = std::array::from_fn(|index| file[8 + index] ^ key(index));
        let lumps: [[u32; 2]; 14] = bytemuck::pod_read_unaligned(&header[4..]);
        let [.., shapes, settings, links, _, _, _, _] = lumps;
        let shapes: Vec<[i32; 12]> = records(file, shapes);
        let settings: Vec<[i32; 7]> = records(file, settings);
        let links: Vec<[i32; 11]> = records(file, links);

        let mut ways_in = vec![0; shapes.len()];
        for [to, ..] in &links {
            ways_in[*to as usize] += 1;
        }
        let area =
            |number: usize| {
                const GROUNDED: i32 = 1;
                let [_, flags, .., link_count, _] = settings[number];
                let (floor, centre) =
                    (bounds(&shapes[number][3..]).min.z, vector(&shapes[number][9..]));
                let spot = if flags & GROUNDED != 0 { centre.with_z(floor + 1.0) } else { centre };
                (number > 0 && link_count > 0 && ways_in[number] <= Self::MAX_WAYS_IN)
                    .then_some(Area { number: number as i32, centre, spot })
            };
        let mut by_kind = vec![Vec::new(); 32];
        for link in links.iter().skip(1) {
            if let Some(to) = area(link[0] as usize) {
                let (start, end) = (vector(&link[3..]), vector(&link[6..]));
                by_kind[link[9] as usize % 32].push(Link { to, start, end });
            }
        }
        by_kind.retain(|links| !links.is_empty());
        Self {
            area_count: shapes.len(),
            areas: (0..shapes.len()).filter_map(area).collect(),
            links: by_kind,
        }
    }
}
