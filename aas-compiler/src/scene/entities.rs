//! The entities that bear on navigation, read as id's game reads them.

use q3_botlib::navigation::{MapEntities, MapEntity};
use q3_collision::{Map, ModelId};
use q3_convex::{DVec3, Extent, Plane, widen};
use rustc_hash::FxHashMap;

use super::{Fill, Traits};
use crate::limits::WORLD_EDGE;
use crate::player::USUAL_GRAVITY;

/// The speed at which a player leaves a teleporter.
const EXIT_SPEED: f64 = 400.0;
/// How many entities are followed from one trigger. Relays can form a loop.
const MAX_TARGETS: usize = 64;
/// Real maps have a few dozen. Each ladder is compared with all that came before it.
const MAX_DEVICES: usize = 4096;
/// The spawn flag of a teleporter for spectators alone, and of a hurting trigger that starts off.
const INACTIVE: i32 = 1;

pub enum Device {
    JumpPad {
        velocity: DVec3,
    },
    /// The game picks one of the exits at random. Each is a place and a velocity.
    Teleporter {
        exits: Vec<(DVec3, DVec3)>,
    },
    Ladder {
        wall: Plane,
        extent: Extent,
    },
}

pub enum Ride {
    /// It rests this far below where it was drawn, and rises when a player steps on it.
    Lift { height: f64, speed: f64 },
    /// It swings this far to each side of where it was drawn, and back, in `period` seconds.
    Bobbing { axis: usize, reach: f64, period: f64 },
}

pub struct Mover {
    pub model: u8,
    /// Where it was drawn.
    pub extent: Extent,
    pub ride: Ride,
    /// The teams whose bots the mapper keeps off it.
    pub closed_to: Traits,
}

pub struct Entities {
    pub gravity: f64,
    pub devices: Vec<Device>,
    pub movers: Vec<Mover>,
    pub spawn_points: Vec<DVec3>,
    pub items: Vec<DVec3>,
}

/// A model that takes up space, its origin, and what fills it if its own brushes do not say.
type Placed = (ModelId, DVec3, Option<Fill>);

pub fn is_spawn_point(class: &[u8]) -> bool {
    let ends_with = |end: &str| class.ends_with(end.as_bytes());
    matches!(class, b"info_player_deathmatch" | b"info_player_start")
        || class.starts_with(b"team_CTF_") && (ends_with("player") || ends_with("spawn"))
}

pub fn is_item(class: &[u8]) -> bool {
    let starts_with = |start: &str| class.starts_with(start.as_bytes());
    ["weapon_", "ammo_", "item_", "holdable_"].into_iter().any(starts_with)
        && class != b"item_botroam"
        || starts_with("team_CTF_") && class.ends_with(b"flag")
}

impl Entities {
    pub fn read(map: &Map) -> (Self, Vec<Placed>) {
        let all = MapEntities::parse(map.entity_text());
        let mut named: FxHashMap<Vec<u8>, Vec<MapEntity<'_>>> = FxHashMap::default();
        for entity in all.iter() {
            if let Some(name) = entity.text("targetname") {
                named.entry(name.to_ascii_lowercase()).or_default().push(entity);
            }
        }
        let origins = |is_wanted: fn(&[u8]) -> bool| {
            all.iter().filter(|entity| is_wanted(entity.class())).map(origin).collect()
        };
        let gravity = all.get(1).and_then(|world| number(world, "gravity"));
        let entities = Self {
            gravity: gravity.filter(|&gravity| gravity >= 1.0).unwrap_or(USUAL_GRAVITY),
            devices: Vec::new(),
            movers: Vec::new(),
            spawn_points: origins(is_spawn_point),
            items: origins(is_item),
        };
        let mut reader = Reader { map, named, entities };
        let placed = all.iter().filter_map(|entity| reader.place(entity)).collect();
        (reader.entities, placed)
    }

    fn add(&mut self, traits: Traits, device: Device) -> Option<Fill> {
        let number = Some(self.devices.len()).filter(|&number| number < MAX_DEVICES)?;
        self.devices.push(device);
        Some(Fill { traits, device: Some(number as u16), door: 0 })
    }

    /// Rungs that touch on one wall make one ladder.
    pub fn add_ladder(&mut self, own_wall: Plane, rung: Extent) -> Option<Fill> {
        for (number, device) in (0..).zip(&mut self.devices) {
            if let Device::Ladder { wall, extent } = device
                && *wall == own_wall
                && extent.touches(&rung)
            {
                *extent = extent.union(rung);
                return Some(Fill { traits: Traits::LADDER, device: Some(number), door: 0 });
            }
        }
        self.add(Traits::LADDER, Device::Ladder { wall: own_wall, extent: rung })
    }
}

struct Reader<'a> {
    map: &'a Map,
    named: FxHashMap<Vec<u8>, Vec<MapEntity<'a>>>,
    entities: Entities,
}

impl<'a> Reader<'a> {
    fn place(&mut self, entity: MapEntity<'a>) -> Option<Placed> {
        let is_inline = entity.text("model")?.starts_with(b"*");
        let model =
            self.map.model(entity.model()?).filter(|&it| is_inline && it != ModelId::WORLD)?;
        // The map's bounds have a unit to spare on each side.
        let extent = Extent::from(self.map.model_bounds(model)).grown(DVec3::NEG_ONE);
        let extent =
            Some(extent.moved(origin(entity))).filter(|it| is_sane(it.min) && is_sane(it.max))?;
        let flags = entity.int("spawnflags").unwrap_or(0);
        let model_number = model.index() as u8;
        let fill = match entity.class() {
            b"func_static" => None,
            // A bot that knew of this door would stop far away, and shoot at what it cannot see.
            b"func_door" if number(entity, "health").is_some() => Some(Traits::GATE.into()),
            b"func_door" if entity.text("targetname").is_some() => {
                Some(Fill { door: model_number, ..Traits::GATE.into() })
            }
            b"trigger_hurt" if flags & INACTIVE == 0 => Some(hurt(entity)),
            b"trigger_push" => Some(self.jump_pad(self.throw(entity, extent.centre())?)?),
            b"trigger_teleport" if flags & INACTIVE == 0 => Some(self.teleporter(entity)?),
            b"trigger_multiple" => Some(self.effect_of(entity)?),
            _ => {
                let (ride, closed_to) = (ride(entity, extent, flags)?, closed_to(entity));
                self.entities.movers.push(Mover { model: model_number, extent, ride, closed_to });
                return None;
            }
        };
        Some((model, origin(entity), fill))
    }

