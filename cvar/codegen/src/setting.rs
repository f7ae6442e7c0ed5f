//! One declaration, checked so that the generated code can trust it.

use std::error::Error;

use heck::{ToShoutySnakeCase, ToUpperCamelCase};
use serde::Deserialize;
use toml::Value;

/// Each flag that a declaration may carry, and what it means to an operator.
pub const FLAGS: [(&str, &str); 19] = [
    ("archive", "Saved when it changes, in the game's `q3config_server.cfg`."),
    ("per_host", "When saved, it is kept once for the host instead of once per game."),
    ("serverinfo", "Sent to players and server browsers."),
    ("systeminfo", "Copied to each player's client."),
    ("userinfo", "Part of the userinfo string."),
    ("latched", "A new value waits for a restart."),
    ("command_line", "Can be set only while the server starts."),
    ("before_configs", "Can be set only on the command line or in the environment."),
    ("read_only", "Only the server and the game can change it."),
    ("server_owned", "Only the server can change it."),
    ("protected", "A mod cannot change it."),
    ("hidden", "A mod can neither read nor change it, and rcon cannot change it."),
    ("secret", "Never shown: it reads as `********` when set."),
    ("cheat", "Can be changed only while cheats are on."),
    ("developer", "Can be changed only in developer mode."),
    ("enables_cheats", "Turns cheats on."),
    ("enables_developer", "Turns developer mode on."),
    ("temporary", "Not saved unless set with `seta`."),
    ("no_restart", "Keeps its value through `cvar_restart`."),
];

const UI_HINTS: [&str; 11] = [
    "toggle", "number", "slider", "select", "text", "password", "path", "url", "address", "map",
    "command",
];

#[derive(Debug)]
pub struct Setting {
    pub name: String,
    pub kind: Kind,
    pub default: Value,
    pub label: String,
    pub help: String,
    pub ui: String,
    pub flags: Vec<String>,
    pub check: Option<String>,
    pub correct: Option<String>,
}

#[derive(Debug)]
pub enum Kind {
    Bool,
    Int { min: i32, max: i32 },
    Float { min: f32, max: f32 },
    Text,
    Choice { type_name: String, variants: toml::Table },
}

/// A declaration as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    default: Value,
    label: String,
    help: String,
    range: Option<Vec<f64>>,
    choices: Option<toml::Table>,
    #[serde(rename = "enum")]
    type_name: Option<String>,
    ui: Option<String>,
    #[serde(default)]
    flags: String,
    check: Option<String>,
    correct: Option<String>,
}

impl Setting {
    pub fn new(name: &str, table: Value) -> Result<Self, Box<dyn Error>> {
        let written: Written = table.try_into()?;
        let kind = written.kind(name)?;
        let flags: Vec<String> = written.flags.split_whitespace().map(Into::into).collect();
        for flag in &flags {
            one_of("flag", flag, &FLAGS.map(|(flag, _)| flag))?;
        }
        let has = |flag: &str| flags.iter().any(|other| other == flag);
        if has("secret") && flags.iter().any(|flag| flag.ends_with("info")) {
            return Err("a secret cannot be in an info string".into());
        }
        let ui = written.ui.unwrap_or_else(|| kind.usual_ui(has("secret")).into());
        one_of("UI hint", &ui, &UI_HINTS)?;
        let Written { default, label, help, check, correct, .. } = written;
        let help = help.split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(Self { name: name.into(), kind, default, label, help, ui, flags, check, correct })
    }

    /// `SV_FLOOD_PROTECT` for `sv_floodProtect`.
    pub fn constant(&self) -> String {
        self.name.to_shouty_snake_case()
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|other| other == flag)
    }

    /// What may be set, to follow "must be".
    pub fn allowed(&self) -> String {
        match &self.kind {
            Kind::Bool => "0 or 1".into(),
            Kind::Int { min: i32::MIN, max: i32::MAX } => "a whole number".into(),
            Kind::Int { min, max: i32::MAX } => format!("a whole number, {min} or more"),
            Kind::Int { min, max } => format!("a whole number from {min} to {max}"),
            Kind::Float { min: f32::MIN, max: f32::MAX } => "a number".into(),
            Kind::Float { min, max: f32::MAX } => format!("a number, {min} or more"),
            Kind::Float { min, max } => format!("a number from {min} to {max}"),
            Kind::Text => self.check.as_ref().map_or("text".into(), |it| format!("a valid {it}")),
            Kind::Choice { variants, .. } => {
                let each = variants.iter().map(|(variant, value)| match value {
                    Value::String(word) => word.clone(),
                    _ => format!("{} ({})", console_text(value), variant.to_lowercase()),
                });
                format!("one of {}", each.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

impl Written {
    fn kind(&self, name: &str) -> Result<Kind, String> {
        if self.choices.is_none() && self.type_name.is_some() {
            return Err("`enum` needs `choices`".into());
        }
        match (&self.default, &self.choices, &self.range) {
            (default, Some(variants), None) => {
                if !variants.values().all(|value| value.is_str() || value.is_integer()) {
                    return Err("each choice must be a word or a whole number".into());
                }
                if !variants.values().any(|value| value == default) {
                    return Err("the default is not the value of a choice".into());
                }
                let type_name = self.type_name.clone().unwrap_or(name.to_upper_camel_case());
                Ok(Kind::Choice { type_name, variants: variants.clone() })
            }
            (Value::Boolean(_), None, None) => Ok(Kind::Bool),
            (Value::String(_), None, None) => Ok(Kind::Text),
            (Value::Integer(default), None, _) => {
                let (min, max) = self.limits(*default as f64, i32::MIN.into(), i32::MAX.into())?;
                Ok(Kind::Int { min: min as i32, max: max as i32 })
            }
            (Value::Float(default), None, _) => {
                let (min, max) = self.limits(*default, f32::MIN.into(), f32::MAX.into())?;
                Ok(Kind::Float { min: min as f32, max: max as f32 })
            }
            _ => {
                Err("give a number with an optional range, or else a switch, text or choices"
                    .into())
            }
        }
    }

    fn limits(&self, default: f64, least: f64, most: f64) -> Result<(f64, f64), String> {
        let (min, max) = match self.range.as_deref() {
            None => (least, most),
            Some(&[min]) if least <= min => (min, most),
            Some(&[min, max]) if least <= min && max <= most => (min, max),
            Some(_) => return Err("a range is [least, most] or [least], within 32 bits".into()),
        };
        if !(min..=max).contains(&default) {
            return Err(format!("the default {default} is outside the range"));
        }
        Ok((min, max))
    }
}

impl Kind {
    fn usual_ui(&self, secret: bool) -> &'static str {
        match self {
            _ if secret => "password",
            Self::Bool => "toggle",
            Self::Int { .. } | Self::Float { .. } => "number",
            Self::Text => "text",
            Self::Choice { .. } => "select",
        }
    }
}

/// `value` as it is typed at the console.
pub fn console_text(value: &Value) -> String {
    match value {
        Value::Boolean(on) => u8::from(*on).to_string(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        _ => value.as_str().unwrap_or_default().into(),
    }
}

fn one_of(what: &str, word: &str, known: &[&str]) -> Result<(), String> {
    if known.contains(&word) {
        return Ok(());
    }
    Err(format!("unknown {what} `{word}`; use one of {}", known.join(", ")))
}
