//! The prompt, with history and completion. Log lines appear above it.

use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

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
/// How many lines the history keeps.
const HISTORY_LINES: usize = 1000;
/// How long the prompt waits to hear whether a line may be saved. Loading a map takes less.
const VET_PATIENCE: Duration = Duration::from_secs(2);

/// Reads lines until the terminal or the game thread is gone.
pub fn run(inputs: &Inputs, log: &Log, history: &Path) -> rustyline::Result<()> {
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .completion_show_all_if_ambiguous(true)
        .history_ignore_space(true)
        .max_history_size(HISTORY_LINES)?
        .build();
    let mut editor = Editor::<Completions, FileHistory>::with_config(config)?;
    editor.set_helper(Some(Completions(inputs.clone())));
    // There is no file the first time.
    let _ = editor.load_history(history);
    let mut printer = editor.create_external_printer()?;
    terminal::save()?;
    log.print_with(move |text| printer.print(text.to_owned()).is_ok());

    while !inputs.is_closed() {
        match editor.readline(PROMPT) {
            Ok(text) => {
                if may_keep(&text, inputs)
                    && editor.add_history_entry(&text)?
                    && let Err(error) = editor.append_history(history)
                {
                    debug!("cannot write {}: {error}", history.display());
                }
                for line in text.lines() {
                    let _ = inputs.blocking_send(Input::Line(line.into()));
                }
            }
            Err(ReadlineError::Interrupted) => {
                let (seen, _) = oneshot::channel();
                let _ = inputs.blocking_send(Input::Stop { cause: Stop::Interrupt, seen });
                // Without the prompt a second Ctrl-C raises SIGINT, which stops even a stuck game.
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

/// Asks the game thread, which knows the passwords. A line is not kept if that thread is stuck.
fn may_keep(line: &str, inputs: &Inputs) -> bool {
    let (reply, answer) = mpsc::channel();
    let _ = inputs.try_send(Input::Vet { line: line.to_owned(), reply });
    answer.recv_timeout(VET_PATIENCE).unwrap_or(false)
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
