//! The command line: `--flags` mixed with Quake III's `+commands`.
//!
//! A `+` starts a command only at the start of an argument, and the arguments after it are its
//! words exactly as the shell passed them. Scripts written for the C engines, which join all
//! arguments and split them again, rely on two more things: one argument may hold whole commands,
//! and literal double quotes group words.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use clap::{ArgGroup, CommandFactory, Parser};
use q3_base::{BString, ByteSlice, Words};
use q3_tv::Stamp;

const COMMANDS_HELP: &str = "\
Commands:
  Each argument that starts with + begins a console command. They run in order.
    q3ded +map q3dm17
    q3ded +set net_port 27961 +set fs_game osp +exec server.cfg

Environment:
  Q3_<NAME> gives the setting NAME a value (Q3_SV_HOSTNAME), and Q3_<NAME>_FILE reads
  it from a file. These win over configs, and the command line wins over them.";

/// Clap lets a flag go without one that it requires, if that would conflict with another.
const NOT_EXPORT: [&str; 5] = ["check", "health", "compile_aas", "relay", "replay"];

/// A Quake III Arena dedicated server
#[derive(Debug, Default, Parser)]
#[command(
    name = "q3ded",
    version,
    override_usage = "q3ded [OPTIONS] [+COMMAND [WORD]...]...",
    after_help = COMMANDS_HELP,
    group = ArgGroup::new("writer").args(["compile_aas", "player"])
)]
pub struct Flags {
    /// Report mistakes in the settings, configs and map rotation, and start nothing
    #[arg(long, group = "mode")]
    pub check: bool,
    /// Query the server that the same commands would start, and exit 0 if it answers
    #[arg(long, group = "mode")]
    pub health: bool,
    /// Compile the navigation that bots need, for a map's name, a .bsp or every map in a .pk3
    #[arg(long, groups = ["mode", "tool"], value_name = "MAP")]
    pub compile_aas: Option<PathBuf>,
    /// List the map, length and players of a recorded match (.q3m), or write one player's demo
    #[arg(long, groups = ["mode", "tool"], value_name = "FILE")]
    pub export_demo: Option<PathBuf>,
    /// The player whose view the demo has
    #[arg(long, requires_all = ["export_demo", "out"], conflicts_with_all = NOT_EXPORT, value_name = "SLOT|NAME", allow_hyphen_values = true)]
    pub player: Option<OsString>,
    /// Start the demo at this time in the match, such as 90 or 1:30
    #[arg(long, requires = "export_demo", conflicts_with_all = NOT_EXPORT, value_name = "TIME")]
    pub from: Option<Stamp>,
    /// End the demo at this time
    #[arg(long, requires = "export_demo", conflicts_with_all = NOT_EXPORT, value_name = "TIME")]
    pub to: Option<Stamp>,
    /// Write the demo here, or the navigation here and not to maps/ in the mod's home folder
    #[arg(long, requires = "writer", conflicts_with_all = ["check", "health"], value_name = "PATH")]
    pub out: Option<PathBuf>,
    /// Replace a demo or a navigation file that is there already
    #[arg(long, requires = "writer", conflicts_with_all = ["check", "health"])]
    pub force: bool,
    /// Run no game, and show viewers what the TV port at this address shows
    #[arg(long, conflicts_with_all = ["tool", "replay"], value_name = "HOST:PORT", value_parser = host_and_port)]
    pub relay: Option<String>,
    /// Run no game, and show viewers a recorded match (.q3m)
    #[arg(long, conflicts_with = "tool", value_name = "FILE")]
    pub replay: Option<PathBuf>,
    /// Compile the map on standard input, for a server that has started this process
    #[arg(
        long,
        hide = true,
        group = "mode",
        value_delimiter = ',',
        value_name = "LENGTH,CHECKSUM"
    )]
    pub compile_piped_map: Vec<u32>,
    /// Read QMM's configuration from this file instead of qmm2.json
    #[arg(long = "qmm_config", value_name = "FILE")]
    qmm_config: Option<OsString>,
    /// Override the game named in QMM's configuration
    #[arg(long = "qmm_game", value_name = "NAME")]
    qmm_game: Option<OsString>,
    /// Override the game module named in QMM's configuration
    #[arg(long = "qmm_mod", value_name = "FILE")]
    qmm_mod: Option<OsString>,
    /// Print the manual page
    #[arg(long, hide = true, group = "mode")]
    man_page: bool,
    /// Print completions for a shell
    #[arg(long, hide = true, group = "mode", value_name = "SHELL")]
    completions: Option<clap_complete::Shell>,
}

