//! The bots' files: a map's navigation, and the scripts that describe items, weapons and minds.

use q3_base::ByteSlice;
use q3_testkit::OpenArena;
use q3_tests::{Arena, Puppet, Setup, Value, tiny_map, values};

/// Each script, a small valid text for it, and OpenArena's.
#[rustfmt::skip]
pub const SCRIPTS: [(&str, &str, &str); 11] = [
    ("weapons.c", r#"projectileinfo { name "p" damage 8 } weaponinfo { number 1 name "w" projectile "p" }"#, "weapons.c"),
    ("items.c", "#define B(n) {n, n, n}\niteminfo \"gem\" { name \"Gem\" modelindex 1 maxs B(15) }", "items.c"),
    ("syn.c", r#"1 { [("do not", 0), ("don't", 1)] }"#, "syn.c"),
    ("rnd.c", r#"size = { "big"; "very ", size; }"#, "rnd.c"),
    ("match.c", r#"1 { 0, " do " | " did ", 1 = (2, 3); }"#, "match.c"),
    ("rchat.c", r#"["hello", !"bye", &name, <"a", "b">, ("do ", 0)] = 1 { "Yes ", 0, size; }"#, "rchat.c"),
    ("c.c", r#"skill 1 { 0 "Ann" 1 0.5 2 7 } skill 4 { 1 1.0 }"#, "bots/sarge_c.c"),
    ("i.c", r#"weight "gem" switch (0) { case 1: return balance(5, 1, 9); default: return 0; }"#, "bots/sarge_i.c"),
    ("w.c", "#if defined(A) || 1 < 2\nweight \"w\" return $evalfloat(1 + 2 * 3);\n#endif", "bots/sarge_w.c"),
    ("t.c", r#"chat "sarge" { type "game_enter" { "I do not ~like ", 0, size; } }"#, "bots/sarge_t.c"),
    ("menu.h", "#include \"botfiles/syn.c\"\n#define J(a, b) a##b #a\nJ(x, 0x1f) 'c' 1.5 __LINE__", "inv.h"),
];
const SENTENCE: &str = "hello sarge, I don't do that";
/// Where an area's centre is in what `BOTLIB_AAS_AREA_INFO` writes.
const CENTRE: usize = 40;

/// Adds the small scripts to a server's files.
pub fn with_scripts(setup: Setup) -> Setup {
    let add = |setup: Setup, (name, text, _)| setup.file(&format!("botfiles/{name}"), text);
    SCRIPTS.into_iter().fold(setup, add)
}

/// Sets the library up on map `1`, with handle 1 of each kind ready for use.
pub fn set_up(game: Puppet) -> Puppet {
    game.call("BOTLIB_SETUP", &[])
        .call("BOTLIB_LOAD_MAP", values!["1"])
        .call("BOTLIB_START_FRAME", values![1.0])
        .call("BOTLIB_AI_LOAD_CHARACTER", values!["c.c", 2.0])
        .call("BOTLIB_AI_ALLOC_MOVE_STATE", &[])
        .call("BOTLIB_AI_ALLOC_GOAL_STATE", values![0])
        .call("BOTLIB_AI_LOAD_ITEM_WEIGHTS", values![1, "i.c"])
        .call("BOTLIB_AI_ALLOC_WEAPON_STATE", &[])
        .call("BOTLIB_AI_LOAD_WEAPON_WEIGHTS", values![1, "w.c"])
        .call("BOTLIB_AI_ALLOC_CHAT_STATE", &[])
        .call("BOTLIB_AI_LOAD_CHAT_FILE", values![1, "t.c", "sarge"])
        .call("BOTLIB_PC_LOAD_SOURCE", values!["botfiles/menu.h"])
}

/// One of OpenArena's navigation files, unscrambled and claiming to be for the tiny map.
pub fn navigation(map: &str) -> Vec<u8> {
    let mut file = OpenArena::open().read(&format!("maps/{map}.aas")).expect("a real map");
    if std::mem::replace(&mut file[4], 4) == 5 {
        (0..).zip(&mut file[8..124]).for_each(|(index, byte)| *byte ^= (index * 119_u32) as u8);
    }
    file[8..12].copy_from_slice(&q3_fs::block_checksum(&tiny_map()).to_le_bytes());
    file
}

pub fn aas_seeds() -> Vec<Vec<u8>> {
    ["fan", "oa_bases3", "am_underworks"].map(navigation).into()
}

/// An input is the file. A bot is routed and moved between some of its areas.
pub fn run_aas(input: &[u8]) -> bool {
    let [info, centre, body, goal, out] =
        [0, CENTRE, 100, 200, 300].map(|offset| move || Value::At("scratch", offset));
    let mut game = set_up(Puppet::default());
    let areas = [1, 2, 5, 9, 14, 20, 27, 35, 44, 54, 65, 1];
    for (&from, &to) in areas.iter().zip(&areas[1..]) {
        game = (game.call("BOTLIB_AAS_AREA_INFO", values![to, info()]))
            .call("G_MEMCPY", values![goal(), centre(), 12])
            .code(&format!("const scratch; const 212; add; const {to}; store4"))
            .call("BOTLIB_AAS_AREA_INFO", values![from, info()])
            .call("G_MEMCPY", values![body(), centre(), 12])
            .call("BOTLIB_AAS_TRACE_AREAS", values![body(), goal(), out(), 0, 32])
            .call("BOTLIB_AAS_BBOX_AREAS", values![body(), goal(), out(), 32])
            .call("BOTLIB_AAS_PREDICT_ROUTE", values![out(), from, body(), to, -1, 99, 9999])
            .call(
                "BOTLIB_AAS_ALTERNATIVE_ROUTE_GOAL",
                values![body(), from, 0, to, -1, out(), 4, 7],
            )
            .call(
                "BOTLIB_AAS_PREDICT_CLIENT_MOVEMENT",
                values![out(), 0, body(), 2, 1, goal(), goal(), 5, 10, 0.1],
            )
            .call("BOTLIB_AI_INIT_MOVE_STATE", values![1, body()])
            .call("BOTLIB_AI_MOVE_TO_GOAL", values![out(), 1, goal(), -1])
            .call("BOTLIB_AI_MOVEMENT_VIEW_TARGET", values![1, goal(), -1, 300.0, out()])
            .call("BOTLIB_AI_CHOOSE_LTG_ITEM", values![1, body(), out(), -1]);
    }
    play(with_scripts(game.setup()).file("maps/1.aas", input)).log.contains("loaded maps/1.aas")
}

pub fn script_seeds() -> Vec<Vec<u8>> {
    let mut files = OpenArena::open();
    let seeds = (0..).zip(SCRIPTS).flat_map(|(index, (_, small, real))| {
        [small.into(), with_includes(&mut files, real)].map(|text| [vec![index], text].concat())
    });
    seeds.collect()
}

fn with_includes(files: &mut OpenArena, name: &str) -> Vec<u8> {
    let text = files.read(&format!("botfiles/{name}")).expect("one of OpenArena's scripts");
    let expand = |line: &[u8]| match line.split_str("\"").nth(1) {
        Some(name) if line.starts_with(b"#include") => with_includes(files, &name.to_str_lossy()),
        _ => line.into(),
    };
    text.lines().map(expand).collect::<Vec<_>>().join(&b'\n')
}

/// An input is a byte that picks one of the scripts, then its text. All are then put to use.
pub fn run_script(input: &[u8]) -> bool {
    let Some((&index, text)) = input.split_first() else { return false };
    let (name, ..) = SCRIPTS[usize::from(index) % SCRIPTS.len()];
    let out = || Value::At("scratch", 0);
    let game = (set_up(Puppet::default()).code("token:"))
        .call("BOTLIB_PC_READ_TOKEN", values![1, Value::At("scratch", 2048)])
        .code("const result; load4; const 0; ne token")
        .call("BOTLIB_AI_CHOOSE_BEST_FIGHT_WEAPON", values![1, out()])
        .call("BOTLIB_AI_MUTATE_GOAL_FUZZY_LOGIC", values![1, 1.0])
        .call("BOTLIB_AI_GET_WEAPON_INFO", values![1, 1, out()])
        .call("BOTLIB_AI_CHARACTERISTIC_BFLOAT", values![1, 1, 0.0, 1.0])
        .call("BOTLIB_AI_CHARACTERISTIC_STRING", values![1, 0, out(), 64])
        .call("BOTLIB_AI_INITIAL_CHAT", values![1, "game_enter", -1, "Ann"])
        .call("BOTLIB_AI_REPLY_CHAT", values![1, SENTENCE, -1, -1])
        .call("BOTLIB_AI_GET_CHAT_MESSAGE", values![1, out(), 256])
        .call("BOTLIB_AI_REPLACE_SYNONYMS", values![out(), -1])
        .call("BOTLIB_AI_FIND_MATCH", values![SENTENCE, out(), -1]);
    let arena = play(with_scripts(game.setup()).file(&format!("botfiles/{name}"), text));
    !arena.log.contains(name)
}

/// A bad file may cost the bots, but never the match.
fn play(setup: Setup) -> Arena {
    let arena = setup.command("map 1").start();
    assert_eq!((arena.server.metrics().game_errors, &arena.events), (0, &vec![]));
    crate::assert_log_is_text(&arena);
    arena
}
