//! Settings from the environment: `Q3_<NAME>` holds a value, and `Q3_<NAME>_FILE` names a file that
//! holds one, which is how containers are given secrets.
//!
//! A misread password locks everyone out or lets everyone in, and nobody can see why. So a file
//! must hold one value and nothing else, and whatever could be read in two ways is refused.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use q3_base::{BString, ByteSlice, Words};

use crate::secrets::sounds_secret;

/// Far more than any setting holds. It stops a wrong path, such as a device, being read for ever.
const MAX_FILE_BYTES: usize = 64 * 1024;

/// Why the environment cannot be used. No message shows a value.
#[derive(Debug, thiserror::Error)]
pub enum EnvironmentError {
    #[error("Q3_{name}_FILE: cannot read {file}: {cause}")]
    Unreadable { name: String, file: String, cause: io::Error },
    #[error("Q3_{name}_FILE: {file} {flaw}")]
    Unclear { name: String, file: String, flaw: Flaw },
    #[error("Q3_{0} {flaw}", flaw = Flaw::Quoted)]
    Quoted(String),
    #[error("Q3_{0} is given twice, directly or as Q3_{0}_FILE; remove one of them")]
    Twice(String),
}

/// Why a file does not hold exactly one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("is longer than {MAX_FILE_BYTES} bytes")]
    TooLong,
    #[error("is not text; save it as UTF-8, or as UTF-16 with a byte order mark")]
    NotText,
    #[error("is empty; put the value in it, or unset the variable")]
    Empty,
    #[error("has more than one line; leave only the value")]
    SeveralLines,
    #[error("has a tab or another invisible character; leave only the value")]
    Invisible,
    #[error("has quotes around the value, which would become part of it; remove them")]
    Quoted,
    #[error("has the setting's name as well as its value; leave only the value")]
    Named,
    #[error("seems to have a comment after the value; leave only the value")]
    Commented,
}

/// Each setting's name, without `Q3_`, and its value. Letter case matters nowhere in a name.
pub fn settings(
    variables: impl IntoIterator<Item = (OsString, OsString)>,
) -> Result<Vec<(String, BString)>, EnvironmentError> {
    let mut settings: Vec<(String, BString)> = Vec::new();
    for (variable, value) in variables {
        let variable = variable.to_string_lossy().to_ascii_uppercase();
        let Some(name) = variable.strip_prefix("Q3_") else { continue };
        let (name, value) = match name.strip_suffix("_FILE") {
            Some(name) => (name, read_value(name, value.as_ref())?),
            None => (name, direct_value(name, value.as_encoded_bytes())?),
        };
        if settings.iter().any(|(earlier, _)| earlier == name) {
            return Err(EnvironmentError::Twice(name.to_owned()));
        }
        settings.push((name.to_owned(), value));
    }
    Ok(settings)
}

/// A Kubernetes secret made from a file keeps its line end, and `docker --env-file` keeps quotes.
fn direct_value(name: &str, value: &[u8]) -> Result<BString, EnvironmentError> {
    let value = value.trim_end_with(|end| matches!(end, '\r' | '\n'));
    if sounds_secret(name.as_bytes()) && matches!(value, [b'"', .., b'"']) {
        return Err(EnvironmentError::Quoted(name.to_owned()));
    }
    Ok(value.into())
}

fn read_value(name: &str, path: &Path) -> Result<BString, EnvironmentError> {
    let (name, mut file) = (name.to_owned(), path.display().to_string());
    let mut bytes = Vec::new();
    let limit = MAX_FILE_BYTES as u64 + 1;
    if let Err(cause) = File::open(path).and_then(|it| it.take(limit).read_to_end(&mut bytes)) {
        // The password itself may have been given in place of its file.
        if sounds_secret(name.as_bytes()) && !path.has_root() && !path.exists() {
            file = "the file that it names".into();
        }
        return Err(EnvironmentError::Unreadable { name, file, cause });
    }
    value_in(&bytes, &name).map_err(|flaw| EnvironmentError::Unclear { name, file, flaw })
}

/// The value in a file for the setting `name`, without the blank space around it.
fn value_in(bytes: &[u8], name: &str) -> Result<BString, Flaw> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Flaw::TooLong);
    }
    let text = q3_cvar::decode_text(bytes).ok_or(Flaw::NotText)?;
    let value = text.trim_with(char::is_whitespace);
    let is_invisible = |it: char| {
        it.is_control() || matches!(it, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
    };
    let is_quote = |it: char| "\"'\u{2018}\u{2019}\u{201c}\u{201d}\u{201e}".contains(it);
    let mut characters = value.chars();
    let is_quoted = [characters.next(), characters.next_back()].map(|it| it.is_some_and(is_quote));
    let has_comment = [" #", " //"].iter().any(|start| value.contains_str(start));
    let flaws = [
        (Flaw::Empty, value.is_empty()),
        (Flaw::SeveralLines, value.contains(&b'\n')),
        (Flaw::Invisible, value.chars().any(is_invisible)),
        (Flaw::Quoted, is_quoted == [true; 2]),
        (Flaw::Named, is_assignment(value, name)),
        (Flaw::Commented, has_comment && sounds_secret(name.as_bytes())),
    ];
    flaws.into_iter().find(|(_, found)| *found).map_or(Ok(value.into()), |(flaw, _)| Err(flaw))
}

