//! A map made of boxes, with one spawn point and one item.

use q3_aas_compiler::{Error, Survey, compile};
use q3_abi::bot::TravelFlags;
use q3_base::{Bounds, Vec3};
use q3_botlib::navigation::{Link, TravelKind};
use q3_collision::Lump;

use crate::builder::{Bsp, v};

/// The surface flags and contents of a brush.
pub type Shader = [i32; 2];
pub const STONE: Shader = [0, 0x1];
pub const LADDER: Shader = [0x8, 0x1];
pub const LAVA: Shader = [0, 0x8];
pub const SLIME: Shader = [0, 0x10];
pub const WATER: Shader = [0, 0x20];
pub const CLUSTER_PORTAL: Shader = [0, 0x10_0000];
pub const DO_NOT_ENTER: Shader = [0, 0x20_0000];
pub const BOT_CLIP: Shader = [0, 0x40_0000];

/// The part of the corridor between two distances along it, and two heights.
pub fn slab([west, east]: [i32; 2], [bottom, top]: [i32; 2]) -> Bounds {
    Bounds::new(v(west as f32, -128.0, bottom as f32), v(east as f32, 128.0, top as f32))
}

#[derive(Clone, Default)]
pub struct Site {
    pub brushes: Vec<(Bounds, Shader)>,
    pub models: Vec<Bounds>,
    pub entities: String,
    /// Zero means the usual.
    pub gravity: i32,
}

impl Site {
    /// A sealed corridor from x = 0 to 1024, above a pit of lava. The spawn point stands on a floor
    /// at height 0 that ends at `gap[0]`. The item lies on one at `height` that begins at `gap[1]`.
    pub fn corridor(gap: [i32; 2], height: i32) -> Self {
        let side = |y: f32| slab([0, 1024], [-512, 768]).translated(Vec3::new(0.0, y, 0.0));
        let shell = [
            slab([-16, 0], [-512, 768]),
            slab([1024, 1040], [-512, 768]),
            side(-256.0),
            side(256.0),
        ];
        let floors = [slab([0, gap[0]], [-512, 0]), slab([gap[1], 1024], [-512, height])];
        let lids = [slab([0, 1024], [-528, -512]), slab([0, 1024], [768, 784])];
        let brushes = shell.into_iter().chain(floors).chain(lids).map(|it| (it, STONE)).collect();
        // A nook at each end gives each floor a second area, and so a link.
        Self { brushes, ..Self::default() }
            .brush(Bounds::new(v(0.0, 64.0, 0.0), v(64.0, 128.0, 768.0)), STONE)
            .brush(Bounds::new(v(960.0, 64.0, -512.0), v(1024.0, 128.0, 768.0)), STONE)
            .brush(slab([0, 1024], [-512, -480]), LAVA)
            .entity("classname info_player_deathmatch origin \"100 0 32\"")
            .entity(&format!("classname item_quad origin \"900 0 {}\"", height + 24))
    }

    /// The corridor with a level floor throughout.
    pub fn level() -> Self {
        Self::corridor([512, 512], 0)
    }

    pub fn brush(mut self, bounds: Bounds, shader: Shader) -> Self {
        self.brushes.push((bounds, shader));
        self
    }

    pub fn entity(mut self, keys: &str) -> Self {
        self.entities += &format!("{{ {keys} }}\n");
        self
    }

    pub fn model(mut self, bounds: Bounds, keys: &str) -> Self {
        self.models.push(bounds);
        let number = self.models.len();
        self.entity(&format!("model *{number} {keys}"))
    }

    /// Its tree calls all of space inside, as that of a map with a leak does.
    pub fn bsp(&self) -> Bsp {
        let (mut bsp, count) = (Bsp::default(), self.brushes.len() as i32);
        let text = format!(
            "{{ classname worldspawn gravity {} }} {}\0\0\0\0",
            self.gravity, self.entities
        );
        bsp.lump(Lump::Entities)
            .extend(text.as_bytes().as_chunks().0.iter().map(|it| i32::from_le_bytes(*it)));
        let mut shaders = Vec::new();
        for (bounds, shader) in
            self.brushes.iter().copied().chain(self.models.iter().map(|&it| (it, STONE)))
        {
            if !shaders.contains(&shader) {
                shaders.push(shader);
            }
            bsp.brush(bounds, shaders.iter().position(|&it| it == shader).unwrap() as i32, None);
        }
        for shader in shaders.into_iter().chain([STONE]) {
            bsp.lump(Lump::Shaders).extend([0; 16].into_iter().chain(shader));
        }
        bsp.node(v(1.0, 0.0, 0.0), 0.0, [!0, !0]);
        bsp.leaf(0, &(0..count).collect::<Vec<_>>(), &[]);
        bsp.model(Bounds::POINT.grown(2048.0), 0, count);
        (count..).zip(&self.models).for_each(|(brush, &bounds)| bsp.model(bounds, brush, 1));
        bsp
    }

    pub fn survey(&self) -> Result<Survey, Error> {
        let map = self.bsp().load();
        Survey::new(&map, 7, &compile(&map, 7, 1, |_| {})?)
    }

    /// The links from the spawn point to the item, for a bot that also accepts `extra` travel.
    pub fn route_with(&self, extra: TravelFlags) -> Option<Vec<Link>> {
        let Survey { mut navigation, spawn_points, items } = self.survey().unwrap();
        let (mut area, goal, allowed) =
            (spawn_points[0].area, items[0].area, Survey::USUAL_TRAVEL | extra);
        let mut route = Vec::new();
        while area != goal {
            let links: Vec<Link> =
                navigation.area(area).links().map(|it| *navigation.link(it).unwrap()).collect();
            let times = links.into_iter().filter_map(|link| {
                allowed.contains(link.needs | navigation.area(link.to).needs).then_some(())?;
                Some((
                    navigation.travel_time(link.to, Some(link.end), goal, allowed)?
                        + i32::from(link.time),
                    link,
                ))
            });
            let (_, link) = times.min_by_key(|it| it.0)?;
            route.push(link);
            area = link.to;
            assert!(route.len() < 100, "the route has a loop");
        }
        Some(route)
    }

    /// What a bot does on its way besides walking, if it has a way.
    pub fn feats(&self) -> Option<Vec<TravelKind>> {
        Some(feats(&self.route_with(TravelFlags::empty())?))
    }
}

pub fn feats(route: &[Link]) -> Vec<TravelKind> {
    let mut kinds: Vec<_> =
        route.iter().map(|it| it.kind).filter(|&it| it != TravelKind::Walk).collect();
    kinds.dedup();
    kinds
}