impl Flags {
    /// The manual page or the completion script, if one was asked for.
    pub fn generated_text(&self) -> io::Result<Option<Vec<u8>>> {
        let mut text = Vec::new();
        if self.man_page {
            let page = clap_mangen::Man::new(Self::command());
            page.render_title(&mut text)?;
            page.render_name_section(&mut text)?;
            page.render_synopsis_section(&mut text)?;
            page.render_options_section(&mut text)?;
            text.extend_from_slice(include_bytes!("manual.roff"));
        } else if let Some(shell) = self.completions {
            clap_complete::generate(shell, &mut Self::command(), "q3ded", &mut text);
        }
        Ok((!text.is_empty()).then_some(text))
    }

    /// The flags that are another way to write `+set`.
    fn settings(&self) -> impl Iterator<Item = Words> {
        let flags = [
            ("qmm_config", &self.qmm_config),
            ("qmm_game", &self.qmm_game),
            ("qmm_mod", &self.qmm_mod),
        ];
        flags.into_iter().filter_map(|(name, value)| {
            Some(Words::from_words([b"set", name.as_bytes(), value.as_ref()?.as_encoded_bytes()]))
        })
    }
}

fn host_and_port(text: &str) -> Result<String, &'static str> {
    let (host, port) = text.rsplit_once(':').unwrap_or_default();
    let is_host = !host.is_empty() && !host.contains(['/', ' ']);
    if is_host && port.parse::<u16>().is_ok_and(|port| port != 0) {
        Ok(text.into())
    } else {
        Err("write the source's host and its sv_tvPort, as in 192.0.2.1:27970 or [::1]:27970")
    }
}

/// Splits the arguments after the program's name into flags and commands.
pub fn parse(
    arguments: impl IntoIterator<Item = OsString>,
) -> Result<(Flags, Vec<Words>), clap::Error> {
    let mut definition = Flags::command();
    definition.build();
    let mut flags = vec![OsString::from("q3ded")];
    let mut tail = Tail::default();
    let mut arguments = arguments.into_iter();
    while let Some(argument) = arguments.next() {
        let bytes = argument.as_encoded_bytes();
        let flag = long_flag(&definition, bytes).filter(|_| !tail.needs_word());
        if flag.is_none() && !(bytes.starts_with(b"-") && tail.commands.is_empty()) {
            tail.push(bytes);
            continue;
        }
        let value_follows =
            flag.is_some_and(|flag| flag.get_action().takes_values()) && !bytes.contains(&b'=');
        flags.push(argument);
        flags.extend(value_follows.then(|| arguments.next()).flatten());
    }
    let flags = Flags::try_parse_from(flags)?;
    let commands = tail.commands.into_iter().filter(|words| !words.is_empty());
    let commands = flags.settings().chain(commands.map(Words::from_words)).collect();
    Ok((flags, commands))
}

fn long_flag<'a>(definition: &'a clap::Command, argument: &[u8]) -> Option<&'a clap::Arg> {
    let name = argument.strip_prefix(b"--")?.split_str("=").next()?;
    definition.get_arguments().find(|flag| flag.get_long().map(str::as_bytes) == Some(name))
}

/// The commands read so far.
#[derive(Default)]
struct Tail {
    commands: Vec<Vec<BString>>,
    /// An argument opened a quote that a later one has to close.
    in_quotes: bool,
}

impl Tail {
    /// Whether the next argument is a word even if it looks like a flag.
    fn needs_word(&self) -> bool {
        let last = self.commands.last().map(Vec::as_slice);
        self.in_quotes || matches!(last, Some([command, _name]) if q3_cvar::is_set_command(command))
    }

