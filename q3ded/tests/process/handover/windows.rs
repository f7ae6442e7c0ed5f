//! The real `q3ded32.exe`, which shares a console with the `q3ded.exe` that waits for it.
#![allow(unsafe_code)]

use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, CTRL_CLOSE_EVENT, CTRL_SHUTDOWN_EVENT,
    GenerateConsoleCtrlEvent, SetConsoleCtrlHandler,
};

use super::with_32_bit_plugin;
use crate::harness::*;
use crate::web::Player;
use crate::windows::events::send;
use crate::windows::prompt::{Console, in_own_console};

#[test]
#[ignore = "needs the 32-bit build; scripts/test32 runs it"]
fn ctrl_c_on_the_console_stops_both_in_order() {
    in_own_console(|| {
        let (home, installed) = with_32_bit_plugin();
        let (mut server, address) = installed.hand_over(&home, MAP);
        assert_serves(address);
        // SAFETY: with no handler, the first call makes this process ignore Ctrl-C. The second
        // takes plain numbers.
        let is_sent = unsafe {
            SetConsoleCtrlHandler(None, true.into()) != 0
                && GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0) != 0
        };
        assert!(is_sent);
        assert_holds(server.exits_with(0), "ShutdownGame");
    });
}

/// Wine can send only Ctrl-C to a whole console, so these events reach `q3ded.exe` alone.
#[test]
#[ignore = "needs the 32-bit build; scripts/test32 runs it"]
fn no_event_ends_q3ded_before_the_server_has_ended() {
    let (home, installed) = with_32_bit_plugin();
    let (mut server, address) = installed.hand_over(&home, FOR_PLAYERS);
    let mut player = Player::join(address, "Ann");
    for event in [CTRL_C_EVENT, CTRL_BREAK_EVENT, CTRL_CLOSE_EVENT, CTRL_SHUTDOWN_EVENT] {
        send(&server.child, event);
        player.play(10);
    }
    server.type_line("quit");
    assert_holds(server.exits_with(0), "ShutdownGame");
}

#[test]
#[ignore = "needs the 32-bit build; scripts/test32 runs it"]
fn the_prompt_is_that_of_q3ded32() {
    in_own_console(|| {
        let (home, installed) = with_32_bit_plugin();
        let mut console = Console::open(installed.command(&home, ""));
        console.expect("Handing over to ");
        console.type_text("versio\t\r");
        console.expect("windows-x86^7");
        console.type_text("\x03");
        console.assert_exits();
    });
}
