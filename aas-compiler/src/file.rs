//! Writes version 5 of the AAS format. `botlib/src/navigation/file.rs` describes it.
//!
//! Like the files that games ship, it has no faces but those of ladders: bots read no others.
//! Areas, links, nodes, portals and clusters count from 1, after a blank record.

use q3_abi::bot::{AreaContents, AreaFlags, Presence};
use q3_botlib::navigation::TravelKind;
use q3_convex::{DVec3, Extent, Index, Plane, Polygon, least_by, narrow};
use rustc_hash::FxHashMap;

use crate::areas::Area;
use crate::clusters::{Clusters, Home};
use crate::links::Link;
use crate::player::{CROUCHING, STANDING};
use crate::scene::{Device, Entities, Fill, Traits};
use crate::space::{Child, Space};

const VERSION: u32 = 5;
/// The contents of an area with a door in it. Its top byte then holds the door's model.
const MOVER: u32 = 0x400;
/// The flags of a face that is solid and can be climbed.
const LADDER_FACE: usize = 0x3;
/// How far a bot that has strayed may be from the floor that it is sent back to.
const STRAY_RANGE: f64 = 64.0;

/// The lumps, in the order of the file.
#[derive(Clone, Copy)]
enum Part {
    Postures,
    Vertices,
    Planes,
    Edges,
    FaceEdges,
    Faces,
    AreaFaces,
    Shapes,
    Areas,
    Links,
    Nodes,
    Portals,
    ClusterPortals,
    Clusters,
}

/// How many words a record of each lump has, and whether the lump begins with a blank one.
const RECORDS: [(usize, bool); 14] = [
    (8, false),
    (3, true),
    (5, false),
    (2, true),
    (1, true),
    (6, true),
    (1, true),
    (12, true),
    (7, true),
    (11, true),
    (3, true),
    (5, true),
    (1, false),
    (4, true),
];

#[derive(Default)]
struct Lump(Vec<u32>);

impl Lump {
    fn numbers<const N: usize>(&mut self, numbers: [usize; N]) -> &mut Self {
        self.signed(numbers.map(|number| number as i32))
    }

    fn signed<const N: usize>(&mut self, numbers: [i32; N]) -> &mut Self {
        self.0.extend(numbers.map(i32::cast_unsigned));
        self
    }

    fn points<const N: usize>(&mut self, points: [DVec3; N]) -> &mut Self {
        self.0.extend(points.into_iter().flat_map(|it| narrow(it).to_array().map(f32::to_bits)));
        self
    }
}

struct Writer {
    lumps: [Lump; 14],
    /// The number of each plane, by its words.
    planes: FxHashMap<[u32; 4], usize>,
}

pub fn write(
    checksum: i32,
    space: &Space,
    areas: &[Area],
    links: &[Vec<Link>],
    clusters: &Clusters,
    entities: &Entities,
) -> Vec<u8> {
    let lumps = RECORDS.map(|(words, has_blank)| Lump(vec![0; words * usize::from(has_blank)]));
    let mut writer = Writer { lumps, planes: FxHashMap::default() };
    for (presence, body) in [(Presence::STANDING, STANDING), (Presence::CROUCHING, CROUCHING)] {
        writer
            .to(Part::Postures)
            .numbers([presence.bits() as usize, 0])
            .points([body.min, body.max]);
    }
    writer.node(space, space.root);
    let first_links = writer.links(areas, links);
    for (number, area) in areas.iter().enumerate() {
        writer.shape(number, area, entities);
        writer.area(area, clusters.homes[number], [links[number].len(), first_links[number]]);
    }
    writer.clusters(clusters);
    writer.finish(checksum)
}

impl Writer {
    fn to(&mut self, part: Part) -> &mut Lump {
        &mut self.lumps[part as usize]
    }

    /// The number that the next record of a lump will have.
    fn next(&self, part: Part) -> usize {
        self.lumps[part as usize].0.len() / RECORDS[part as usize].0
    }

