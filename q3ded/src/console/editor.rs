//! The prompt, with history and completion. Log lines appear above it.

use std::path::PathBuf;
use std::thread;

use q3_cvar::{Cvars, Flags};
use rustyline::completion::{Completer, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::Validator;
use rustyline::{CompletionType, Config, Context, Editor, ExternalPrinter, Helper};
use tokio::sync::oneshot;
use tracing::{debug, info};

use super::{RETRY_PAUSE, terminal};
use crate::input::{Input, Inputs, Stop};
use crate::log::Log;

const PROMPT: &str = "] ";
/// Weeks of typing, and still quick to load.
const HISTORY_LINES: usize = 1000;
/// Mods and plugins have secrets too, and do not declare them. These also catch typing mistakes.
const SECRET_WORDS: [&str; 5] = ["pass", "pasw", "rcon", "secret", "token"];

/// Where typed lines are kept, and which must not be.
#[derive(Debug)]
pub struct History {
    file: PathBuf,
    /// In lower case.
    secret_words: Vec<String>,
}

impl History {
    /// A history in `file` that leaves out lines that name a secret setting.
    pub fn new(file: PathBuf, cvars: &Cvars) -> Self {
        let secrets = cvars.iter().filter(|(variable, _)| variable.flags().contains(Flags::SECRET));
        let names = secrets.map(|(variable, _)| variable.name().to_string().to_ascii_lowercase());
        Self { file, secret_words: names.chain(SECRET_WORDS.map(String::from)).collect() }
    }

    fn may_keep(&self, line: &str) -> bool {
        let line = line.to_ascii_lowercase();
        !self.secret_words.iter().any(|word| line.contains(word))
    }
}

/// Reads lines until the terminal or the game thread is gone.
pub fn run(inputs: &Inputs, log: &Log, history: &History) -> rustyline::Result<()> {
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .completion_show_all_if_ambiguous(true)
        .history_ignore_space(true)
        .max_history_size(HISTORY_LINES)?
        .build();
    let mut editor = Editor::<Completions, FileHistory>::with_config(config)?;
    editor.set_helper(Some(Completions(inputs.clone())));
    // There is no file the first time.
    let _ = editor.load_history(&history.file);
    let mut printer = editor.create_external_printer()?;
    terminal::save()?;
    log.print_with(move |text| printer.print(text.to_owned()).is_ok());

    while !inputs.is_closed() {
        match editor.readline(PROMPT) {
            Ok(text) => {
                if history.may_keep(&text)
                    && editor.add_history_entry(&text)?
                    && let Err(error) = editor.append_history(&history.file)
                {
                    debug!("cannot write {}: {error}", history.file.display());
                }
                for line in text.lines() {
                    let _ = inputs.blocking_send(Input::Line(line.into()));
                }
            }
            Err(ReadlineError::Interrupted) => {
                let (seen, _) = oneshot::channel();
                let _ = inputs.blocking_send(Input::Stop { cause: Stop::Interrupt, seen });
                // With the prompt gone, another Ctrl-C is a signal, which stops even a stuck game.
                break;
            }
            Err(ReadlineError::Eof) if terminal::is_interactive() => {
                info!("Type quit to stop the server.");
            }
            Err(ReadlineError::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
                info!("That line was not UTF-8, and was ignored.");
            }
            Err(_) if terminal::is_in_background() => {
                while terminal::is_in_background() {
                    thread::sleep(RETRY_PAUSE);
                }
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Asks the game thread how a line could go on.
struct Completions(Inputs);

impl Completer for Completions {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let line = &line[..cursor];
        let (reply, answer) = oneshot::channel();
        let _ = self.0.blocking_send(Input::Complete { line: line.to_owned(), reply });
        let words = answer.blocking_recv().unwrap_or_default();
        let pair = |word: String| Pair { replacement: format!("{word} "), display: word };
        let start = line.rfind([' ', ';', '"']).map_or(0, |separator| separator + 1);
        Ok((start, words.into_iter().map(pair).collect()))
    }
}

impl Hinter for Completions {
    type Hint = String;
}
impl Highlighter for Completions {}
impl Validator for Completions {}
impl Helper for Completions {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_with_secrets_are_not_kept() {
        let history = History::new(PathBuf::new(), &Cvars::new(&[]));
        assert!(history.may_keep("map q3dm17"));
        for line in ["seta rconPassword x", "echo; G_PASSWORD x", "rconpasword x"] {
            assert!(!history.may_keep(line), "{line}");
        }
    }
}
