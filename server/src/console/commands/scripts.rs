//! Configs and scripts.

use q3_abi::Result;
use q3_base::text::{Escaped, ends_with_folded};
use q3_cvar::{Command, Scope};
use q3_fs::{Error, Place};

use crate::{Life, Server};

/// `name` with `.cfg` added, unless it has an extension.
pub fn config_name(name: &[u8]) -> Vec<u8> {
    let file = name.rsplit(|&byte| byte == b'/').next().unwrap_or(name);
    [name, if file.contains(&b'.') { b"" } else { b".cfg" }].concat()
}

pub fn exec(server: &mut Server, Command { words, origin, .. }: &Command) -> Result {
    let is_quiet = words.is("execq");
    let [name] = words.arguments() else {
        let (suffix, note) = if is_quiet { ("q", " without notification") } else { ("", "") };
        return server.reply(format_args!("exec{suffix} <filename> : execute a script file{note}"));
    };
    let name = config_name(name);
    match server.files.read(&name) {
        Ok(text) => {
            if !is_quiet {
                server.reply_with(&[b"execing ", &name])?;
            }
            if let Err(error) = server.console.buffer.insert_file(&name, &text, origin) {
                server.console.warn_at(origin, format_args!("{}: {error}", Escaped(&name)));
            }
        }
        Err(Error::NotFound(_)) if server.life != Life::Checking => {
            server.reply_with(&[b"couldn't exec ", &name])?
        }
        Err(error) => server.console.warn_at(origin, format_args!("couldn't exec: {error}")),
    }
    Ok(())
}

pub fn vstr(server: &mut Server, Command { words, origin, .. }: &Command) -> Result {
    let [name] = words.arguments() else {
        return server.reply("vstr <variablename> : execute a variable command");
    };
    if name.eq_ignore_ascii_case(b"nextmap") {
        server.recovery.note_step();
    }
    if let Err(error) = server.console.buffer.insert_script(server.cvars.script(name), origin) {
        server.console.warn_at(origin, format_args!("vstr {}: {error}", Escaped(name)));
    }
    Ok(())
}

pub fn wait(server: &mut Server, Command { words, .. }: &Command) -> Result {
    server.console.buffer.wait(words);
    Ok(())
}

pub fn echo(server: &mut Server, Command { words, .. }: &Command) -> Result {
    server.reply_with(&[&words.join_from(1)])
}

pub fn writeconfig(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let [name] = words.arguments() else { return server.reply_usage(words) };
    let name = config_name(name);
    if !ends_with_folded(&name, b".cfg") {
        return server
            .reply("Com_WriteConfig_f: Only the \".cfg\" extension is supported by this command!");
    }
    server.reply_with(&[b"Writing ", &name, b"."])?;
    server.write_file(Place::Game, &name, &server.cvars.saved(Scope::Game).text);
    Ok(())
}
