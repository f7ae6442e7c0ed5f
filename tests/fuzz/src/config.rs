//! A config that runs while a player is in the game. An input is the file, which `--check` reads too.

use q3_client::Config;
use q3_tests::{Puppet, millis};

pub fn seeds() -> Vec<Vec<u8>> {
    let texts = [
        "\u{feff}// comment\r\nseta sv_hostname \"a;b\" /* c */\nsets u http://h/x; toggle t 1 2",
        "set d1 \"map 2; set nextmap vstr d2\"\nset d2 \"map 9; set nextmap vstr d1\"\nvstr d1",
        "wait 2; vstr nextmap; map_restart 1; status; dumpuser 0; tell 0 hi; kick all",
        "banaddr 10.0.0.0/8; exceptaddr ::1; listbans; bandel 1; rehashbans; flushbans",
        "filter 0 name date +1d reason x; filtercmd name * \"a*\" { rate < 5 drop \"y\" }",
        "sv_fps 125; timescale 100; sv_maxclients 1; sv_padPackets 900; sv_maxRate 1; map 3",
        "help map; cvarlist sv_*; cmdlist; dir maps bsp; fdir *; which x; path; sectorlist",
        "writeconfig w; exec w; reset sv_fps; unset u; cvar_restart; serverinfo; systeminfo",
        "set sv_master1 [::1]:1; dedicated 2; heartbeat; game_restart m; killserver; quit x",
    ];
    let utf16 = "\u{feff}echo hello".encode_utf16().flat_map(u16::to_le_bytes).collect();
    texts.map(Vec::from).into_iter().chain([utf16]).collect()
}

pub fn run(input: &[u8]) -> bool {
    let setup = Puppet::default().setup().file("input.cfg", input);
    if input.len().is_multiple_of(8) {
        setup.command("exec input").check();
        return true;
    }
    let mut arena = setup.command("map 1").start();
    arena.join(Config { packet_interval: millis(50), ..Config::new("player", 1) });
    arena.type_line("exec input");
    arena.run_for(millis(300));
    arena.query(([203, 0, 113, 1], 1).into(), "getstatus");
    crate::assert_log_is_text(&arena);
    !arena.log.contains("not a text file")
}
