//! What the operator asked for, as far as it can be told before any config has been read.

use std::path::PathBuf;

use q3_base::text::starts_with_folded;
use q3_base::{BString, ByteSlice, Words};

/// The command line's commands and the environment's settings.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The `+` commands, in order.
    pub commands: Vec<Words>,
    /// The `Q3_` variables, without that prefix.
    pub environment: Vec<(String, BString)>,
    /// Whether it is to run a game, a relay or a replay.
    pub role: q3_tv::Role,
}

impl Request {
    /// The value given for a setting. An empty one counts as none.
    pub fn setting(&self, name: &str) -> Option<BString> {
        let from_command = self.commands.iter().rev().find_map(|words| {
            let name_index = usize::from(q3_cvar::is_set_command(words.get(0)));
            let matches = words.get(name_index).eq_ignore_ascii_case(name.as_bytes());
            matches.then(|| words.join_from(name_index + 1))
        });
        from_command.or_else(|| self.variable(name).cloned()).filter(|value| !value.is_empty())
    }

    /// The value that the environment gives a setting.
    pub fn variable(&self, name: &str) -> Option<&BString> {
        let found = self.environment.iter().find(|(given, _)| given.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value)
    }

    /// Whether `+set` or the environment gives a setting its value, before any config runs.
    pub fn presets(&self, name: &str) -> bool {
        let sets = |words: &Words| {
            q3_cvar::is_set_command(words.get(0))
                && words.get(1).eq_ignore_ascii_case(name.as_bytes())
        };
        self.commands.iter().any(sets) || self.variable(name).is_some()
    }

    /// Whether a command runs a config, or changes a setting of the network without `set`.
    pub fn has_late_settings(&self) -> bool {
        let is_late = |words: &Words| {
            words.is("exec") || words.is("execq") || starts_with_folded(words.get(0), b"net_")
        };
        self.commands.iter().any(is_late)
    }

    /// The value given for a setting that is a name or a number.
    pub fn text(&self, name: &str) -> Option<String> {
        self.setting(name).map(|value| value.to_string())
    }

    /// The value given for a setting that is a path.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.setting(name).map(|value| value.to_path_lossy().into_owned())
    }

    /// The last map that the command line loads.
    pub fn map(&self) -> Option<String> {
        let loads = |words: &&Words| {
            ["map", "devmap", "spmap", "spdevmap"].iter().any(|command| words.is(command))
        };
        self.commands.iter().rfind(loads).map(|words| words.get(1).to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_command_wins_over_the_environment() {
        let request = Request {
            commands: ["set a 1", "SETA A 2", "b 3", "set d \"\""].map(Words::parse).into(),
            environment: ["A", "C", "D"].map(|name| (name.into(), "4".into())).into(),
            ..Request::default()
        };
        let values = ["a", "b", "c", "d", "e"].map(|name| request.text(name).unwrap_or_default());
        assert_eq!(values, ["2", "3", "4", "", ""]);
    }
}
