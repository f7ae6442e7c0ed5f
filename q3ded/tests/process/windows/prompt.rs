//! The prompt, on a real console.

use std::fs::{self, File};
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::Command;
use std::{env, io, thread};

use windows_sys::Win32::System::Console::{
    COORD, ENABLE_LINE_INPUT, GetConsoleMode, INPUT_RECORD, KEY_EVENT, KEY_EVENT_RECORD,
    ReadConsoleOutputCharacterW, WriteConsoleInputW,
};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

use crate::harness::*;

/// The virtual-key code of the up arrow, which has no character.
const UP: u16 = 0x26;

/// Runs the calling test again in a process with a hidden console, since a process has only one.
pub fn in_own_console(test: fn()) {
    const INSIDE: &str = "Q3DED_TEST_HAS_CONSOLE";
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(["--include-ignored", "--exact", thread::current().name().unwrap()])
        .env(INSIDE, "1");
    let output = command.creation_flags(CREATE_NO_WINDOW).output().unwrap();
    assert_holds(&String::from_utf8_lossy(&output.stdout), "ok. 1 passed");
}

pub struct Console {
    server: Running,
    keyboard: File,
    screen: File,
}

impl Console {
    pub fn open(mut command: Command) -> Self {
        let open = |name| File::options().read(true).write(true).open(name).unwrap();
        command.stdin(open("CONIN$")).stdout(open("CONOUT$")).stderr(open("CONOUT$"));
        let server = Running::reading(command.spawn().unwrap(), io::empty());
        Self { server, keyboard: open("CONIN$"), screen: open("CONOUT$") }
    }

    fn is_editing(&self) -> bool {
        let mut mode = 0;
        // SAFETY: the handle is open, and the pointer is to a live integer.
        assert_ne!(unsafe { GetConsoleMode(self.keyboard.as_raw_handle(), &mut mode) }, 0);
        mode & ENABLE_LINE_INPUT == 0
    }

    fn press(&self, code: u16, character: u16) {
        let mut key = KEY_EVENT_RECORD { bKeyDown: 1, wRepeatCount: 1, ..Default::default() };
        (key.wVirtualKeyCode, key.uChar.UnicodeChar) = (code, character);
        let mut record = INPUT_RECORD { EventType: KEY_EVENT as u16, ..Default::default() };
        record.Event.KeyEvent = key;
        eventually(|| self.is_editing().then_some(()));
        // SAFETY: the handle is open, and the pointers are to one record and to a live integer.
        let done = unsafe { WriteConsoleInputW(self.keyboard.as_raw_handle(), &record, 1, &mut 0) };
        assert_ne!(done, 0);
    }

    pub fn type_text(&self, text: &str) {
        text.encode_utf16().for_each(|character| self.press(0, character));
    }

    fn shown(&self) -> String {
        let (mut text, mut count) = ([0; 8192], 0);
        let (handle, room) = (self.screen.as_raw_handle(), text.len() as u32);
        // SAFETY: the handle is open, the room is the array's, and the count is a live integer.
        unsafe {
            ReadConsoleOutputCharacterW(
                handle,
                text.as_mut_ptr(),
                room,
                COORD::default(),
                &mut count,
            )
        };
        String::from_utf16_lossy(&text[..count as usize])
    }

    #[track_caller]
    pub fn expect(&self, text: &str) {
        eventually(|| self.shown().contains(text).then_some(()));
    }

    #[track_caller]
    pub fn assert_exits(&mut self) {
        self.server.exits_with(0);
        assert!(!self.is_editing(), "the console was not restored");
    }
}

#[test]
fn completion_history_and_ctrl_c() {
    in_own_console(|| {
        let home = Home::new();
        let mut console = Console::open(home.command(&[], "+set sv_hostname first"));
        console.type_text("sv_hostn\t\r");
        console.expect("is:\"first");
        console.type_text("quit\r");
        console.assert_exits();
        let history = fs::read_to_string(home.path().join("q3ded_history")).unwrap();
        assert_holds(&history, "sv_hostname");

        let mut console = Console::open(home.command(&[], "+set sv_hostname second"));
        console.press(UP, 0);
        console.press(UP, 0);
        console.type_text("\r");
        console.expect("is:\"second");
        console.type_text("\x03");
        console.assert_exits();
    });
}
