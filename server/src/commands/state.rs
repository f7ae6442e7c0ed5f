//! The server's own state.

use q3_abi::Result;
use q3_cvar::Command;
use q3_fs::HomeFolder;
use q3_qmm::Authority;
use q3_vm::Backend;

use super::show_info;
use super::table::Running;
use crate::env::Env;
use crate::level::{Level, info};
use crate::live::Live;
use crate::outside::Event;
use crate::parts::Parts;

pub fn serverinfo(env: &mut Env, _: &Command) {
    let info = info::serverinfo(env, q3_base::info::MAX_LEN).info;
    env.output.line("Server info settings:");
    show_info(&mut env.output, &info);
}

pub fn systeminfo(env: &mut Env, _: &Command) {
    let info = info::systeminfo(env).info;
    env.output.line("System info settings:");
    show_info(&mut env.output, &info);
}

pub fn heartbeat(parts: &mut Parts, _: Running<'_>, _: &Command) {
    parts.door.masters.beat_soon();
}

pub fn net_restart(parts: &mut Parts, _: Running<'_>, _: &Command) {
    parts.outputs.events.push_back(Event::RestartNetwork);
    parts.door.masters.beat_soon();
}

pub fn vminfo(parts: &mut Parts, running: Running<'_>, _: &Command) {
    let output = &mut parts.env.output;
    output.line("Registered virtual machines:");
    let Some((_, game)) = running else { return };
    let figures = game.module.describe();
    match game.module.backend() {
        Backend::Native => return output.line("qagame : native"),
        Backend::Jit => output.line("qagame : compiled on load"),
        Backend::Interpreter => output.line("qagame : interpreted"),
    }
    output.line(format_args!("    code length : {:7}", figures.code_size));
    output.line(format_args!("    table length: {:7}", figures.instructions * 4));
    output.line(format_args!("    data length : {:7}", figures.memory_size));
}

pub fn sectorlist(parts: &mut Parts, level: &Level, _: &Command) {
    for (sector, count) in level.world.sector_counts().enumerate() {
        parts.env.output.line(format_args!("sector {sector}: {count} entities"));
    }
}

pub fn qmm(live: &mut Live<'_>, command: &Command) -> Result {
    if !offer_to_plugins(live, command) {
        let Env { files, output, .. } = &mut live.parts.env;
        output.line(format_args!(
            "(QMM) Plugins are off. To use them, put a qmm2.json in {} and load a map.",
            files.home().folder(HomeFolder::Game).display()
        ));
    }
    Ok(())
}

/// Runs `command` if there are plugins and it is a spelling of `qmm`, and says whether it was.
pub fn offer_to_plugins(live: &mut Live<'_>, Command { words, origin, .. }: &Command) -> bool {
    let authority = if origin.source().is_game() { Authority::Game } else { Authority::Operator };
    let lines = live.plugins.active().and_then(|plugins| plugins.command(words, authority));
    lines.iter().flatten().for_each(|line| live.parts.env.output.line(line));
    lines.is_some()
}
