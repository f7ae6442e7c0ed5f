//! The settings.

use q3_admin::Cause;
use q3_admin::secrets::{self, MASK, Secrets};
use q3_admin::text::decode;
use q3_base::Words;
use q3_cvar::{Flags, Kind, Value, Variable};
use q3_server::Server;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::route::{Call, Nothing, Outcome};

/// A setting of the server's or of the mod's.
#[derive(Serialize, JsonSchema)]
pub struct Setting {
    /// Its name.
    name: String,
    /// Its value. A secret that is set reads as `********`.
    value: String,
    /// A new value that waits for a restart.
    pending: Option<String>,
    /// The value that it starts with.
    default: String,
    /// A short title, for the server's own.
    label: &'static str,
    /// What it does, if that is known.
    help: String,
    /// The allowed values in words, for the server's own.
    allowed: &'static str,
    /// The allowed values, if they can be listed.
    choices: Vec<&'static str>,
    /// Whether its value is never shown.
    secret: bool,
    /// Whether it cannot be changed now.
    read_only: bool,
}

/// A setting's new value.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewValue {
    /// As console text, such as `20`.
    value: String,
}

fn describe(variable: &Variable, value: &Value, secrets: &Secrets) -> Setting {
    let (secret, declaration) = (secrets::is_secret(variable), variable.declaration());
    let shown = |text: &[u8]| match text {
        [] => String::new(),
        _ if secret => MASK.into(),
        // A script may set a password.
        _ if variable.is_user_made() => secrets.mask_commands(&decode(text)),
        _ => secrets.mask(&decode(text)),
    };
    Setting {
        name: decode(variable.name()),
        value: shown(value.text()),
        pending: variable.pending().map(|text| shown(text)),
        default: shown(variable.default()),
        label: declaration.map_or("", |it| it.label),
        help: declaration.map_or_else(|| decode(variable.description()), |it| it.help.into()),
        allowed: declaration.map_or("", |it| it.allowed),
        choices: match declaration.map(|it| it.kind) {
            Some(Kind::Bool) => vec!["0", "1"],
            Some(Kind::Choice(variants)) => variants.iter().map(|it| it.value).collect(),
            _ => Vec::new(),
        },
        secret,
        read_only: variable.flags().intersects(Flags::READ_ONLY | Flags::COMMAND_LINE),
    }
}

pub fn list(server: &mut Server, _: &Call, _: Nothing) -> Outcome<Vec<Setting>> {
    let secrets = Secrets::of(server.cvars());
    let mut all: Vec<_> =
        server.cvars().iter().map(|(it, value)| describe(it, value, &secrets)).collect();
    all.sort_by_cached_key(|setting| setting.name.to_lowercase());
    Ok(all)
}

pub fn change(server: &mut Server, call: &Call, NewValue { value }: NewValue) -> Outcome<Setting> {
    let name = call.parameters[0].as_str();
    let missing = || Cause::Missing.because(format_args!("There is no setting called {name}."));
    let state = |server: &Server| {
        let variable = server.cvars().lookup(name)?;
        Some(variable.pending().unwrap_or(server.cvars().value(name)?.text()).to_owned())
    };
    let before = state(server).ok_or_else(missing)?;
    if value.contains(MASK) {
        return Err(Cause::Invalid.because(format_args!(
            "{MASK} stands for a secret that is not shown; give the value itself."
        )));
    } else if value.contains(|it: char| it == '"' || it.is_control()) {
        return Err(
            Cause::Invalid.because("A value cannot hold a double quote or a control character.")
        );
    }
    let output =
        super::console::run(server, call, "set", Words::from_words(["set", name, &value]))?;
    if state(server).is_some_and(|now| now == before && now != value) && !output.trim().is_empty() {
        return Err(Cause::Invalid.because(output.trim().trim_start_matches("WARNING: ")));
    }
    let cvars = server.cvars();
    let (variable, value) = cvars.lookup(name).zip(cvars.value(name)).ok_or_else(missing)?;
    Ok(describe(variable, value, &Secrets::of(cvars)))
}