/// Whether `line` gives `name` a value as a config, a shell script or an `.env` file would.
fn is_assignment(line: &[u8], name: &str) -> bool {
    let words = Words::parse(line.to_ascii_uppercase().replace("=", " = ").replace(":", " : "));
    let has_verb = q3_cvar::is_set_command(words.get(0)) || words.is("export");
    let first = words.get(has_verb.into());
    words.len() > 1 && first.strip_prefix(b"Q3_").unwrap_or(first) == name.as_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&str, &str)]) -> Result<Vec<(String, BString)>, String> {
        settings(variables.iter().map(|(name, value)| (name.into(), value.into())))
            .map_err(|error| error.to_string())
    }

    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(unit).collect()
    }

    #[test]
    fn values_come_from_variables_and_files() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("secret");
        std::fs::write(&file, "\u{feff}two words \r\n").unwrap();
        let file = file.to_str().unwrap();
        let expected = [("SV_BANFILE", "b"), ("RCONPASSWORD", "two words")];
        for name in ["Q3_RCONPASSWORD_FILE", "Q3_rconPassword_file", "q3_rconpassword_File"] {
            let found = read(&[("HOME", "x"), ("Q3_SV_BANFILE", "b\r\n"), (name, file)]);
            assert_eq!(found.unwrap(), expected.map(|(name, value)| (name.into(), value.into())));
        }
        assert!(read(&[("Q3_A", "1"), ("Q3_A_FILE", file)]).unwrap_err().contains("twice"));
        assert!(read(&[("Q3_G_PASSWORD", "\"pw\"")]).unwrap_err().contains("has quotes"));

        std::fs::write(file, vec![b'x'; MAX_FILE_BYTES + 1]).unwrap();
        assert!(read(&[("Q3_A_FILE", file)]).unwrap_err().contains("longer than"));
    }

    #[test]
    fn a_file_is_read_however_it_was_saved() {
        for bytes in [
            b"pw#1".into(),
            b"\xef\xbb\xbfpw#1\r\n".into(),
            b"\n  pw#1 \t\r\n\r\n".into(),
            "pw#1\u{a0}\r".into(),
            utf16("\u{feff}pw#1\r\n", u16::to_le_bytes),
            utf16("\u{feff}pw#1\r\n", u16::to_be_bytes),
        ] {
            assert_eq!(value_in(&bytes, "G_PASSWORD"), Ok("pw#1".into()), "{bytes:?}");
        }
        assert_eq!(value_in(b"Z\xfcrich #1\n", "SV_HOSTNAME"), Ok(b"Z\xfcrich #1".into()));
    }

    #[test]
    fn a_file_that_could_be_misread_is_refused() {
        for (bytes, flaw) in [
            (b"".into(), Flaw::Empty),
            ("\u{feff} \r\n".into(), Flaw::Empty),
            (utf16("pw\r\n", u16::to_le_bytes), Flaw::NotText),
            (utf16("pw", u16::to_be_bytes), Flaw::NotText),
            (b"# the password\npw\n".into(), Flaw::SeveralLines),
            (b"old\rnew".into(), Flaw::SeveralLines),
            (b"pw\x1a".into(), Flaw::Invisible),
            ("\u{feff}\u{feff}pw".into(), Flaw::Invisible),
            (b"\"pw\" \r\n".into(), Flaw::Quoted),
            (b"'pw'".into(), Flaw::Quoted),
            ("\u{201c}pw\u{201d}".into(), Flaw::Quoted),
            (b"Q3_G_PASSWORD=pw".into(), Flaw::Named),
            (b"seta g_password \"pw\"".into(), Flaw::Named),
            (b"pw # for friends".into(), Flaw::Commented),
        ] {
            assert_eq!(value_in(&bytes, "G_PASSWORD"), Err(flaw), "{bytes:?}");
        }
    }

    #[test]
    fn a_missing_file_is_named_unless_it_may_be_the_password() {
        let error = read(&[("Q3_A_FILE", "no-such-file")]).unwrap_err();
        assert!(error.starts_with("Q3_A_FILE: cannot read no-such-file: "), "{error}");
        let error = read(&[("Q3_G_PASSWORD_FILE", "hunter2")]).unwrap_err();
        assert!(error.contains("cannot read") && !error.contains("hunter2"), "{error}");
        assert!(read(&[("Q3_G_PASSWORD_FILE", "/no/such")]).unwrap_err().contains("/no/such"));
    }
}
