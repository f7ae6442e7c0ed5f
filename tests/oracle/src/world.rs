//! Questions about collision, visibility and linked entities.

use std::mem::offset_of;

use bytemuck::Zeroable;
use q3_abi::{Contents, EntityNum, EntityShared, SharedEntity, Trace};
use q3_base::{Bounds, Vec3};

use crate::dice::Dice;
use crate::map_files::Bsp;
use crate::relay::ENTITIES;
use crate::script::{Argument, Script, arguments, entity_address, kept_address, room_for};

/// How often each kind of question is asked.
const ROUNDS: usize = 400;

const PLAYER: Bounds = Bounds::new(Vec3::new(-15.0, -15.0, -24.0), Vec3::new(15.0, 15.0, 32.0));
const NOBODY: i32 = EntityNum::NONE.get();

struct Asker<'a> {
    script: &'a mut Script,
    bsp: &'a Bsp,
    dice: Dice,
}

pub fn ask(script: &mut Script, bsp: &Bsp) {
    let mut asker = Asker { script, bsp, dice: Dice(1) };
    for _ in 0..ROUNDS {
        asker.sweep_the_world();
        asker.slide_along_a_surface();
        asker.look_around();
    }
    for number in (0..ENTITIES as i32).cycle().take(ROUNDS) {
        asker.meet_an_entity(number);
    }
}

/// Sets an entity up and links it. Without a model it is a box of this size.
pub fn link(script: &mut Script, number: i32, model: Option<usize>, shared: EntityShared) {
    let (address, mut entity) = (entity_address(number), SharedEntity::zeroed());
    (entity.state.number, entity.shared) = (number, shared);
    script.tell("G_UNLINKENTITY", arguments![address]);
    script.store(address, &entity);
    match model {
        Some(model) => script.tell("G_SET_BRUSH_MODEL", arguments![address, &*format!("*{model}")]),
        None => script.tell("G_LINKENTITY", arguments![address]),
    }
}

impl Asker<'_> {
    fn size(&mut self) -> Bounds {
        let cube = Bounds::POINT.grown(16.0);
        let uneven =
            Bounds::new(cube.min + self.dice.offset(15.0), cube.max + self.dice.offset(15.0));
        self.dice.pick(&[Bounds::POINT, Bounds::POINT, PLAYER, PLAYER, cube, uneven])
    }

    /// The syscall for a sweep of this size, and the contents that stop it.
    fn manner(&mut self, size: Bounds) -> (&'static str, i32) {
        let walls = Contents::SOLID | Contents::PLAYER_CLIP | Contents::BODY;
        let mask =
            self.dice.pick(&[walls, walls, Contents::SOLID | Contents::WATER, Contents::all()]);
        let is_capsule = size != Bounds::POINT && self.dice.one_in(4);
        (if is_capsule { "G_TRACECAPSULE" } else { "G_TRACE" }, mask.bits() as i32)
    }

    fn sweep(&mut self, start: Vec3, end: Vec3, ignored: i32) {
        let size = self.size();
        let (call, mask) = self.manner(size);
        let trace = room_for::<Trace>();
        self.script.ask(call, arguments![trace, start, size.min, size.max, end, ignored, mask]);
    }

    fn near_a_brush(&mut self, margin: f32) -> Vec3 {
        let brush = self.dice.pick(&self.bsp.brushes);
        self.dice.inside(brush.grown(margin))
    }

    fn sweep_the_world(&mut self) {
        for distance in [0.0, 64.0, 8192.0] {
            let (open, walled) = (self.bsp.open_point(&mut self.dice), self.near_a_brush(32.0));
            for start in [open, walled] {
                let end = start + self.dice.offset(distance);
                self.sweep(start, end, NOBODY);
            }
        }
        // Moves along the lines of the mapper's grid tie with the faces and edges of brushes.
        let start = self.bsp.open_point(&mut self.dice).map(|it| (it / 8.0).round() * 8.0);
        let mut end = start;
        end[self.dice.below(3)] += self.dice.pick(&[-512.0, -64.0, 64.0, 512.0]);
        self.sweep(start, end, NOBODY);

        if !self.bsp.curves.is_empty() {
            for distance in [0.0, 48.0, 96.0] {
                let middle = self.dice.pick(&self.bsp.curves) + self.dice.offset(24.0);
                let half = self.dice.offset(distance);
                self.sweep(middle - half, middle + half, NOBODY);
            }
        }
    }

    /// Each sweep starts where the last one stopped, which is within rounding of a surface.
    fn slide_along_a_surface(&mut self) {
        let (origin, size) = (self.bsp.open_point(&mut self.dice), self.size());
        let (call, mask) = self.manner(size);
        let traces = [0, size_of::<Trace>() as i32].map(|offset| kept_address() + offset);
        let mut start = Argument::from(origin);
        for trace in traces.into_iter().cycle().take(4) {
            let end = origin + self.dice.offset(400.0) - Vec3::UP * 200.0;
            self.script.tell(call, arguments![trace, start, size.min, size.max, end, NOBODY, mask]);
            self.script.show::<Trace>(trace);
            start = Argument::Word(trace + offset_of!(Trace, end) as i32);
        }
    }

    /// Both ends of a line of sight are in the open, since ioquake3 otherwise reads before an array.
    fn look_around(&mut self) {
        let point = self.near_a_brush(4.0);
        for point in [point, point.map(f32::round)] {
            self.script.ask("G_POINT_CONTENTS", arguments![point, NOBODY]);
        }
        for call in ["G_IN_PVS", "G_IN_PVS_IGNORE_PORTALS"] {
            let [from, to] = [(); 2].map(|()| self.bsp.open_point(&mut self.dice));
            self.script.ask(call, arguments![from, to]);
        }
    }

    /// Links a box or one of the map's models, moved and perhaps turned, and probes around it.
    fn meet_an_entity(&mut self, number: i32) {
        let model = self.dice.below(self.bsp.models.len());
        let model = (model > 0 && self.dice.one_in(2)).then_some(model);
        let size = match model {
            Some(model) => self.bsp.models[model],
            None => self.size(),
        };
        let turn = self.dice.pick(&[0.0, 0.0, 2.0, 360.0]);
        let middle = (size.min + size.max) * 0.5;
        let origin = self.bsp.open_point(&mut self.dice) - middle;
        let shared = EntityShared {
            size,
            origin,
            angles: self.dice.offset(turn),
            contents: self.dice.pick(&[Contents::BODY, Contents::BODY, Contents::SOLID]),
            owner: self.dice.pick(&[NOBODY, 1]),
            ..EntityShared::zeroed()
        };
        link(self.script, number, model, shared);
        let address = entity_address(number);
        self.script.show::<SharedEntity>(address);

        let space = size.translated(origin);
        for _ in 0..3 {
            let [start, end] = [96.0, 8.0].map(|margin| self.dice.inside(space.grown(margin)));
            let ignored = self.dice.pick(&[NOBODY, NOBODY, number, 1]);
            self.sweep(start, end, ignored);
        }
        let point = self.dice.inside(space.grown(16.0));
        let Bounds { min, max } = PLAYER.translated(point);
        self.script.ask("G_POINT_CONTENTS", arguments![point, NOBODY]);
        self.script.ask("G_ENTITY_CONTACT", arguments![min, max, address]);
        let Bounds { min, max } = space.grown(100.0);
        let list = room_for::<[i32; ENTITIES]>();
        self.script.ask("G_ENTITIES_IN_BOX", arguments![min, max, list, ENTITIES as i32]);
    }
}
