//! The server's own state.

use q3_abi::Result;
use q3_base::info;
use q3_cvar::Command;
use q3_vm::Backend;

use crate::{Event, Server};

pub fn serverinfo(server: &mut Server, _: &Command) -> Result {
    server.reply("Server info settings:")?;
    server.reply_info(&server.serverinfo(info::MAX_LEN).info)
}

pub fn systeminfo(server: &mut Server, _: &Command) -> Result {
    server.reply("System info settings:")?;
    server.reply_info(&server.systeminfo().info)
}

pub fn heartbeat(server: &mut Server, _: &Command) -> Result {
    server.masters.beat_soon();
    Ok(())
}

pub fn net_restart(server: &mut Server, _: &Command) -> Result {
    server.events.push_back(Event::RestartNetwork);
    server.masters.beat_soon();
    Ok(())
}

pub fn vminfo(server: &mut Server, _: &Command) -> Result {
    server.reply("Registered virtual machines:")?;
    let Some(game) = server.level.get().ok().and_then(|level| level.game.clone()) else {
        return Ok(());
    };
    let figures = game.module.describe();
    match game.module.backend() {
        Backend::Native => return server.reply("qagame : native"),
        Backend::Jit => server.reply("qagame : compiled on load")?,
        Backend::Interpreter => server.reply("qagame : interpreted")?,
    }
    server.reply(format_args!("    code length : {:7}", figures.code_size))?;
    server.reply(format_args!("    table length: {:7}", figures.instructions * 4))?;
    server.reply(format_args!("    data length : {:7}", figures.memory_size))
}

pub fn sectorlist(server: &mut Server, _: &Command) -> Result {
    for (sector, count) in server.level.get()?.world.sector_counts().enumerate() {
        server.console.output.line(format_args!("sector {sector}: {count} entities"));
    }
    Ok(())
}
