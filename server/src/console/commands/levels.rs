//! Starting and stopping.

use q3_abi::Result;
use q3_cvar::{Command, Source};
use q3_fs::FileSystem;

use crate::level::Change;
use crate::settings::FS_GAME;
use crate::{Event, Server, startup};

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

pub fn game_restart(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let files = match FileSystem::open(startup::layout(&server.cvars, words.get(1))) {
        Ok(files) => files,
        Err(error) => return server.reply(error),
    };
    server.stop(b"Game directory changed");
    server.save_settings();
    server.files = files;
    server.report_file_warnings();
    server.cvars.forget_game();
    server.cvars.restart(Source::Console);
    server.cvars.set(FS_GAME, words.get(1));

    // The new game's configs run before whatever follows this command.
    let mut following = std::mem::take(&mut server.console.buffer);
    server.run_automatic_configs();
    std::mem::swap(&mut following, &mut server.console.buffer);
    for command in following.collect::<Vec<_>>().iter().rev() {
        let _ = server.console.buffer.insert(command.words.line(), &command.origin);
    }
    server.load_bans();
    server.events.push_back(Event::RestartNetwork);
    Ok(())
}
