//! What moves a player faster than legs can: jump pads, teleporters and pushers.
//!
//! The game shows clients its jump pads and teleporters, so that they can predict them. Where a
//! teleporter leads, and which plain triggers push or teleport, is only in the map's entity text.

use q3_botlib::navigation::{MapEntities, MapEntity};
use q3_collision::Map;
use q3_convex::{DVec3, Extent, widen};
use q3_server::Sightlines;
use rustc_hash::FxHashMap;

use crate::id;

/// Each frame tries every device. With more than this, the whole map counts as one that may send a
/// player anywhere.
const MAX_DEVICES: usize = 1024;

/// What a trigger does to a player who touches it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// It sets this velocity, and the client predicts that.
    Launch(DVec3),
    /// It sets a velocity of this size, and the client learns of it late.
    Push(f64),
    Teleport(DVec3),
    /// It may put the player anywhere.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Device {
    pub trigger: Extent,
    pub effect: Effect,
}

#[derive(Default)]
pub struct Devices {
    /// Those of the entity text, and then those that the game shows in this frame.
    all: Vec<Device>,
    /// The model of each of the first kind.
    models: Vec<i32>,
}

/// The entities that bear each `targetname`.
struct Names<'a>(FxHashMap<Vec<u8>, Vec<MapEntity<'a>>>);

impl<'a> Names<'a> {
    fn targets_of(
        &self,
        entity: MapEntity<'_>,
    ) -> impl Iterator<Item = MapEntity<'a>> + use<'a, '_> {
        let named = entity.text("target").and_then(|name| self.0.get(&name.to_ascii_lowercase()));
        named.into_iter().flatten().copied().take(MAX_DEVICES)
    }

    fn effects_of(&self, entity: MapEntity<'_>) -> Vec<Effect> {
        const USUAL_PUSH: f32 = 1000.0;
        const USUAL_GRAVITY: f64 = 800.0;
        let places = self.targets_of(entity).map(origin_of);
        match &entity.class().to_ascii_lowercase()[..] {
            b"trigger_teleport" | b"target_teleporter" => places.map(Effect::Teleport).collect(),
            // It throws the player so that the top of the flight is at its target.
            b"target_push" if entity.text("target").is_some() => {
                let speed = |way: DVec3| {
                    let time = (2.0 * way.z.max(1.0) / USUAL_GRAVITY).sqrt();
                    (way.truncate().length() / time).max(time * USUAL_GRAVITY)
                };
                places.map(|top| Effect::Push(speed(top - origin_of(entity)))).collect()
            }
            b"target_push" => {
                let speed = entity.float("speed").filter(|it| *it != 0.0).unwrap_or(USUAL_PUSH);
                vec![Effect::Push(speed.abs().into())]
            }
            _ => Vec::new(),
        }
    }
}

fn origin_of(entity: MapEntity<'_>) -> DVec3 {
    widen(entity.vector("origin").unwrap_or_default())
}

impl Devices {
    pub fn read(entities: &MapEntities, map: &Map) -> Self {
        let mut names = Names(FxHashMap::default());
        for entity in entities.iter() {
            if let Some(name) = entity.text("targetname") {
                names.0.entry(name.to_ascii_lowercase()).or_default().push(entity);
            }
        }
        let mut devices = Self::default();
        for entity in entities.iter() {
            let Some((number, model)) = entity.model().and_then(|it| Some((it, map.model(it)?)))
            else {
                continue;
            };
            let trigger = Extent::from(map.model_bounds(model)).moved(origin_of(entity));
            for effect in
                names.targets_of(entity).chain([entity]).flat_map(|it| names.effects_of(it))
            {
                if devices.all.len() == MAX_DEVICES {
                    let trigger = Extent::new(DVec3::MIN, DVec3::MAX);
                    return Self {
                        all: vec![Device { trigger, effect: Effect::Unknown }],
                        models: vec![0],
                    };
                }
                devices.all.push(Device { trigger, effect });
                devices.models.push(number);
            }
        }
        devices
    }

    /// Takes in the jump pads and teleporters of a frame.
    pub fn observe(&mut self, world: &Sightlines<'_>) {
        self.all.truncate(self.models.len());
        let triggers =
            world.entities().filter(|(_, kind)| matches!(*kind, id::JUMP_PAD | id::TELEPORTER));
        self.all.extend(triggers.filter_map(|(number, kind)| {
            let state = world.state(number)?;
            let effect = match kind {
                id::JUMP_PAD => Effect::Launch(widen(state.origin2)),
                _ if self.models.contains(&state.model) => return None,
                _ => Effect::Unknown,
            };
            Some(Device { trigger: world.bounds(number)?.into(), effect })
        }));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Device> {
        self.all.iter()
    }
}
