//! What a game module sees and may do.

use q3_abi::CvarCopy;
use q3_base::text::until_nul;
use q3_cvar::{Flags, Origin, Refusal, Source};

use crate::host::*;
use crate::server::*;
use crate::{Console, run, run_as, running};

const STEPS: [&str; 12] = [
    "register 1",
    "game 2",
    "game 2",
    "set v 3",
    "register 9",
    "v 4",
    "game 5",
    "seta v 6",
    "reset v",
    "toggle v",
    "register 1",
    "game-reset",
];

/// The flags, whether the operator set the cvar first (shown as 7), and then the value and change
/// count after each step, as a module recorded them in ioq3ded.
#[rustfmt::skip]
const RECORDED: [(i32, bool, &str); 14] = [
    (0x0, false, "1/1 2/2 2/2 3/3 3/3 4/4 5/5 6/6 1/7 0/8 0/8 1/9"),
    (0x1, false, "1/1 2/2 2/2 3/3 3/3 4/4 5/5 6/6 1/7 0/8 0/8 1/9"),
    (0x10, false, "1/1 2/2 2/2 2/2 2/2 2/2 5/3 5/3 5/3 5/3 5/3 1/4"),
    (0x20, false, "1/1 2/2 2/2 2/3 3/4 3/5 5/6 5/7 5/8 5/9 0/10 1/11"),
    (0x40, false, "1/1 2/2 2/2 2/2 2/2 2/2 5/3 5/3 5/3 5/3 5/3 1/4"),
    (0x200, false, "1/1 2/2 2/2 2/2 2/2 2/2 5/3 5/3 5/3 5/3 5/3 1/4"),
    (0x41, false, "1/1 2/2 2/2 3/3 3/3 4/4 5/5 6/6 1/7 0/8 0/8 1/9"),
    (0x0, true, "7/1 2/2 2/2 3/3 3/3 4/4 5/5 6/6 1/7 0/8 0/8 1/9"),
    (0x1, true, "7/1 2/2 2/2 3/3 3/3 4/4 5/5 6/6 1/7 0/8 0/8 1/9"),
    (0x10, true, "7/1 2/2 2/2 2/2 2/2 2/2 5/3 5/3 5/3 5/3 5/3 1/4"),
    (0x20, true, "7/1 2/2 2/2 2/3 3/4 3/5 5/6 5/7 5/8 5/9 0/10 1/11"),
    (0x40, true, "1/2 2/3 2/3 2/3 2/3 2/3 5/4 5/4 5/4 5/4 5/4 1/5"),
    (0x200, true, "7/1 2/2 2/2 2/2 2/2 2/2 5/3 5/3 5/3 5/3 5/3 1/4"),
    (0x41, true, "7/1 2/2 2/2 3/3 3/3 4/4 5/5 6/6 1/7 0/8 0/8 1/9"),
];

#[test]
fn flags_merge_and_protect_as_in_ioq3ded() {
    for (flags, user_first, expected) in RECORDED {
        let mut cvars = running();
        cvars.set(SV_CHEATS, false);
        if user_first {
            run(&mut cvars, "set v 7");
        }
        let mut copy = None;
        let seen = STEPS.map(|step| {
            match step.split_once(' ').unwrap_or((step, "")) {
                ("register", text) => copy = cvars.register(b"v", text.as_bytes(), flags).ok(),
                ("game", text) => _ = cvars.set_named("V", text, Source::Game).unwrap(),
                ("game-reset", _) => _ = cvars.reset("v", Source::Game).unwrap(),
                _ => _ = run_as(&mut cvars, Source::GameConsole, step),
            }
            let old = copy.unwrap();
            let new = *copy.insert(cvars.refresh(&old).unwrap_or(old));
            format!("{}/{}", new.int, new.changes)
        });
        assert_eq!(seen.join(" "), expected, "flags {flags:#x}, user first: {user_first}");
    }
}

#[test]
fn a_declared_setting_keeps_its_rules() {
    let mut cvars = running();
    assert_eq!(cvars.register(b"sv_fps", b"99", 4).unwrap().int, 20);
    assert!(cvars.lookup("sv_fps").unwrap().flags().contains(Flags::SERVERINFO));
    cvars.set_named("sv_fps", "0", Source::Game).unwrap();
    cvars.set_named("sv_cheats", "0", Source::Game).unwrap();
    assert_eq!((cvars.get(SV_FPS), cvars.get(SV_CHEATS)), (10, false));
}

#[test]
fn a_mod_cannot_reach_protected_settings_by_any_route() {
    let mut console = Console::new();
    console.cvars.set(RCON_PASSWORD, b"hunter2");
    for name in ["fs_homepath", "sv_serverid", "rconPassword"] {
        let before = console.value(name).to_vec();
        let refused = console.cvars.set_named(name, "1", Source::Game);
        assert_eq!(refused, Err(Refusal::Protected(name.into())));
        console.cvars.register(name.as_bytes(), b"1", -1).unwrap();
        console.files.insert("mod.cfg".into(), format!("sets {name} 2").into());
        let text =
            format!("{name} 3; set s \"toggle {name}\"; vstr s; exec mod.cfg; cvar_restart\n");
        console.buffer.append(text, Origin::GAME).unwrap();
        console.frame();
        assert_eq!(console.value(name), before);
        assert!(!console.cvars.lookup(name).unwrap().flags().contains(Flags::SERVERINFO));
    }
    assert_eq!(console.warnings.len(), 9, "{:?}", console.warnings);
    assert_eq!(console.cvars.get(FS_HOMEPATH), "");
}

#[test]
fn no_handle_reads_a_hidden_setting() {
    let mut cvars = running();
    cvars.set(RCON_PASSWORD, b"1234");
    assert!(cvars.value_for_game(b"rconpassword").is_none());
    let copy = cvars.register(b"rconPassword", b"", 0).unwrap();
    let guesses =
        (-5..100).filter_map(|handle| cvars.refresh(&CvarCopy { handle, changes: -1, ..copy }));
    let copies: Vec<_> = guesses.chain([copy]).collect();
    assert_eq!(copies.len(), cvars.iter().count() + 1);
    assert!(copies.iter().all(|copy| copy.int != 1234 && until_nul(&copy.text) != b"1234"));
    // A right guess must look no different from a wrong one.
    assert!(cvars.set_named("rconPassword", "1234", Source::Game).is_err());
}

#[test]
fn a_mod_cannot_ask_for_the_servers_flags() {
    let mut cvars = running();
    cvars.register(b"g_all", b"1", -1).unwrap();
    assert_eq!(cvars.lookup("g_all").unwrap().flags().bits(), 0x73f);
}

#[test]
fn a_long_value_is_cut_to_fit_the_copy() {
    let mut cvars = running();
    let copy = cvars.register(b"g_motd", &[b'x'; 300], 0).unwrap();
    assert_eq!(until_nul(&copy.text).len(), 255);
    assert_eq!(cvars.value_for_game(b"g_motd").unwrap().text().len(), 300);
    assert_eq!(cvars.refresh(&copy), None);
}
