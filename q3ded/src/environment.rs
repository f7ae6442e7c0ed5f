//! Settings from the environment: `Q3_<NAME>` holds a value, and `Q3_<NAME>_FILE` names a file that
//! holds one, which is how containers are given secrets.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use q3_base::{BString, ByteSlice};

/// Far more than any setting holds. It stops a wrong path, such as a device, being read for ever.
const MAX_FILE_BYTES: usize = 64 * 1024;

/// Why the environment cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum EnvironmentError {
    #[error("Q3_{name}_FILE: cannot read {}: {cause}", path.display())]
    Unreadable { name: String, path: PathBuf, cause: io::Error },
    #[error("Q3_{0} is given twice, directly or as Q3_{0}_FILE; remove one of them")]
    Twice(String),
}

/// Each setting's name, without `Q3_`, and its value.
pub fn settings(
    variables: impl IntoIterator<Item = (OsString, OsString)>,
) -> Result<Vec<(String, BString)>, EnvironmentError> {
    let mut settings: Vec<(String, BString)> = Vec::new();
    for (variable, value) in variables {
        let variable = variable.to_string_lossy();
        let Some(name) = variable.strip_prefix("Q3_") else { continue };
        let (name, value) = match name.strip_suffix("_FILE") {
            Some(name) => (name, read_value(name, value.as_ref())?),
            None => (name, value.into_encoded_bytes().into()),
        };
        if settings.iter().any(|(earlier, _)| earlier.eq_ignore_ascii_case(name)) {
            return Err(EnvironmentError::Twice(name.to_owned()));
        }
        settings.push((name.to_owned(), value));
    }
    Ok(settings)
}

fn read_value(name: &str, path: &Path) -> Result<BString, EnvironmentError> {
    let read = || {
        let mut value = Vec::new();
        File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut value)?;
        if value.len() > MAX_FILE_BYTES {
            return Err(io::Error::other(format!("it is longer than {MAX_FILE_BYTES} bytes")));
        }
        // Editors add a byte order mark and a line end, which nobody means as part of a password.
        let value = value.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&value);
        Ok(value.trim_end_with(|end| matches!(end, '\r' | '\n')).into())
    };
    read().map_err(|cause| EnvironmentError::Unreadable {
        name: name.to_owned(),
        path: path.to_owned(),
        cause,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&str, &str)]) -> Result<Vec<(String, BString)>, String> {
        settings(variables.iter().map(|(name, value)| (name.into(), value.into())))
            .map_err(|error| error.to_string())
    }

    #[test]
    fn values_come_from_variables_and_files() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("secret");
        std::fs::write(&file, "\u{feff}two words \r\n").unwrap();
        let file = file.to_str().unwrap();
        let found = read(&[("HOME", "x"), ("Q3_SV_BANFILE", "b"), ("Q3_RCONPASSWORD_FILE", file)]);
        let expected = [("SV_BANFILE", "b"), ("RCONPASSWORD", "two words ")];
        assert_eq!(found.unwrap(), expected.map(|(name, value)| (name.into(), value.into())));
        assert!(read(&[("Q3_A", "1"), ("Q3_A_FILE", file)]).unwrap_err().contains("twice"));

        std::fs::write(file, vec![b'x'; MAX_FILE_BYTES + 1]).unwrap();
        assert!(read(&[("Q3_A_FILE", file)]).unwrap_err().contains("longer than"));
    }

    #[test]
    fn a_missing_file_is_named() {
        let error = read(&[("Q3_A_FILE", "no-such-file")]).unwrap_err();
        assert!(error.starts_with("Q3_A_FILE: cannot read no-such-file: "), "{error}");
    }
}
