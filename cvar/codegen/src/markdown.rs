//! The reference page: a table per file, then the ignored names and the flags in use.

use crate::file::File;
use crate::setting::{FLAGS, Setting, console_text};

const INTRODUCTION: &str = "# Settings

This page is generated from the settings files beside the code: edit those instead.

Change a setting with `set NAME VALUE` in a config or at the console, with `+set NAME VALUE` on the
command line, or with `Q3_NAME` in the environment. The environment wins over configs, and the
command line wins over the environment; [Running a server](operating.md#configs) has the whole order.
`help NAME` explains a setting at the console.
";

pub fn render(files: &[File]) -> String {
    let mut page = String::from(INTRODUCTION);
    for file in files.iter().filter(|file| !file.settings.is_empty()) {
        page += &format!("\n## {}\n\n", file.title);
        page += "| Name | Default | Allowed | Flags | Meaning |\n|---|---|---|---|---|\n";
        page.extend(file.settings.iter().map(row));
    }
    let ignored = files.iter().flat_map(|file| &file.ignored);
    let ignored: Vec<_> = ignored.map(|name| format!("`{name}`")).collect();
    if !ignored.is_empty() {
        page += &format!("\n## Accepted with no effect\n\n{}.\n", ignored.join(", "));
    }
    page += "\n## Flags\n\n| Flag | Meaning |\n|---|---|\n";
    for (flag, meaning) in FLAGS {
        if files.iter().flat_map(|file| &file.settings).any(|setting| setting.has(flag)) {
            page += &format!("| {flag} | {meaning} |\n");
        }
    }
    page
}

fn row(setting: &Setting) -> String {
    let default = console_text(&setting.default);
    let cells = [
        format!("`{}`", setting.name),
        if default.is_empty() { default } else { format!("`{default}`") },
        setting.allowed(),
        setting.flags.join(", "),
        format!("**{}.** {}", setting.label, setting.help),
    ];
    format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
}
