//! A script that waits holds up only itself.

use q3_cvar::{BufferError, Origin};

use crate::Console;

/// What is echoed in each of some frames.
fn echoes(console: &mut Console, frames: usize) -> Vec<String> {
    let frame = |_| {
        let lines = std::mem::take(&mut console.lines).join(" ");
        console.frame();
        lines
    };
    (0..frames).map(frame).collect()
}

#[test]
fn other_scripts_run_meanwhile() {
    let mut console = Console::typed("echo a; wait 2; echo b");
    console.buffer.append("wait 1000000", Origin::CONSOLE).unwrap();
    console.buffer.append("echo typed", Origin::CONSOLE).unwrap();
    console.buffer.append("wait; ", Origin::GAME).unwrap();
    console.buffer.append("wait; echo voted\n", Origin::GAME).unwrap();
    assert_eq!(echoes(&mut console, 5), ["a", "typed", "b", "voted", ""]);
}

#[test]
fn a_script_that_ends_keeps_its_callers_waiting() {
    let mut console = Console::typed("set p \"wait\"; echo a; vstr p; vstr p; vstr p; echo b");
    assert_eq!(echoes(&mut console, 4), ["a", "", "", "b"]);
}

#[test]
fn a_loop_lets_its_callers_go_on_at_once() {
    for advert in [
        "set a \"echo ad; wait 2; vstr a\"",
        "set a \"echo ad; wait 2; vstr a // again\"",
        "set a \"echo ad; wait; vstr b\"; set b \"wait; vstr a\"",
        "set a \"echo ad; vstr pause; vstr a\"; set pause \"wait 2\"",
        "set a \"set n vstr m; vstr n\"; set m \"echo ad; wait 2; set n vstr m; vstr n\"",
        "set a \"exec ads.cfg\"",
    ] {
        let mut console = Console::new();
        console.files.insert("ads.cfg".into(), "echo ad\nwait 2\nexec ads.cfg\n// end\n".into());
        console.files.insert("a.cfg".into(), format!("{advert}\nvstr a\necho rest\n").into());
        console.buffer.append("exec a.cfg; echo after", Origin::COMMAND_LINE).unwrap();
        console.frame();
        assert_eq!(echoes(&mut console, 5), ["ad rest after", "", "ad", "", "ad"], "{advert}");
    }
}

#[test]
fn what_leads_to_a_loop_runs_before_what_follows() {
    let mut console = Console::new();
    console.files.insert("a.cfg".into(), "wait; echo first; set a \"wait; vstr a\"; vstr a".into());
    console.buffer.append("exec a.cfg; echo second", Origin::COMMAND_LINE).unwrap();
    assert_eq!(echoes(&mut console, 3), ["", "", "first second"]);
}

#[test]
fn a_loop_that_is_started_again_runs_once_and_can_be_stopped() {
    let mut console = Console::typed("set a \"wait 2; echo ad; vstr a\"; vstr a; vstr a; vstr a");
    assert_eq!(echoes(&mut console, 5), ["", "", "ad", "", "ad"]);
    console.buffer.append("set a \"\"", Origin::CONSOLE).unwrap();
    echoes(&mut console, 3);
    assert!(console.buffer.is_empty());
}

#[test]
fn a_game_that_fills_its_share_of_waits_leaves_the_operator_room() {
    let mut console = Console::new();
    for _ in 0..257 {
        console.buffer.append("wait 9999; echo late\n", Origin::GAME).unwrap();
        console.frame();
    }
    console.buffer.append("wait; echo mine", Origin::CONSOLE).unwrap();
    assert_eq!(echoes(&mut console, 3), ["", "", "mine"]);
    assert_eq!(console.warnings, [format!("game: {}", BufferError::TooMany)]);
}
