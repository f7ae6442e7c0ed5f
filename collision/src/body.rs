//! Queries against an entity: a model, box or capsule that stands somewhere in the world.
//!
//! The line is moved and turned into the body's own frame. A swept box is not turned with it,
//! which is wrong for a turned model, but is what clients predict.

use q3_abi::{Contents, Trace};
use q3_base::{Axes, Bounds, Vec3};

use crate::brush::{self, AXIAL_SIDES, Contact, Passage};
use crate::capsule::Capsule;
use crate::lanes::{WideBounds, widen};
use crate::map::{Map, ModelId};
use crate::plane::{Plane, SLANTED};
use crate::probe::{Probe, Sweep, centre, set_stuck, unobstructed};

/// What an entity is solid with. Boxes and capsules are made of [`Contents::BODY`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Body {
    /// One of the map's models.
    Model(ModelId),
    /// A box, which ignores the entity's angles.
    Box(Bounds),
    /// The capsule that fills this box.
    Capsule(Bounds),
}

impl Body {
    fn axes(&self, angles: Vec3) -> Option<Axes> {
        (!matches!(self, Self::Box(_)) && angles != Vec3::ZERO).then(|| Axes::from_angles(angles))
    }
}

impl Map {
    /// Sweeps a shape past one body. The trace's `entity` is left at 0.
    pub fn trace_body(&self, sweep: &Sweep, body: Body, origin: Vec3, angles: Vec3) -> Trace {
        let rows = body.axes(angles).map(|axes| [axes.forward, -axes.right, axes.up]);
        let probe = local_probe(sweep, origin, rows, self.shortcuts.get());
        let mut trace = unobstructed();
        match (body, probe.capsule) {
            (Body::Model(model), _) => self.clip_to_model(&probe, model, &mut trace),
            (Body::Box(bounds), _) => clip_to_box(&probe, &bounds, &mut trace),
            (Body::Capsule(bounds), Some(own)) => own.clip(&probe, bounds, origin, &mut trace),
            (Body::Capsule(bounds), None) => clip_box_to_capsule(&probe, bounds, &mut trace),
        }
        if let Some(rows) = rows
            && trace.fraction != 1.0
        {
            let normal = trace.plane.normal;
            trace.plane.normal = Vec3::from_fn(|i| Vec3::from(rows.map(|row| row[i])).dot(normal));
        }
        trace.end = sweep.point_at(trace.fraction);
        trace
    }

    /// What one body is made of at `point`. A capsule counts as its box.
    pub fn body_contents(&self, point: Vec3, body: Body, origin: Vec3, angles: Vec3) -> Contents {
        let mut local = point - origin;
        if let Some(Axes { forward, right, up }) = body.axes(angles) {
            local = Vec3::new(local.dot(forward), -local.dot(right), local.dot(up));
        }
        match body {
            Body::Model(model) => self.model_contents(model, local),
            Body::Box(bounds) | Body::Capsule(bounds) => {
                let inside = brush::holds(&bounds, box_sides(&bounds).into_iter(), local);
                if inside { Contents::BODY } else { Contents::empty() }
            }
        }
    }
}

/// The sweep as seen by a body at `origin` whose rotation matrix has these rows.
#[inline]
fn local_probe(sweep: &Sweep, origin: Vec3, rows: Option<[Vec3; 3]>, shortcuts: bool) -> Probe {
    let mut local = sweep.centred();
    local.start -= origin;
    local.end -= origin;
    let mut capsule = sweep.capsule();
    if let Some(rows) = rows {
        let turn = |point: Vec3| Vec3::from(rows.map(|row| row.dot(point)));
        (local.start, local.end) = (turn(local.start), turn(local.end));
        if let Some(capsule) = &mut capsule {
            capsule.spine = Vec3::new(rows[0].z, -rows[1].z, rows[2].z) * capsule.spine.z;
        }
    }
    // `Probe::new` centres the box a second time. That matters, since the first time can leave a
    // rounding error.
    Probe::new(&local, capsule, shortcuts)
}

/// A box's sides, in the order that decides ties: +x, -x, +y, -y, +z, -z.
#[inline]
fn box_sides(bounds: &Bounds) -> [Plane; AXIAL_SIDES] {
    std::array::from_fn(|side| match (side / 2, side % 2) {
        (axis, 0) => Plane::axial(axis, 1.0, bounds.max[axis]),
        (axis, _) => Plane::axial(axis, -1.0, -bounds.min[axis]),
    })
}

#[inline]
fn clip_to_box(probe: &Probe, bounds: &Bounds, trace: &mut Trace) {
    if !probe.mask.intersects(Contents::BODY) {
        return;
    }
    if !probe.moves {
        if !probe.keeps_away_from(bounds, 0.0) {
            set_stuck(trace, Contents::BODY);
        }
    } else if probe.nears(bounds)
        && let Some(contact) = box_contact(probe, bounds)
    {
        let face = |side: usize| {
            // ioquake3 gives a box's -x, -y and -z sides the kinds 3, 4 and 5. In a map all three
            // would be 3, for slanted.
            let kind = side as u8 / 2 + side as u8 % 2 * SLANTED;
            (q3_abi::Plane { kind, ..box_sides(bounds)[side].to_abi() }, 0)
        };
        contact.record(Contents::BODY, face, trace);
    }
}

#[inline]
fn box_contact(probe: &Probe, bounds: &Bounds) -> Option<Contact> {
    if probe.tame && WideBounds::new(*bounds).is_tame() {
        // Opposite sides cannot tie, since a line enters through only one of them. So it does not
        // matter which of the two is tested first.
        return Passage::through_box(probe, bounds, [1, 0])?.contact();
    }
    Contact::find(box_sides(bounds).into_iter().map(|plane| probe.heights(probe.push_out(plane))))
}

/// A moving box against a capsule is tested as a moving capsule against a box. As in ioquake3, the
/// probe's bounds are not moved with it.
fn clip_box_to_capsule(probe: &Probe, body: Bounds, trace: &mut Trace) {
    let (middle, size) = centre(body);
    let capsule = Some(Capsule::upright(size));
    let (start, end) = (probe.start - widen(middle), probe.end - widen(middle));
    let swapped = Probe { start, end, capsule, tame: false, ..*probe };
    clip_to_box(&swapped, &probe.size(), trace);
}