    fn push(&mut self, argument: &[u8]) {
        if self.in_quotes {
            self.continue_quote(argument);
        } else if argument.starts_with(b"+") {
            self.push_commands(argument);
        } else if let Some(quoted) = argument.strip_prefix(b"\"") {
            match quoted.split_once_str("\"") {
                Some((word, b"")) => self.push_word(word),
                Some(_) => self.push_word(argument),
                None => {
                    self.push_word(quoted);
                    self.in_quotes = true;
                }
            }
        } else if !argument.is_empty() || !self.commands.is_empty() {
            self.push_word(argument);
        }
    }

    /// Adds an argument that starts with `+`. It is usually one word, but may be whole commands.
    fn push_commands(&mut self, argument: &[u8]) {
        for (index, part) in argument.split_str("\"").enumerate() {
            if index % 2 == 1 {
                self.push_word(part);
                continue;
            }
            for word in part.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
                match word.strip_prefix(b"+") {
                    Some(b"") => self.commands.push(Vec::new()),
                    Some(command) => self.commands.push(vec![command.into()]),
                    None => self.push_word(word),
                }
            }
        }
    }

    /// The first command needs no `+`.
    fn push_word(&mut self, word: &[u8]) {
        match self.commands.last_mut() {
            Some(command) => command.push(word.into()),
            None => self.commands.push(vec![word.into()]),
        }
    }

    fn continue_quote(&mut self, argument: &[u8]) {
        let closed = argument.strip_suffix(b"\"");
        self.in_quotes = closed.is_none();
        if let Some(word) = self.commands.last_mut().and_then(|command| command.last_mut()) {
            word.push(b' ');
            word.extend_from_slice(closed.unwrap_or(argument));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(arguments: &[&str]) -> Result<(Flags, Vec<Words>), clap::Error> {
        parse(arguments.iter().map(OsString::from))
    }

    #[test]
    fn commands_keep_their_words() {
        let cases: [(&[&str], &[&[&str]]); 13] = [
            (&["+set", "h", "C++ fans", "+map", "a"], &[&["set", "h", "C++ fans"], &["map", "a"]]),
            (&["+set", "h", "a+b"], &[&["set", "h", "a+b"]]),
            (&["+set", "h", ""], &[&["set", "h", ""]]),
            (&["+set", "h", "\"\""], &[&["set", "h", ""]]),
            (&["+set", "h", "\"a  b\""], &[&["set", "h", "a  b"]]),
            (&["+set", "h", "\"a", "+", "b\"", "+quit"], &[&["set", "h", "a + b"], &["quit"]]),
            (&["+set", "g", "-800", "-h"], &[&["set", "g", "-800", "-h"]]),
            (&["+set", "h", "--help"], &[&["set", "h", "--help"]]),
            (&["+say", "--hello--"], &[&["say", "--hello--"]]),
            (&["+set u http://h/x"], &[&["set", "u", "http://h/x"]]),
            (&["+set h \"a +b\" +map", "c"], &[&["set", "h", "a +b"], &["map", "c"]]),
            (&["", "map", "a", "+", "quit", "+"], &[&["map", "a"], &["quit"]]),
            (&["+map", "a", "--qmm_mod", "m"], &[&["set", "qmm_mod", "m"], &["map", "a"]]),
        ];
        for (arguments, expected) in cases {
            let expected: Vec<Words> =
                expected.iter().map(|words| Words::from_words(words.iter().copied())).collect();
            assert_eq!(parsed(arguments).unwrap().1, expected, "{arguments:?}");
        }
    }

    #[test]
    fn flags_may_follow_commands() {
        let (flags, commands) = parsed(&["+exec", "a.cfg", "--check", "--qmm_game=Q3A"]).unwrap();
        assert!(flags.check);
        assert_eq!(commands, [Words::parse("set qmm_game Q3A"), Words::parse("exec a.cfg")]);
    }

    #[test]
    fn a_mistyped_flag_gets_a_suggestion() {
        assert!(parsed(&["--chekc"]).unwrap_err().to_string().contains("'--check'"));
    }

    #[cfg(unix)]
    #[test]
    fn words_need_not_be_utf8() {
        use std::os::unix::ffi::OsStringExt;
        let (_, commands) = parse(["+say".into(), OsString::from_vec(b"caf\xe9".into())]).unwrap();
        assert_eq!(commands[0].get(1), &b"caf\xe9"[..]);
    }
}
