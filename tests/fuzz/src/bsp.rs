//! A map. An input is the file. One that loads must answer alike with and without the shortcuts.

use q3_abi::Contents;
use q3_base::{Bounds, Vec3};
use q3_collision::{AreaPortals, Body, Map, Shape, Sweep};

use crate::choices::{Choices, noise};

pub fn seeds() -> Vec<Vec<u8>> {
    vec![q3_tests::tiny_map()]
}

pub fn run(input: &[u8]) -> bool {
    let Ok(map) = Map::read(input, input.len() as u64) else { return false };
    let (questions, mut portals) = (noise(0, 600), AreaPortals::new(&map));
    let mut choices = Choices(&questions);
    while choices.remain() {
        let [start, end, angles] = [(); 3].map(|()| Vec3::from_fn(|_| choices.float()));
        let size = Bounds::POINT.grown(choices.pick(&[0.0, 15.0]));
        let shape = choices.pick(&[Shape::Box, Shape::Capsule]);
        let sweep = Sweep { start, end, size, shape, mask: Contents::all() };
        let model = map.model(usize::from(choices.byte()) % map.model_count()).expect("a model");
        let [plain, fast] = [false, true].map(|shortcuts| {
            map.set_shortcuts(shortcuts);
            let body = map.trace_body(&sweep, Body::Model(model), Vec3::ZERO, angles);
            // As text, so that one NaN equals another.
            format!("{:?}", (map.trace(&sweep), body, map.contents(end)))
        });
        assert_eq!(plain, fast, "{sweep:?}");

        let (from, to) = (map.leaf_at(start), map.leaf_at(end));
        let _ = to.cluster.map(|cluster| map.visible_from(from.cluster).contains(cluster));
        let _ = portals.adjust(from.area, to.area, choices.byte() < 200);
        assert_eq!(portals.connected(from.area, to.area), portals.connected(to.area, from.area));
        map.leaves_touching(Bounds::new(start, start).grown(100.0));
    }
    true
}