    /// A plane is stored beside its reverse, and the one that faces along its main axis is first.
    fn plane(&mut self, plane: Plane) -> usize {
        let axis = plane.normal.abs().max_position();
        let is_reversed = plane.normal[axis] < 0.0;
        let first = if is_reversed { -plane } else { plane };
        let words = |it: Plane| {
            [it.normal.x, it.normal.y, it.normal.z, it.distance]
                .map(|part| (part as f32 + 0.0).to_bits())
        };
        let next = self.next(Part::Planes);
        let number = *self.planes.entry(words(first)).or_insert(next);
        for side in [first, -first].into_iter().filter(|_| number == next) {
            self.to(Part::Planes).0.extend(words(side));
            self.to(Part::Planes).numbers([if plane.is_axial() { axis } else { axis + 3 }]);
        }
        number + usize::from(is_reversed)
    }

    /// Gives a node's number, minus an area's, or 0 for solid. A node with one area is left out.
    fn node(&mut self, space: &Space, child: Child) -> i32 {
        let node = match child {
            Child::Node(number) => &space.nodes[number as usize],
            Child::Leaf(number) => {
                return space.leaves[number as usize].area.map_or(0, |area| -1 - area as i32);
            }
        };
        let (number, start) = (self.next(Part::Nodes), self.to(Part::Nodes).0.len());
        self.to(Part::Nodes).numbers([0; 3]);
        let [front, back] = node.children.map(|child| self.node(space, child));
        if front == back {
            self.to(Part::Nodes).0.truncate(start);
            return front;
        }
        let record = [self.plane(node.plane) as i32, front, back].map(i32::cast_unsigned);
        self.to(Part::Nodes).0[start..start + 3].copy_from_slice(&record);
        number as i32
    }

    /// Gives the number of each area's first link. A bot in an area without links tries that one
    /// all the same, so such an area names a walk nearby, which brings the bot back to a floor.
    fn links(&mut self, areas: &[Area], links: &[Vec<Link>]) -> Vec<usize> {
        let (mut firsts, mut walks) = (Vec::new(), Vec::new());
        for exits in links {
            firsts.push(self.next(Part::Links));
            for link in exits {
                if link.kind == TravelKind::Walk && !areas[link.to].fill.is(Traits::HARMFUL) {
                    walks.push((self.next(Part::Links), link.start));
                }
                let closed = |team: Traits| usize::from(link.closed_to.contains(team));
                let teams = closed(Traits::NOT_TEAM_1) << 24 | closed(Traits::NOT_TEAM_2) << 25;
                let time = ((link.seconds * 100.0) as u16).max(1);
                let record = self.to(Part::Links).numbers([link.to + 1]).signed(link.mover);
                record
                    .points([link.start, link.end])
                    .numbers([link.kind as usize | teams, time.into()]);
            }
        }
        let index = Index::new(walks.iter().map(|&(_, start)| Extent::new(start, start)));
        for (number, area) in areas.iter().enumerate().filter(|&(it, _)| links[it].is_empty()) {
            let foot = area.centre.with_z(area.extent.min.z);
            let near = index.touching(area.extent.grown(DVec3::splat(STRAY_RANGE)));
            let nearest = least_by(near, |&walk| walks[walk].1.distance_squared(foot));
            firsts[number] = nearest.map_or(0, |walk| walks[walk].0);
        }
        firsts
    }

    fn shape(&mut self, number: usize, area: &Area, entities: &Entities) {
        let first_face = self.next(Part::AreaFaces);
        if let Some(device) = area.fill.device
            && let Device::Ladder { wall, extent } = &entities.devices[usize::from(device)]
            && let sides = extent.grown(DVec3::ONE).planes().collect::<Vec<_>>()
            && let Some(face) = Polygon::covering(&-*wall, extent).behind(&sides)
        {
            self.ladder(number, *wall, &face);
        }
        let face_count = self.next(Part::AreaFaces) - first_face;
        let record =
            self.to(Part::Shapes).numbers([number + 1, face_count, first_face * face_count]);
        record.points([area.extent.min, area.extent.max, area.centre]);
    }

