//! How a log line looks.

use std::fmt::Write;

use chrono::{DateTime, Local, SecondsFormat, Utc};
use q3_base::ByteSlice;
use serde::Serialize;
use serde_json::{Map, Value};
use tracing::Level;

/// The layout of a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// The text alone, which is what existing tools parse.
    #[default]
    Plain,
    /// The local date and time, then the text.
    Timestamps,
    /// One object with `time` in UTC, `level`, `message`, and fields such as `map` and `slot`.
    Json,
}

/// What becomes of colour codes such as `^1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Colours {
    /// They stay as they are.
    #[default]
    Codes,
    /// They become a terminal's escape sequences.
    Ansi,
}

/// One event.
#[derive(Debug)]
pub struct Record {
    pub time: DateTime<Utc>,
    pub level: Level,
    pub message: String,
    /// Those of the event and of the spans around it. Only JSON shows them.
    pub fields: Map<String, Value>,
}

#[derive(Serialize)]
struct JsonLine<'a> {
    time: String,
    level: String,
    message: &'a str,
    #[serde(flatten)]
    fields: &'a Map<String, Value>,
}

impl Record {
    /// An event of this moment, without fields.
    pub fn now(level: Level, message: String) -> Self {
        Self { time: Utc::now(), level, message, fields: Map::new() }
    }

    /// Whether only the console may show it.
    pub fn is_secret(&self) -> bool {
        self.fields.contains_key("secret")
    }

    /// The record as text that ends in a newline.
    pub fn render(&self, format: Format, colours: Colours) -> String {
        let stamp = match format {
            Format::Plain => String::new(),
            Format::Timestamps => self.time.with_timezone(&Local).format("%F %T%.3f ").to_string(),
            Format::Json => return self.json(),
        };
        let mut label = match self.level {
            Level::ERROR => "ERROR: ",
            Level::WARN => "WARNING: ",
            _ => "",
        };
        let mut text = String::new();
        for line in self.message.split('\n') {
            text.extend([stamp.as_str(), std::mem::take(&mut label)]);
            match colours {
                Colours::Codes => text.push_str(line),
                Colours::Ansi => push_ansi(&mut text, line),
            }
            text.push('\n');
        }
        text
    }

    fn json(&self) -> String {
        let line = JsonLine {
            time: self.time.to_rfc3339_opts(SecondsFormat::Millis, true),
            level: self.level.as_str().to_ascii_lowercase(),
            message: &self.message,
            fields: &self.fields,
        };
        serde_json::to_string(&line).expect("every key is a string") + "\n"
    }
}

fn push_ansi(text: &mut String, line: &str) {
    /// Black is shown as inverse video and white as the terminal's own colour, so that both can be
    /// read on any background.
    const ATTRIBUTES: [u8; 8] = [7, 31, 32, 33, 34, 36, 35, 0];
    let mut bytes = Vec::new();
    let mut current = None;
    for (colour, byte) in q3_base::text::coloured(line.as_bytes()) {
        if let Some(code) = colour.filter(|_| colour != current) {
            let attribute = ATTRIBUTES[usize::from(code % 8)];
            let _ = write!(text, "{}\x1b[0;{attribute}m", bytes.as_bstr());
            bytes.clear();
            current = colour;
        }
        bytes.push(byte);
    }
    let _ = write!(text, "{}{}", bytes.as_bstr(), if current.is_some() { "\x1b[0m" } else { "" });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warning(message: &str) -> Record {
        let time = DateTime::from_timestamp_millis(1_000_000_000_007).unwrap();
        Record { time, ..Record::now(Level::WARN, message.to_owned()) }
    }

    #[test]
    fn plain_lines_keep_colour_codes() {
        assert_eq!(warning("^1a").render(Format::Plain, Colours::Codes), "WARNING: ^1a\n");
    }

    #[test]
    fn ansi_colours_end_with_the_line() {
        let text = warning("é^1é^^2b").render(Format::Plain, Colours::Ansi);
        assert_eq!(text, "WARNING: é\x1b[0;31mé^\x1b[0;32mb\x1b[0m\n");
    }

    #[test]
    fn every_line_gets_a_timestamp() {
        let text = warning("a\nb").render(Format::Timestamps, Colours::Codes);
        assert!(q3_base::text::matches(
            b"2001-09-0? *:40.007 WARNING: a\n2001-* b\n",
            text.as_bytes()
        ));
    }

    #[test]
    fn json_is_one_object_a_line() {
        let expected =
            r#"{"time":"2001-09-09T01:46:40.007Z","level":"warn","message":"\"^1a\"\nb"}"#;
        assert_eq!(warning("\"^1a\"\nb").render(Format::Json, Colours::Ansi).trim_end(), expected);
    }
}
