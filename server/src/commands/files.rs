//! Looking at the game's files.

use q3_base::ByteSlice;
use q3_cvar::Command;

use super::table::Running;
use crate::env::Env;
use crate::parts::Parts;

const RULE: &str = "---------------";

pub fn path(parts: &mut Parts, running: Running<'_>, _: &Command) {
    let Env { files, output, .. } = &mut parts.env;
    output.line("We are looking in the current search path:");
    files.sources().iter().for_each(|source| output.line(source));
    output.line("");
    for (handle, name) in running.iter().flat_map(|(level, _)| level.game_files.iter()) {
        output.line_of(&[format!("handle {}: ", handle.0).as_bytes(), name]);
    }
}

pub fn dir(Env { files, output, .. }: &mut Env, Command { words, .. }: &Command) {
    if !(2..=3).contains(&words.len()) {
        return output.line("usage: dir <directory> [extension]");
    }
    let (folder, extension) = (words.get(1), words.get(2));
    output.line_of(&[b"Directory of ", folder, b" ", extension]);
    output.line(RULE);
    files.list(folder, extension).iter().for_each(|name| output.line_of(&[name]));
}

pub fn fdir(Env { files, output, .. }: &mut Env, Command { words, .. }: &Command) {
    if words.len() < 2 {
        output.line("usage: fdir <filter>");
        return output.line("example: fdir *q3dm*.bsp");
    }
    let names = files.list_matching(words.get(1));
    output.line(RULE);
    names.iter().for_each(|name| output.line_of(&[name]));
    output.line(format_args!("{} files listed", names.len()));
}

pub fn which(Env { files, output, .. }: &mut Env, Command { words, .. }: &Command) {
    let name = match words.get(1).as_bytes() {
        [b'/' | b'\\', name @ ..] | name => name.as_bstr(),
    };
    match files.locate(name) {
        Some(location) => {
            let verb = if matches!(location, q3_fs::Location::Packed { .. }) { "in" } else { "at" };
            output.line(format_args!("File \"{name}\" found {verb} \"{location}\""));
        }
        None => output.line(format_args!("File not found: \"{name}\"")),
    }
}

pub fn touch(env: &mut Env, Command { words, .. }: &Command) {
    if let Err(error) = env.files.reader(words.get(1)) {
        env.report_file_error(error);
    }
}

pub fn rescan(env: &mut Env, _: &Command) {
    env.files.rescan();
    env.report_file_warnings();
    env.output.line(format_args!("{} pk3 files in the search path", env.files.paks().len()));
}
