//! Looking at the game's files.

use q3_abi::Result;
use q3_base::ByteSlice;
use q3_cvar::Command;

use crate::Server;

const RULE: &str = "---------------";

pub fn path(server: &mut Server, _: &Command) -> Result {
    let output = &mut server.console.output;
    output.line("We are looking in the current search path:");
    server.files.sources().iter().for_each(|source| output.line(source));
    output.line("");
    for (handle, name) in server.level.get().iter().flat_map(|level| level.game_files.iter()) {
        output.line_of(&[format!("handle {}: ", handle.0).as_bytes(), name]);
    }
    Ok(())
}

pub fn dir(server: &mut Server, Command { words, .. }: &Command) -> Result {
    if !(2..=3).contains(&words.len()) {
        return server.reply("usage: dir <directory> [extension]");
    }
    let (folder, extension) = (words.get(1), words.get(2));
    server.reply_with(&[b"Directory of ", folder, b" ", extension])?;
    server.reply(RULE)?;
    server.files.list(folder, extension).iter().try_for_each(|name| server.reply_with(&[name]))
}

pub fn fdir(server: &mut Server, Command { words, .. }: &Command) -> Result {
    if words.len() < 2 {
        server.reply("usage: fdir <filter>")?;
        return server.reply("example: fdir *q3dm*.bsp");
    }
    let names = server.files.list_matching(words.get(1));
    server.reply(RULE)?;
    names.iter().try_for_each(|name| server.reply_with(&[name]))?;
    server.reply(format_args!("{} files listed", names.len()))
}

pub fn which(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let name = match words.get(1).as_bytes() {
        [b'/' | b'\\', name @ ..] | name => name.as_bstr(),
    };
    match server.files.locate(name) {
        _ if name.is_empty() => server.reply_usage(words),
        Some(location) => {
            let verb = if matches!(location, q3_fs::Location::Packed { .. }) { "in" } else { "at" };
            server.reply(format_args!("File \"{name}\" found {verb} \"{location}\""))
        }
        None => server.reply(format_args!("File not found: \"{name}\"")),
    }
}

pub fn touch(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let [name] = words.arguments() else { return server.reply_usage(words) };
    if let Err(error) = server.files.reader(name) {
        server.report_file_error(error);
    }
    Ok(())
}

pub fn rescan(server: &mut Server, _: &Command) -> Result {
    server.files.rescan();
    server.report_file_warnings();
    server.reply(format_args!("{} pk3 files in the search path", server.files.paks().len()))
}
