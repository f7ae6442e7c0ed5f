//! The audit log: a line of JSON for each action, however it was asked for.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use chrono::{DateTime, Utc};
use q3_server::Env;
use serde::Serialize;

use crate::event::{Action, Kind};
use crate::{Admin, files};

/// At this size the log becomes `audit.1.jsonl`, and the older ones move up.
const MAX_LEN: u64 = 8 << 20;
const OLD_LOGS_KEPT: usize = 4;

#[derive(Serialize)]
struct Line<'a> {
    time: DateTime<Utc>,
    #[serde(flatten)]
    action: &'a Action,
}

impl Admin {
    /// Writes an action into the audit log, and tells the listeners.
    pub fn audit(&mut self, env: &Env, action: Action) {
        let line = files::line(&Line { time: env.utc(), action: &action });
        let path = files::path(env, "audit.jsonl");
        self.scribe.queue(move || {
            append(&path, &line)
                .map_err(|cause| format!("cannot write {}: {cause}", path.display()))
        });
        self.hub.publish(env, || Kind::Admin(action));
    }
}

fn append(path: &Path, line: &[u8]) -> io::Result<()> {
    files::prepare(path)?;
    if fs::metadata(path).is_ok_and(|log| log.len() > MAX_LEN) {
        let old = |age: usize| path.with_extension(format!("{age}.jsonl"));
        for age in (1..OLD_LOGS_KEPT).rev().filter(|&age| old(age).exists()) {
            fs::rename(old(age), old(age + 1))?;
        }
        fs::rename(path, old(1))?;
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path)?.write_all(line)
}
