//! Starting and stopping.

use q3_abi::Result;
use q3_cvar::Command;

use crate::Server;
use crate::level::Change;

const DEFAULT_RESTART_DELAY: i32 = 5;

pub fn map(server: &mut Server, Command { words, .. }: &Command) -> Result {
    if words.len() < 2 {
        return server.reply_usage(words);
    }
    let cheats = words.is("devmap") || words.is("spdevmap");
    let single_player = words.is("spmap") || words.is("spdevmap");
    server.change_level(words.get(1), Change::Chosen { cheats, single_player })
}

pub fn map_restart(server: &mut Server, Command { words, .. }: &Command) -> Result {
    server.request_restart(if words.len() > 1 { words.int(1) } else { DEFAULT_RESTART_DELAY })
}

pub fn killserver(server: &mut Server, _: &Command) -> Result {
    server.stop(b"killserver");
    Ok(())
}

pub fn drain(server: &mut Server, _: &Command) -> Result {
    server.drain();
    Ok(())
}

pub fn quit(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let message = words.join_from(1);
    server.exit(if message.is_empty() { b"Server quit" } else { &message }, true);
    Ok(())
}

pub fn game_restart(server: &mut Server, Command { words, origin, .. }: &Command) -> Result {
    // An autoexec.cfg that asks for this is run again by it.
    if std::mem::replace(&mut server.console.has_changed_game, true) && origin.file().is_some() {
        server.console.warn_at(origin, "game_restart has just run, so this one is ignored");
        return Ok(());
    }
    server.change_game(words.get(1)).or_else(|error| server.reply(error))
}
