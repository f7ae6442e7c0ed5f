//! Seeded questions of every kind, asked where a map has surfaces.

use q3_abi::{Contents, Trace};
use q3_base::{Bounds, Vec3};
use q3_collision::{Body, Map, Shape, Sweep};

pub const PLAYER: Bounds = Bounds::new(Vec3::new(-15.0, -15.0, -24.0), Vec3::new(15.0, 15.0, 32.0));

/// Recorded answers depend on this sequence, which `rand` does not promise to keep.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn offset(&mut self, limit: f32) -> Vec3 {
        Vec3::from_fn(|_| (self.below(1 << 24) as f32 / (1 << 23) as f32 - 1.0) * limit)
    }

    pub fn size(&mut self) -> Bounds {
        let cube = Bounds::POINT.grown(16.0);
        let uneven = Bounds::new(cube.min + self.offset(15.0), cube.max + self.offset(15.0));
        self.pick(&[Bounds::POINT, Bounds::POINT, PLAYER, PLAYER, cube, uneven])
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Query {
    pub sweep: Sweep,
    /// A body with its origin and angles, or else the world.
    pub against: Option<(Body, Vec3, Vec3)>,
}

impl Query {
    pub fn put_to(&self, map: &Map) -> Trace {
        match self.against {
            None => map.trace(&self.sweep),
            Some((body, origin, angles)) => map.trace_body(&self.sweep, body, origin, angles),
        }
    }
}

/// The origins of a map's entities, and of the world.
fn spots(map: &Map) -> Vec<Vec3> {
    let text = String::from_utf8_lossy(map.entity_text());
    let origins = text.split("\"origin\" \"").skip(1).filter_map(|rest| {
        let numbers = rest.split('"').next()?.split(' ').map(|number| number.parse().ok());
        <[f32; 3]>::try_from(numbers.collect::<Option<Vec<_>>>()?).ok().map(Vec3::from)
    });
    origins.chain([Vec3::UP * 64.0]).collect()
}

/// Each round flies to a surface, fidgets there within rounding of it, and then tries a body.
pub fn explore(map: &Map, rounds: usize, mut ask: impl FnMut(&Query) -> Trace) {
    let (spots, dice) = (spots(map), &mut Dice(1));
    for _ in 0..rounds {
        let shape = dice.pick(&[Shape::Box, Shape::Box, Shape::Box, Shape::Capsule]);
        let mask = dice.pick(&[Contents::SOLID | Contents::BODY, Contents::all()]);
        let mut sweep = Sweep { size: dice.size(), mask, shape, ..Sweep::default() };
        let mut at = dice.pick(&spots) + dice.offset(32.0);
        for distance in [dice.pick(&[500.0, 8192.0, 131_072.0]), 0.25, 3.0, 0.0, 20.0, 50.0, 200.0]
        {
            // Whole numbers make ties, and put points exactly on planes.
            sweep.start = if dice.below(4) == 0 { at.map(f32::round) } else { at };
            sweep.end = sweep.start + dice.offset(distance);
            if dice.below(4) == 0 {
                sweep.end = sweep.start.with_z(sweep.end.z);
            }
            at = ask(&Query { sweep, against: None }).end;
        }
        let model = map.model(dice.below(map.model_count())).expect("a model below the count");
        let (bounds, size) = (map.model_bounds(model), dice.size());
        let (body, middle) = dice.pick(&[
            (Body::Model(model), (bounds.min + bounds.max) * 0.5),
            (Body::Box(size), Vec3::ZERO),
            (Body::Capsule(size), Vec3::ZERO),
        ]);
        let (origin, turn) = (dice.offset(500.0), dice.pick(&[0.0, 2.0, 360.0]));
        let against = Some((body, origin, dice.offset(turn)));
        for distance in [120.0, 40.0, 0.0] {
            sweep.end = origin + middle + dice.offset(30.0);
            sweep.start = sweep.end + dice.offset(distance);
            ask(&Query { sweep, against });
        }
    }
}

/// Folds a trace's bits into an FNV-1a hash.
pub fn digest(hash: u64, trace: &Trace) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytemuck::bytes_of(trace).iter().fold(hash, step)
}
