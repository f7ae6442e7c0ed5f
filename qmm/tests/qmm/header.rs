//! `qmm.h` against the engine's own tables and structs.

use std::mem::offset_of;

use q3_abi::syscalls::rows;
use q3_abi::{
    CalendarTime, CvarCopy, EntityState, GameCall, PlayerState, SharedEntity, Slot, Trace,
    UserCommand,
};
use q3_qmm_fixtures::library;

use crate::rig::{Arg, BACKENDS, Rig, assert_has};

const HEADER: &str = include_str!("../../include/qmm.h");

#[test]
fn it_numbers_game_calls_as_the_engine_does() {
    for (number, name) in GameCall::NAMES.iter().enumerate() {
        assert_has(HEADER.replace(',', " "), &format!("QMM_{name} = {number} "));
    }
}

#[test]
fn it_lists_each_syscall_with_the_arguments_that_the_engine_reads() {
    for row in rows() {
        let entry = format!("QMM_{} = {},", row.name, row.number);
        let (_, rest) = HEADER.split_once(&entry).unwrap_or_else(|| panic!("no {entry}"));
        let list = rest.split(['(', ')']).nth(1).unwrap().replace("\n         * ", " ");
        let slot = |it: &str| if it.contains(['*', '[']) { Slot::Pointer } else { Slot::Value };
        assert!(list.split_terminator(',').map(slot).eq(row.slots()), "{entry} ({list})");
    }
}

#[test]
fn its_structs_and_functions_reach_what_the_engine_reads() {
    macro_rules! layout {
        ($type:ty: $($($field:ident).+),*) => {
            [size_of::<$type>(), $(offset_of!($type, $($field).+)),*].map(|it| it.to_string()).join(" ")
        };
    }
    let layouts = [
        layout!(EntityState: origin, client, weapon),
        layout!(SharedEntity: shared.flags, shared.contents, shared.origin),
        layout!(PlayerState: velocity, weapon, ammo),
        layout!(UserCommand: buttons, weapon, up),
        layout!(Trace: end, plane.sign_bits, entity),
        layout!(CvarCopy: float, int, text),
        layout!(CalendarTime: hour, year, day_of_year),
        "2.5".into(),
    ];
    for backend in BACKENDS {
        let mut rig = Rig::new(backend);
        rig.list(&[rig.install("layouts", &library("layouts"))]);
        rig.start().unwrap();
        assert_eq!(rig.probe_lines()[..layouts.len()], layouts);
        rig.syscall(15, &[Arg::At(1024), Arg::Int(3), Arg::Int(600), Arg::At(2048), Arg::Int(500)]);
        assert_eq!(rig.lines(), ["1200 1000 1"]);
    }
}
