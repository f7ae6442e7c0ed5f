//! The settings system and the command buffer, driven as a server drives them.

mod buffer;
mod export;
mod game;
mod help;
#[cfg(target_os = "linux")]
mod ioq3ded;
mod precedence;
mod rights;
mod settings;
mod waiting;

use std::collections::HashMap;

use q3_base::{ByteSlice, Words};
use q3_cvar::{Author, CommandBuffer, Cvars, Origin, Reply, Source};

mod server {
    include!(concat!(env!("OUT_DIR"), "/server.rs"));
}

mod host {
    include!(concat!(env!("OUT_DIR"), "/host.rs"));
}

fn without_last_slash(path: &[u8]) -> Vec<u8> {
    path.strip_suffix(b"/").unwrap_or(path).into()
}

fn check(name: &str, value: &[u8]) -> Result<(), String> {
    assert_eq!(name, "map");
    if value == b"oa_dm1" { Ok(()) } else { Err("there is no such map".into()) }
}

fn starting() -> Cvars {
    Cvars::new(&[&host::TABLE, &server::TABLE])
}

fn running() -> Cvars {
    let mut cvars = starting();
    cvars.finish_startup();
    cvars
}

fn run_as(cvars: &mut Cvars, source: Source, line: &str) -> Reply {
    cvars.execute(&Words::parse(line), source, &check).expect("a cvar command")
}

fn run(cvars: &mut Cvars, line: &str) -> Reply {
    run_as(cvars, Source::Console, line)
}

/// A console with `exec`, `vstr`, `echo` and `wait`, which ignores unknown commands.
struct Console {
    cvars: Cvars,
    buffer: CommandBuffer,
    files: HashMap<Vec<u8>, Vec<u8>>,
    lines: Vec<String>,
    warnings: Vec<String>,
}

impl Console {
    fn new() -> Self {
        let (files, lines, warnings) = Default::default();
        Self { cvars: running(), buffer: CommandBuffer::new(), files, lines, warnings }
    }

    fn typed(text: &str) -> Self {
        let mut console = Self::new();
        console.buffer.append(text, Origin::CONSOLE).unwrap();
        console.frame();
        console
    }

    fn with_config(bytes: impl Into<Vec<u8>>) -> Self {
        let mut console = Self::new();
        console.files.insert("a.cfg".into(), bytes.into());
        console.buffer.append("exec a.cfg", Origin::COMMAND_LINE).unwrap();
        console.frame();
        console
    }

    fn frame(&mut self) {
        self.buffer.start_frame();
        while let Some(command) = self.buffer.next() {
            let (words, origin) = (&command.words, &command.origin);
            let mut reply = Reply::default();
            let mut queued = Ok(());
            match words.get(0).as_bytes() {
                b"echo" => reply.lines.push(words.join_from(1)),
                b"wait" => {
                    let callee = |words: &Words| match (words.get(0).as_bytes(), words.get(1)) {
                        (b"vstr", name) => Some((name.into(), self.cvars.script(name).0.into())),
                        (b"exec", name) => Some((name.into(), self.files[name.as_bytes()].clone())),
                        _ => None,
                    };
                    queued = self.buffer.wait(&command, &callee);
                }
                b"vstr" => {
                    let name = words.get(1);
                    queued =
                        self.buffer.insert_script(name, self.cvars.script(name), origin).map(drop);
                }
                b"exec" => {
                    let name = words.get(1).as_bytes();
                    let author = if name == b"mod.cfg" { Author::Mod } else { Author::Operator };
                    let file = (&*self.files[name], author);
                    queued = self.buffer.insert_file(name, file, origin);
                }
                _ => reply = self.cvars.execute(words, origin.source(), &check).unwrap_or_default(),
            }
            let hints = command.hints.iter().map(ToString::to_string);
            let warnings = hints.chain(reply.warnings).chain(queued.err().map(|it| it.to_string()));
            self.warnings.extend(warnings.map(|warning| format!("{origin}: {warning}")));
            self.lines.extend(reply.lines.iter().map(ToString::to_string));
        }
    }

    fn value(&self, name: &str) -> &[u8] {
        self.cvars.value(name).expect("a cvar").text()
    }
}
