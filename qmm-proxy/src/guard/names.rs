//! The files that a QVM may not write.

use q3_base::ByteSlice;
use q3_fs::{BadName, for_writing};
use q3_qmm::Config;

use crate::place::name_of;

/// `MAX_QPATH`. An engine cuts a longer name where its buffer ends, which can cut off an ending.
const UNCUT_LEN: usize = 64;

/// Libraries, QVMs and pk3s, and the operator's files that choose plugins.
pub struct Protected {
    /// The names of the config and of its `execcfg`, in lower case.
    names: Vec<Vec<u8>>,
}

impl Protected {
    pub fn new(config: &Config) -> Self {
        let script = config.script().map(|name| name_of(name.as_ref()));
        // `exec` adds this ending to a name that has none.
        let with_ending = script.as_ref().map(|name| format!("{name}.cfg"));
        let names = [config.path().map(name_of), script, with_ending].into_iter().flatten();
        Self { names: names.map(|name| name.to_ascii_lowercase().into()).collect() }
    }

    /// Why `path` may not be written, if that is so.
    pub fn refusal(&self, path: &[u8]) -> Option<String> {
        // The engines join a name to their folder, so it may start with a separator.
        let path = path.trim_start_with(|it| matches!(it, '/' | '\\'));
        let is_own = |path: &[u8]| {
            let mut parts = path.split(|byte| b"/\\".contains(byte));
            parts.any(|part| self.names.contains(&part.to_ascii_lowercase()))
        };
        let is_guarded = |path| is_own(path) || for_writing(path) == Err(BadName::Code);
        match for_writing(path) {
            Err(cause) => Some(cause.to_string()),
            Ok(_) if is_own(path) => Some("it is the operator's, and chooses the plugins".into()),
            Ok(_)
                if path.len() >= UNCUT_LEN && (1..path.len()).any(|it| is_guarded(&path[..it])) =>
            {
                Some("the engine could cut it short, to the name of a library or a config".into())
            }
            Ok(_) => None,
        }
    }
}
