//! What is known about a ban besides its address: when it ends, whom it was for, who made it and why.
//!
//! In the ban file it is a comment with a JSON object, whose first key gives the format's version:
//!
//! ```text
//! 0 192.0.2.7 32 // {"q3ded":1,"until":"2030-01-01T00:10:00Z","name":"Sarge","by":"alice","reason":"spam"}
//! ```

use std::fmt;

use chrono::{DateTime, Utc};
use q3_base::ByteSlice;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

/// The particulars of a ban or a mute. Text is empty where it is not known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    /// When it ends, if ever.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<DateTime<Utc>>,
    /// The player's name at the time.
    pub name: String,
    /// Who made it.
    pub by: String,
    /// Why.
    pub reason: String,
}

#[derive(Serialize, Deserialize)]
struct Versioned {
    q3ded: u32,
    #[serde(flatten)]
    note: Note,
}

impl Note {
    /// The note in a line of the ban file, if it has one. Other comments may follow it.
    pub(crate) fn in_line(line: &[u8]) -> Option<Result<Self, String>> {
        let text = &line[line.find(r#"{"q3ded""#)?..];
        Some(match serde_json::Deserializer::from_slice(text).into_iter().next()? {
            Ok(Versioned { q3ded: VERSION, note }) => Ok(note),
            Ok(Versioned { q3ded, .. }) => Err(format!("it has version {q3ded}")),
            Err(cause) => Err(cause.to_string()),
        })
    }

    /// How long it lasts and why, to follow a verb: `until 2030-01-01 00:10:00 UTC: spam`.
    pub fn terms(&self) -> String {
        let end = self.until.map(|time| time.format("until %F %T UTC").to_string());
        let colon = if self.reason.is_empty() { "" } else { ": " };
        format!("{}{colon}{}", end.as_deref().unwrap_or("permanently"), self.reason)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let versioned = Versioned { q3ded: VERSION, note: self.clone() };
        f.write_str(&serde_json::to_string(&versioned).map_err(|_| fmt::Error)?)
    }
}