    fn targets(&self, entity: MapEntity<'a>) -> &[MapEntity<'a>] {
        let found = entity.text("target").and_then(|it| self.named.get(&it.to_ascii_lowercase()));
        found.map_or(&[], |targets| &targets[..targets.len().min(MAX_TARGETS)])
    }

    /// What a trigger does to the player who touches it, through any relays.
    fn effect_of(&mut self, trigger: MapEntity<'a>) -> Option<Fill> {
        let mut fired = self.targets(trigger).to_vec();
        for next in 0..MAX_TARGETS {
            let target = *fired.get(next)?;
            match target.class() {
                b"target_teleporter" => return self.teleporter(target),
                b"target_kill" => return Some(hurt(trigger)),
                b"target_push" => {
                    let speed = number(target, "speed").unwrap_or(1000.0);
                    let aimed = self.throw(target, origin(target));
                    return self.jump_pad(aimed.unwrap_or_else(|| push_direction(target) * speed));
                }
                b"target_relay" => fired.extend(self.targets(target)),
                _ => {}
            }
        }
        None
    }

    /// The velocity with which a flight from `start` peaks at the entity's target.
    fn throw(&self, entity: MapEntity<'a>, start: DVec3) -> Option<DVec3> {
        let to_peak = origin(*self.targets(entity).first()?) - start;
        let seconds = (2.0 * to_peak.z / self.entities.gravity).sqrt();
        (seconds > 0.0).then(|| (to_peak / seconds).with_z(seconds * self.entities.gravity))
    }

    fn jump_pad(&mut self, velocity: DVec3) -> Option<Fill> {
        self.entities.add(Traits::JUMP_PAD, Device::JumpPad { velocity })
    }

    fn teleporter(&mut self, entity: MapEntity<'a>) -> Option<Fill> {
        let exit = |&it: &MapEntity<'_>| (origin(it) + DVec3::Z, forward(angles(it)) * EXIT_SPEED);
        let exits: Vec<_> = self.targets(entity).iter().map(exit).collect();
        exits.first()?;
        self.entities.add(Traits::TELEPORTER, Device::Teleporter { exits })
    }
}

fn ride(entity: MapEntity<'_>, extent: Extent, flags: i32) -> Option<Ride> {
    let value = |key: &str, default: f64| number(entity, key).unwrap_or(default);
    match entity.class() {
        b"func_plat" => {
            // The game measures the lift with its spare unit on each side.
            let height = value("height", extent.size().z + 2.0 - value("lip", 8.0));
            Some(Ride::Lift { height, speed: value("speed", 200.0).abs() })
        }
        b"func_bobbing" => Some(Ride::Bobbing {
            // The first flag means x, the second y, and neither means z.
            axis: flags.trailing_zeros().min(2) as usize,
            reach: value("height", 32.0),
            period: value("speed", 4.0).abs(),
        }),
        _ => None,
    }
}

/// A trigger that is marked with a team hurts only that team.
fn hurt(entity: MapEntity<'_>) -> Fill {
    Some(closed_to(entity)).filter(|teams| !teams.is_empty()).unwrap_or(Traits::LAVA).into()
}

fn closed_to(entity: MapEntity<'_>) -> Traits {
    match entity.int("bot_notteam") {
        Some(1) => Traits::NOT_TEAM_1,
        Some(2) => Traits::NOT_TEAM_2,
        _ => Traits::empty(),
    }
}

/// A key's value, unless it is zero or makes no sense.
fn number(entity: MapEntity<'_>, key: &str) -> Option<f64> {
    entity.float(key).map(f64::from).filter(|&value| value != 0.0 && value.abs() < WORLD_EDGE)
}

fn is_sane(vector: DVec3) -> bool {
    vector.abs().cmple(DVec3::splat(WORLD_EDGE)).all()
}

fn vector(entity: MapEntity<'_>, key: &str) -> Option<DVec3> {
    entity.vector(key).map(widen).filter(|&vector| is_sane(vector))
}

fn origin(entity: MapEntity<'_>) -> DVec3 {
    vector(entity, "origin").unwrap_or_default()
}

/// Pitch, yaw and roll.
fn angles(entity: MapEntity<'_>) -> DVec3 {
    vector(entity, "angles").unwrap_or(DVec3::Y * number(entity, "angle").unwrap_or(0.0))
}

/// The `libm` crate gives the same sines on every platform, which the system's library does not.
fn forward(angles: DVec3) -> DVec3 {
    let [(dip, level), (y, x)] = [angles.x, angles.y].map(|it| libm::sincos(it.to_radians()));
    DVec3::new(level * x, level * y, -dip)
}

/// Editors write a yaw of -1 for up and -2 for down.
fn push_direction(entity: MapEntity<'_>) -> DVec3 {
    match angles(entity).to_array() {
        [0.0, -1.0, 0.0] => DVec3::Z,
        [0.0, -2.0, 0.0] => DVec3::NEG_Z,
        _ => forward(angles(entity)),
    }
}
