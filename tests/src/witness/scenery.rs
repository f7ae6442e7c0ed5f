//! What a client draws opaque of a map, and whether a ray gets through it.
//!
//! It reads the map and the shader scripts by itself, so that it cannot share a mistake of the server's.

use std::collections::HashSet;

use q3_base::Vec3;
use q3_fs::FileSystem;

/// Each span of a curve is drawn in this many parts.
const CURVE_STEPS: usize = 6;
/// Triangles overlap by this share of their size, or rays would slip through the seams.
const SEAM: f32 = 1e-3;

/// Its corners run clockwise from the front, which is the only side that is drawn.
type Triangle = [Vec3; 3];

/// A box around some triangles. Unless they are few, two more boxes divide them.
struct Volume {
    min: Vec3,
    max: Vec3,
    triangles: std::ops::Range<usize>,
    halves: Option<Box<[Volume; 2]>>,
}

pub struct Scenery {
    triangles: Vec<Triangle>,
    root: Volume,
}

/// The shaders that let something behind them show.
fn see_through(files: &FileSystem) -> HashSet<String> {
    let mut clear = HashSet::new();
    for script in files.list("scripts", ".shader") {
        let text = files.read([b"scripts/", &script[..]].concat()).expect("a script");
        let text = String::from_utf8_lossy(&text).to_lowercase();
        let lines = text.lines().map(|line| line.split("//").next().unwrap_or_default());
        let text = lines.collect::<Vec<_>>().join("\n").replace('{', "\n{\n").replace('}', "\n}\n");
        let (mut name, mut depth, mut stages) = ("", 0, 0);
        for words in text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()) {
            let shows = match (&words[..], depth, stages) {
                (["{"], ..) => {
                    (depth, stages) = (depth + 1, if depth == 0 { 0 } else { stages + 1 });
                    false
                }
                (["}"], ..) => {
                    depth -= 1;
                    depth == 0 && stages == 0
                }
                ([word, ..], 0, _) => {
                    name = word;
                    false
                }
                (["blendfunc", "gl_one", "gl_zero", ..], ..) => false,
                (["blendfunc" | "alphafunc", ..], 2, 1) => true,
                (["skyparms" | "portal" | "deformvertexes", ..], 1, _) => true,
                (["surfaceparm", "nodraw"] | ["cull", "back"], 1, _) => true,
                _ => false,
            };
            if shows {
                clear.insert(name.trim_end_matches(".tga").to_owned());
            }
        }
    }
    clear
}

fn word(bytes: &[u8], index: usize) -> [u8; 4] {
    bytes.as_chunks().0[index]
}

fn int(bytes: &[u8], index: usize) -> usize {
    u32::from_le_bytes(word(bytes, index)) as usize
}

fn opaque_triangles(bsp: &[u8], clear: &HashSet<String>) -> Vec<Triangle> {
    let lump = |number: usize| &bsp[int(bsp, 2 + 2 * number)..][..int(bsp, 3 + 2 * number)];
    let [shaders, world, vertices, indices, surfaces] = [1, 7, 10, 11, 13].map(lump);
    let vertex = |number: usize| {
        Vec3::from_fn(|axis| f32::from_le_bytes(word(vertices, 11 * number + axis)))
    };
    let mut triangles = Vec::new();
    for surface in surfaces.chunks(104).skip(int(world, 6)).take(int(world, 7)) {
        let shader = &shaders[72 * int(surface, 0)..];
        let name = String::from_utf8_lossy(&shader[..64]).to_lowercase();
        if clear.contains(name.split('\0').next().unwrap_or_default())
            || int(shader, 16) & 0x80 != 0
        {
            continue;
        }
        let first = int(surface, 3);
        if int(surface, 2) != 2 {
            let corner = |at: usize| vertex(first + int(indices, int(surface, 5) + at));
            triangles
                .extend((0..int(surface, 6) / 3).map(|it| [0, 1, 2].map(|at| corner(3 * it + at))));
            continue;
        }
        let (width, height) = (int(surface, 24), int(surface, 25));
        for (left, top) in (0..width / 2).flat_map(|x| (0..height / 2).map(move |y| (2 * x, 2 * y)))
        {
            let weights = |step: usize| {
                let t = step as f32 / CURVE_STEPS as f32;
                [(1.0 - t) * (1.0 - t), 2.0 * t * (1.0 - t), t * t]
            };
            let point = |x: usize, y: usize| {
                let control = |it: usize| vertex(first + (top + it / 3) * width + left + it % 3);
                (0..9).fold(Vec3::ZERO, |sum, it| {
                    sum + control(it) * (weights(x)[it % 3] * weights(y)[it / 3])
                })
            };
            for (x, y) in
                (0..CURVE_STEPS * CURVE_STEPS).map(|it| (it % CURVE_STEPS, it / CURVE_STEPS))
            {
                triangles.push([point(x, y), point(x, y + 1), point(x + 1, y)]);
                triangles.push([point(x + 1, y), point(x, y + 1), point(x + 1, y + 1)]);
            }
        }
    }
    triangles
}