    /// Its corners run clockwise as a climber sees them.
    fn ladder(&mut self, area: usize, wall: Plane, face: &Polygon) {
        let (number, plane, first_edge) =
            (self.next(Part::Faces), self.plane(wall), self.next(Part::FaceEdges));
        for (from, to) in face.edges() {
            let (vertex, edge) = (self.next(Part::Vertices), self.next(Part::Edges));
            self.to(Part::Vertices).points([from, to]);
            self.to(Part::Edges).numbers([vertex, vertex + 1]);
            self.to(Part::FaceEdges).numbers([edge]);
        }
        self.to(Part::Faces).numbers([
            plane,
            LADDER_FACE,
            face.corners.len(),
            first_edge,
            area + 1,
            0,
        ]);
        self.to(Part::AreaFaces).numbers([number]);
    }

    fn area(&mut self, area: &Area, home: Home, links: [usize; 2]) {
        let mut flags = AreaFlags::empty();
        flags.set(AreaFlags::GROUNDED, area.has_floor());
        flags.set(AreaFlags::LADDER, area.fill.is(Traits::LADDER));
        flags.set(AreaFlags::LIQUID, area.fill.is(Traits::DEEP));
        let mut presence = Presence::CROUCHING;
        presence.set(Presence::STANDING, !area.fill.is(Traits::LOW));
        let (cluster, slot) = match home {
            Home::None => (0, 0),
            Home::Cluster { cluster, slot } => (cluster as i32 + 1, slot),
            Home::Portal(portal) => (-1 - portal as i32, 0),
        };
        let traits = [contents(area.fill, cluster < 0), flags.bits(), presence.bits()];
        self.to(Part::Areas).0.extend(traits);
        self.to(Part::Areas).signed([cluster]).numbers([slot]).numbers(links);
    }

    fn clusters(&mut self, clusters: &Clusters) {
        for portal in &clusters.portals {
            let [(front, front_slot), (back, back_slot)] = portal.slots;
            self.to(Part::Portals).numbers([
                portal.area + 1,
                front + 1,
                back + 1,
                front_slot,
                back_slot,
            ]);
        }
        for cluster in &clusters.all {
            let (size, first_portal) = (cluster.areas.len(), self.next(Part::ClusterPortals));
            self.to(Part::Clusters).numbers([size, size, cluster.portals.len(), first_portal]);
            for portal in &cluster.portals {
                self.to(Part::ClusterPortals).numbers([portal + 1]);
            }
        }
    }

    fn finish(self, checksum: i32) -> Vec<u8> {
        let mut directory = vec![checksum.cast_unsigned()];
        let mut offset = 4 * (3 + 2 * self.lumps.len() as u32);
        for Lump(words) in &self.lumps {
            directory.extend([offset, 4 * words.len() as u32]);
            offset += 4 * words.len() as u32;
        }
        let directory = directory.into_iter().flat_map(u32::to_le_bytes);
        let scrambled = directory.zip(0_u8..).map(|(byte, at)| byte ^ at.wrapping_mul(119));
        let lumps = self.lumps.iter().flat_map(|lump| &lump.0).flat_map(|word| word.to_le_bytes());
        b"EAAS".iter().copied().chain(VERSION.to_le_bytes()).chain(scrambled).chain(lumps).collect()
    }
}

fn contents(fill: Fill, is_portal: bool) -> u32 {
    let marks = [
        (Traits::LAVA, AreaContents::LAVA),
        (Traits::SLIME, AreaContents::SLIME),
        (Traits::TELEPORTER, AreaContents::TELEPORTER),
        (Traits::JUMP_PAD, AreaContents::JUMP_PAD),
        (Traits::DO_NOT_ENTER, AreaContents::DO_NOT_ENTER),
        (Traits::NOT_TEAM_1, AreaContents::NOT_TEAM_1),
        (Traits::NOT_TEAM_2, AreaContents::NOT_TEAM_2),
    ];
    let mut contents: AreaContents =
        marks.into_iter().filter(|it| fill.is(it.0)).map(|it| it.1).collect();
    // Routing takes an area with water for harmless, whatever else is in it.
    contents.set(AreaContents::WATER, fill.is(Traits::WATER) && !fill.is(Traits::HARMFUL));
    contents.set(AreaContents::CLUSTER_PORTAL, is_portal);
    contents.bits() | if fill.door == 0 { 0 } else { MOVER | u32::from(fill.door) << 24 }
}
