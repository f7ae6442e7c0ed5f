//! How far an answer of Debian's ioq3ded, which is built with fast-math, may be from ours.
//!
//! A line of the oracle is `kind index inputs => answers`. Each input or answer is `name=value`,
//! and a float is `~` and its bits in hexadecimal.

use std::collections::BTreeMap;

use q3_base::Vec3;

/// How far any float may differ in the bots' predictions and steering, and in a chained sweep's start.
const SLIGHT: f32 = 0.01;
/// How far a surface may be moved. Fast-math changes which of a curve's planes count as the same,
/// and those are merged when they are within 0.1 of each other.
const SURFACE_SHIFT: f32 = 0.25;
/// How far a surface may be turned, for each part of its normal.
const SURFACE_TURN: f32 = 0.001;
/// How far apart two sweeps may stop. One that grazes a shifted surface meets it much later.
const GRAZE: f32 = 4.0;

/// How two lines differ, when that is within what rounding explains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Identical,
    /// No float differs by more than 0.001, and nothing else differs.
    Close,
    /// The same answer, with floats that differ within the limits above.
    Rounded,
    /// A sweep stops in the same place, but names another surface that is there too. Or it starts
    /// exactly on a surface, and only one server counts that as inside.
    Tie,
}

struct Fields<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Fields<'a> {
    fn of(line: &'a str) -> Self {
        Self(line.split(' ').filter_map(|field| field.split_once('=')).collect())
    }

    fn float(&self, name: &str) -> f32 {
        floats(self.0[name])[0]
    }

    fn vector(&self, name: &str) -> Vec3 {
        let floats = floats(self.0[name]);
        Vec3::from_fn(|axis| floats[axis])
    }
}

fn floats(text: &str) -> Vec<f32> {
    let bits = text.split('~').skip(1).map(|rest| u32::from_str_radix(&rest[..8], 16).unwrap());
    bits.map(f32::from_bits).collect()
}

/// Whether only floats differ, each by at most `limit`.
fn is_within(ours: &str, theirs: &str, limit: f32) -> bool {
    let without_floats = |line: &str| -> String {
        line.split('~')
            .enumerate()
            .map(|(at, part)| if at == 0 { part } else { &part[8..] })
            .collect()
    };
    without_floats(ours) == without_floats(theirs)
        && floats(ours).iter().zip(floats(theirs)).all(|(a, b)| (a - b).abs() <= limit)
}

/// Gives nothing if rounding does not explain the difference.
pub fn likeness(ours: &str, theirs: &str) -> Option<Likeness> {
    if ours == theirs {
        return Some(Likeness::Identical);
    }
    let kind = ours.split(' ').next()?;
    let is_sweep = kind.starts_with("trace.") || kind.starts_with("capsule.");
    if !is_sweep && !["aas.predict", "aas.trace", "move.togoal"].contains(&kind) {
        return None;
    }
    if is_within(ours, theirs, 0.001) {
        return Some(Likeness::Close);
    }
    if is_sweep {
        sweep_likeness(kind, ours, theirs)
    } else {
        is_within(ours, theirs, SLIGHT).then_some(Likeness::Rounded)
    }
}

fn sweep_likeness(kind: &str, ours: &str, theirs: &str) -> Option<Likeness> {
    let is_same_question = is_within(ours.split_once("=>")?.0, theirs.split_once("=>")?.0, SLIGHT);
    let (ours, theirs) = (Fields::of(ours), Fields::of(theirs));
    let same = |names: &[&str]| names.iter().all(|name| ours.0[name] == theirs.0[name]);
    let apart = |name| ours.vector(name) - theirs.vector(name);
    let length = (ours.vector("to") - ours.vector("from")).length();
    let gap = apart("end").length().max((ours.float("frac") - theirs.float("frac")).abs() * length);
    if !is_same_question || !same(&["all", "ent"]) {
        return None;
    }
    // A plane's type and signs follow from the exact bits of its normal.
    let is_same_surface = same(&["surface", "contents"])
        && (same(&["type", "signs"]) || !same(&["normal"]))
        && apart("normal").to_array().iter().all(|part| part.abs() <= SURFACE_TURN)
        && (ours.float("dist") - theirs.float("dist")).abs() <= SURFACE_SHIFT;
    if is_same_surface && same(&["start"]) {
        let shift = apart("end").dot(ours.vector("normal")).abs();
        (shift <= SURFACE_SHIFT && gap <= GRAZE).then_some(Likeness::Rounded)
    } else {
        // Only the sweeps along the grid start exactly on surfaces.
        (gap <= SLIGHT && (same(&["start"]) || kind == "trace.grid")).then_some(Likeness::Tie)
    }
}

#[test]
fn a_wrong_answer_is_not_taken_for_rounding() {
    let bits = |value: f32| format!("~{:08x}", value.to_bits());
    let fall = |kind: &str, stop: f32, entity: i32| {
        let at = |z: f32| [0.0, 0.0, z].map(bits).join(",");
        format!(
            "{kind} 0 from={} to={} => all=0 start=0 frac={} end={} normal={} dist={} type=2 \
             signs=0 surface=0x0 contents=0x1 ent={entity}",
            at(100.0),
            at(0.0),
            bits(1.0 - stop / 100.0),
            at(stop),
            at(1.0),
            bits(10.0),
        )
    };
    let against = |kind, stop, entity| likeness(&fall(kind, 10.0, 1), &fall(kind, stop, entity));
    assert_eq!(against("trace.move", 10.1, 1), Some(Likeness::Rounded));
    assert_eq!(against("trace.move", 10.5, 1), None);
    assert_eq!(against("trace.move", 10.0, 2), None);
    assert_eq!(against("aas.predict", 10.1, 1), None);
    assert_eq!(against("link.box", 10.0001, 1), None);
}
