//! Passwords that come from files.

use std::fs;

use crate::harness::*;

fn start_with(home: &Home, variable: &str, contents: &[u8]) -> Running {
    fs::write(home.file("secret"), contents).unwrap();
    Running::start(home.command(&[], MAP).env(variable, home.file("secret")))
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn a_file_without_one_clear_value_does_not_start() {
    let home = Home::new();
    for (contents, cause) in [
        (b"".into(), "is empty"),
        (b" \t\r\n".into(), "is empty"),
        (utf16("\u{feff}\r\n", u16::to_le_bytes), "is empty"),
        (utf16("hunter2\r\n", u16::to_le_bytes), "is not text"),
        (b"hunter2\nhunter3\n".into(), "has more than one line"),
        (b"\"hunter2\"\n".into(), "has quotes"),
    ] {
        let mut server = start_with(&home, "Q3_G_PASSWORD_FILE", &contents);
        let output = server.exits_with(1);
        let file = home.file("secret");
        assert_holds(output, &format!("ERROR: Q3_G_PASSWORD_FILE: {} {cause}", file.display()));
        assert!(!output.contains("socket") && !output.contains("hunter"), "{output}");
    }
}

#[test]
fn the_password_works_however_its_file_was_saved() {
    let home = Home::new();
    for contents in [
        b"\xef\xbb\xbfhunter2 \t\r\n\r\n".into(),
        utf16("\u{feff}hunter2\r\n", u16::to_le_bytes),
        utf16("\u{feff}hunter2\r\n", u16::to_be_bytes),
    ] {
        let mut server = start_with(&home, "Q3_RCONPASSWORD_FILE", &contents);
        assert_holds(&ask(server.address(), "rcon hunter2 echo welcome"), "welcome");
    }
}