impl Scenery {
    pub fn load(files: &FileSystem, bsp: &[u8]) -> Self {
        let mut triangles = opaque_triangles(bsp, &see_through(files));
        Self { root: Volume::around(&mut triangles, 0), triangles }
    }

    /// Whether a ray gets from `eye` to `point`. `blocker` is what stopped the last one, to try first.
    pub fn is_clear(&self, eye: Vec3, point: Vec3, blocker: &mut usize) -> bool {
        let way = point - eye;
        let stops =
            |number: usize| self.triangles.get(number).is_some_and(|it| stops(it, eye, way));
        stops(*blocker)
            .then_some(*blocker)
            .or_else(|| self.root.find(eye, way.map(f32::recip), &stops))
            .map(|it| *blocker = it)
            .is_none()
    }
}

/// Möller and Trumbore's test, for the front side only.
fn stops(&[a, b, c]: &Triangle, eye: Vec3, way: Vec3) -> bool {
    let (first, second, offset) = (c - a, b - a, eye - a);
    let (across, lifted) = (way.cross(second), offset.cross(first));
    let scale = first.dot(across);
    let (u, v) = (offset.dot(across) / scale, way.dot(lifted) / scale);
    scale > 0.0
        && u >= -SEAM
        && v >= -SEAM
        && u + v <= 1.0 + SEAM
        && (0.0..1.0).contains(&(second.dot(lifted) / scale))
}

impl Volume {
    fn around(triangles: &mut [Triangle], first: usize) -> Self {
        let along = |axis: usize| triangles.as_flattened().iter().map(move |corner| corner[axis]);
        let min = Vec3::from_fn(|axis| along(axis).fold(f32::MAX, f32::min) - 1.0);
        let max = Vec3::from_fn(|axis| along(axis).fold(f32::MIN, f32::max) + 1.0);
        let range = first..first + triangles.len();
        let halves = (triangles.len() > 4).then(|| {
            let axis =
                (0..3).max_by(|&a, &b| (max - min)[a].total_cmp(&(max - min)[b])).unwrap_or(0);
            let (middle, key) = (triangles.len() / 2, |&[a, b, c]: &Triangle| (a + b + c)[axis]);
            triangles.select_nth_unstable_by(middle, |a, b| key(a).total_cmp(&key(b)));
            let (low, high) = triangles.split_at_mut(middle);
            Box::new([Self::around(low, first), Self::around(high, first + middle)])
        });
        Self { min, max, triangles: range, halves }
    }

    fn find(&self, eye: Vec3, inverse: Vec3, stops: &impl Fn(usize) -> bool) -> Option<usize> {
        let (mut enters, mut leaves) = (0.0_f32, 1.0_f32);
        for axis in 0..3 {
            let [a, b] = [self.min, self.max].map(|it| (it[axis] - eye[axis]) * inverse[axis]);
            (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
        }
        match &self.halves {
            _ if enters > leaves => None,
            Some(halves) => halves.iter().find_map(|half| half.find(eye, inverse, stops)),
            None => self.triangles.clone().find(|&it| stops(it)),
        }
    }
}
