//! The generated module: a handle per setting, an enum per choice, and the table behind them.

use heck::ToUpperCamelCase;

use crate::file::File;
use crate::setting::{Kind, Setting, console_text};

pub fn render(files: &[File], number: u8) -> String {
    let settings = || files.iter().flat_map(|file| &file.settings);
    let handles: String = settings().enumerate().map(|(at, it)| handle(it, number, at)).collect();
    let enums: String = settings().filter_map(choice_type).collect();
    let declarations: String = settings().map(declaration).collect();
    let ignored: Vec<_> = files.iter().flat_map(|file| &file.ignored).collect();
    format!(
        "{handles}{enums}
/// Every declaration of this module, for `Cvars::new`.
pub static TABLE: q3_cvar::Table = q3_cvar::Table {{
    number: {number},
    ignored: &{ignored:?},
    declarations: &[{declarations}
    ],
}};
"
    )
}

fn handle(setting: &Setting, table: u8, index: usize) -> String {
    let value_type = match &setting.kind {
        Kind::Bool => "bool",
        Kind::Int { .. } => "i32",
        Kind::Float { .. } => "f32",
        Kind::Text => "q3_cvar::Text",
        Kind::Choice { type_name, .. } => type_name,
    };
    // Some settings exist only for the game or for clients to read, and help is not Markdown.
    format!(
        "#[doc = {doc:?}]
#[allow(dead_code, rustdoc::all)]
pub const {constant}: q3_cvar::Setting<{value_type}> = q3_cvar::Setting::new({table}, {index});
",
        doc = format!("`{}`: {}", setting.name, setting.help),
        constant = setting.constant(),
    )
}

fn choice_type(setting: &Setting) -> Option<String> {
    let Kind::Choice { type_name, variants } = &setting.kind else { return None };
    let (mut definitions, mut all) = (String::new(), String::new());
    for (variant, value) in variants {
        let variant = variant.to_upper_camel_case();
        definitions += &format!("    /// `{}`\n    {variant},\n", console_text(value));
        all += &format!("Self::{variant}, ");
    }
    Some(format!(
        "
/// The values of `{name}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum {type_name} {{
{definitions}}}

impl q3_cvar::Choice for {type_name} {{
    const ALL: &[Self] = &[{all}];

    fn position(self) -> usize {{
        self as usize
    }}
}}
",
        name = setting.name,
    ))
}

fn declaration(setting: &Setting) -> String {
    let Setting { name, label, help, ui, check, .. } = setting;
    let flags = setting.flags.iter().map(|flag| flag.to_uppercase());
    format!(
        "
        q3_cvar::Declaration {{
            name: {name:?},
            kind: q3_cvar::Kind::{kind},
            allowed: {allowed:?},
            default: {default:?},
            flags: q3_cvar::Flags::empty(){flags},
            check: {check:?},
            correct: {correct},
            label: {label:?},
            help: {help:?},
            ui: {ui:?},
        }},",
        kind = kind(&setting.kind),
        allowed = setting.allowed(),
        default = console_text(&setting.default),
        flags = flags.map(|flag| format!(".union(q3_cvar::Flags::{flag})")).collect::<String>(),
        correct = setting.correct.as_ref().map_or("None".into(), |path| format!("Some({path})")),
    )
}

fn kind(kind: &Kind) -> String {
    match kind {
        Kind::Bool => "Bool".into(),
        Kind::Int { min, max } => format!("Int {{ min: {min}, max: {max} }}"),
        Kind::Float { min, max } => format!("Float {{ min: {min:?}, max: {max:?} }}"),
        Kind::Text => "Text".into(),
        Kind::Choice { variants, .. } => {
            let each = variants.iter().map(|(name, value)| {
                format!("q3_cvar::Variant {{ name: {name:?}, value: {:?} }}", console_text(value))
            });
            format!("Choice(&[{}])", each.collect::<Vec<_>>().join(", "))
        }
    }
}
