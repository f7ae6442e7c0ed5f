//! Who can see what, in one frame.
//!
//! What geometry allows depends only on the viewer's cluster and area, so it is worked out once for
//! each such pair. The few entities that are meant for some clients only, and portals that add a
//! second point of view, are then applied for each viewer.

use q3_abi::{EntityFlags, EntityNum};
use q3_base::Vec3;
use q3_collision::{AreaBits, Leaf};
use q3_net::AreaMask;
use q3_net::limits::MAX_SNAPSHOT_ENTITIES;

use super::{EntitySet, Outlook};
use crate::world::{Entity, Placement, World};

/// A point of view.
#[derive(Clone, Copy, Debug, Default)]
pub struct Viewer {
    /// Whose eyes. A spectator borrows those of the player that it follows.
    pub client: i32,
    /// Where they are.
    pub eye: Vec3,
}

/// An entity that is not for everyone.
struct Restriction {
    entity: EntityNum,
    flags: EntityFlags,
    /// A client's number, or a mask of them.
    clients: i32,
}

impl Restriction {
    const FLAGS: EntityFlags = EntityFlags::SINGLE_CLIENT
        .union(EntityFlags::NOT_SINGLE_CLIENT)
        .union(EntityFlags::CLIENT_MASK);

    fn hides_from(&self, client: i32) -> bool {
        let in_mask = (0..32).contains(&client) && self.clients >> client & 1 != 0;
        self.flags.contains(EntityFlags::SINGLE_CLIENT) && self.clients != client
            || self.flags.contains(EntityFlags::NOT_SINGLE_CLIENT) && self.clients == client
            || self.flags.contains(EntityFlags::CLIENT_MASK) && !in_mask
    }
}

/// A mirror or camera.
struct Portal {
    entity: EntityNum,
    origin: Vec3,
    /// How near the viewer must be; zero for any distance.
    range: f32,
    camera: Vec3,
}

/// The entities of one frame, sorted by how they become visible.
#[derive(Default)]
pub struct Scene {
    broadcast: EntitySet,
    placed: Vec<(EntityNum, Placement)>,
    restrictions: Vec<Restriction>,
    portals: Vec<Portal>,
    /// The players that also see from a second point.
    second_eyes: Vec<Viewer>,
    visible_from_leaf: Vec<(Leaf, EntitySet)>,
    /// What each slot sees, and a bit for each for which that is of this frame. They are kept only
    /// if an onlooker will ask again.
    pub(super) outlooks: Vec<Outlook>,
    pub(super) has_outlook: Option<u64>,
}

impl Scene {
    /// Takes in the world as it is now, and gives the entities that anyone may be sent.
    pub fn capture(&mut self, world: &mut World) -> EntitySet {
        self.broadcast = EntitySet::default();
        self.placed.clear();
        self.restrictions.clear();
        self.portals.clear();
        self.second_eyes.clear();
        self.visible_from_leaf.clear();
        self.has_outlook = None;

        let mut all = EntitySet::default();
        for (number, entity) in world.data.linked() {
            let flags = entity.field(|e| &e.shared.flags).get();
            if flags.contains(EntityFlags::NO_CLIENT) {
                continue;
            }
            entity.field(|e| &e.state.number).set(number.get());
            all.insert(number);
            self.note_exceptions(number, entity, flags);
            if flags.contains(EntityFlags::BROADCAST) {
                self.broadcast.insert(number);
            } else {
                self.placed.push((number, world.placements.of(number, &world.map).clone()));
            }
        }
        all
    }

    fn note_exceptions(&mut self, number: EntityNum, entity: Entity<'_>, flags: EntityFlags) {
        if flags.intersects(Restriction::FLAGS) {
            let clients = entity.field(|e| &e.shared.single_client).get();
            self.restrictions.push(Restriction { entity: number, flags, clients });
        }
        if flags.contains(EntityFlags::PORTAL) && !flags.contains(EntityFlags::BROADCAST) {
            let state = entity.field(|e| &e.state).get();
            self.portals.push(Portal {
                entity: number,
                origin: state.origin,
                range: state.generic1 as f32,
                camera: state.origin2,
            });
        }
        if flags.contains(EntityFlags::SELF_PORTAL) {
            let eye = entity.field(|e| &e.shared.spare_state.origin2).get();
            self.second_eyes.push(Viewer { client: number.get(), eye });
        }
    }

    /// The entities that `viewer` is sent, and the areas that are shut off from it.
    pub fn look(&mut self, viewer: Viewer, world: &World) -> Outlook {
        let restricted =
            self.restrictions.iter().filter(|restriction| restriction.hides_from(viewer.client));
        // A client makes its own entity from its player state.
        let hidden: EntitySet =
            restricted.map(|it| it.entity).chain(EntityNum::new(viewer.client)).collect();
        let second_eyes = self.second_eyes.iter().filter(|second| second.client == viewer.client);
        let mut further_eyes: Vec<Vec3> = second_eyes.map(|second| second.eye).collect();

        let (mut seen, mut areas, mut area_bytes) = (EntitySet::default(), AreaBits::default(), 0);
        let mut next_eye = Some(viewer.eye);
        while let Some(eye) = next_eye {
            let leaf = world.map.leaf_at(eye);
            area_bytes = world.portals.add_area_bits(leaf.area, &mut areas);
            let found = self.visible_from(leaf, world) - hidden - seen;
            seen |= found;
            let is_open = |portal: &&Portal| {
                found.contains(portal.entity)
                    && (portal.range == 0.0
                        || (portal.origin - eye).length_squared() <= portal.range * portal.range)
            };
            further_eyes.extend(self.portals.iter().filter(is_open).map(|portal| portal.camera));
            next_eye = further_eyes.pop();
        }
        if seen.count() > MAX_SNAPSHOT_ENTITIES {
            seen = seen.iter().take(MAX_SNAPSHOT_ENTITIES).collect();
        }
        Outlook {
            entities: seen,
            hidden_areas: AreaMask::new(&areas.map(|open| !open)[..area_bytes]),
        }
    }

    /// The part of what `client` has `seen` that is neither broadcast nor in sight of a further eye.
    pub fn only_in_plain_view(&mut self, seen: EntitySet, client: i32, world: &World) -> EntitySet {
        let cameras = self.portals.iter().filter(|it| seen.contains(it.entity)).map(|it| it.camera);
        let own = self.second_eyes.iter().filter(|it| it.client == client).map(|it| it.eye);
        let eyes: Vec<Vec3> = cameras.chain(own).collect();
        eyes.into_iter().fold(seen - self.broadcast, |left, eye| {
            left - self.visible_from(world.map.leaf_at(eye), world)
        })
    }

    fn visible_from(&mut self, leaf: Leaf, world: &World) -> EntitySet {
        if let Some((_, known)) = self.visible_from_leaf.iter().find(|(other, _)| *other == leaf) {
            return *known;
        }
        let clusters = world.map.visible_from(leaf.cluster);
        let visible = self
            .placed
            .iter()
            .filter(|(_, placement)| placement.is_visible(clusters, leaf.area, &world.portals));
        let set = self.broadcast | visible.map(|&(entity, _)| entity).collect();
        self.visible_from_leaf.push((leaf, set));
        set
    }
}
