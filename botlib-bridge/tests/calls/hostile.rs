//! Seeded fuzzing. `Q3_FUZZ_ROUNDS` makes it run for longer.

use q3_abi::Slot;
use q3_abi::syscalls::{self, Row};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::game::{Call, Game, Memory, Value, call};
use crate::server::{MAP, real_file};

fn rounds() -> u64 {
    std::env::var("Q3_FUZZ_ROUNDS").map_or(2, |rounds| rounds.parse().unwrap())
}

fn any_int(random: &mut SmallRng) -> i32 {
    match random.random_range(0..8) {
        0 => random.random(),
        1 => *[i32::MIN, i32::MAX, -1, f32::NAN.to_bits() as i32].choose(random).unwrap(),
        2 => random.random_range(0..1100),
        3 => random.random_range(-1500.0_f32..1500.0).to_bits() as i32,
        _ => random.random_range(0..3),
    }
}

fn any_value(slot: Slot, random: &mut SmallRng) -> Value {
    const TEXTS: [&str; 9] = [
        "",
        MAP,
        "sarge",
        "bots/sarge_c.c",
        "bots/sarge_i.c",
        "bots/sarge_t.c",
        "game_enter",
        "botfiles/syn.h",
        "\x19(a\x19)\x19: no, I don't get the flag",
    ];
    match (slot, random.random_range(0..20)) {
        (Slot::Value, _) => any_int(random).into(),
        (Slot::Pointer, 0) => Value::Int(0),
        (Slot::Pointer, 1) => (&Memory::exactly(b"short")).into(),
        (Slot::Pointer, 2..8) => (*TEXTS.choose(random).unwrap()).into(),
        (Slot::Pointer, _) => (&Memory::of(&[(); 300].map(|()| any_int(random)))).into(),
    }
}

#[test]
fn no_syscall_panics_on_arbitrary_arguments() {
    let is_the_librarys = |row: &&Row| matches!(row.number, 200..=208 | 300..=581);
    let rows: Vec<_> = syscalls::rows().filter(is_the_librarys).collect();
    for seed in 0..rounds() {
        let (mut game, random) = (Game::with(&[]), &mut SmallRng::seed_from_u64(seed));
        let mut answered = 0;
        for step in 0..20_000 {
            if step % 2000 == 0 {
                game.bots.shut_down();
                call!(game, SETUP);
                game.load_map();
            }
            // Shutting down often would leave little to go wrong.
            let row = rows.choose(random).unwrap();
            if matches!(row.number, 200 | 201 | 206) && random.random_ratio(19, 20) {
                continue;
            }
            let call = Call(row.number, row.slots().map(|slot| any_value(slot, random)).collect());
            answered += usize::from(game.bots.syscall(&game.server, &call).unwrap().is_ok());
        }
        assert!(answered > 15_000, "only {answered} calls got past their pointers");
    }
}

fn damaged(mut file: Vec<u8>, random: &mut SmallRng) -> Vec<u8> {
    const SPLINTERS: [&str; 16] = [
        "\"",
        "{",
        "}",
        "(",
        ")",
        ",",
        "-",
        "9999999999",
        "\\",
        "/*",
        "\n#if ",
        "\n#else\n",
        "\n#define a(b) ",
        "##",
        "$evalint(",
        "\"\"",
    ];
    for _ in 0..random.random_range(1..4) {
        let start = random.random_range(0..file.len());
        let end = file.len().min(start + random.random_range(0..12));
        file.splice(start..end, SPLINTERS.choose(random).unwrap().bytes());
    }
    file
}

#[test]
fn no_damaged_bot_file_causes_a_panic() {
    const FILES: [&str; 11] = [
        "weapons.c",
        "items.c",
        "syn.c",
        "rnd.c",
        "match.c",
        "rchat.c",
        "fuzi.c",
        "fuzw.c",
        "inv.h",
        "bots/sarge_c.c",
        "bots/sarge_t.c",
    ];
    let (mut game, random) = (Game::new(), &mut SmallRng::seed_from_u64(0));
    let mut refusals = 0;
    for name in (0..rounds() * 10).flat_map(|_| FILES) {
        let path = format!("botfiles/{name}");
        let intact = real_file(&path).unwrap();
        game.write(&path, damaged(intact.clone(), random));
        use_every_file(&mut game);
        refusals += usize::from(game.log.take().contains(", line "));
        game.write(&path, intact);
    }
    assert!(refusals > 50, "only {refusals} damaged files were reported");
}

fn use_every_file(game: &mut Game) {
    let (out, order) = (Memory::blank(), "\x19(Ann\x19)\x19: no, don't defend the flag");
    call!(game, SETUP);
    call!(game, AI_LOAD_CHARACTER, "bots/sarge_c.c", 2.0);
    let [planner, weapons, speaker] =
        ["AI_ALLOC_GOAL_STATE", "AI_ALLOC_WEAPON_STATE", "AI_ALLOC_CHAT_STATE"]
            .map(|name| game.call(name, Vec::new()));
    call!(game, AI_LOAD_ITEM_WEIGHTS, planner, "bots/sarge_i.c");
    call!(game, AI_LOAD_WEAPON_WEIGHTS, weapons, "bots/sarge_w.c");
    call!(game, AI_CHOOSE_BEST_FIGHT_WEAPON, weapons, &out);
    call!(game, AI_LOAD_CHAT_FILE, speaker, "bots/sarge_t.c", "sarge");
    call!(game, AI_INITIAL_CHAT, speaker, "game_enter", -1, "Ann");
    call!(game, AI_REPLY_CHAT, speaker, order, -1, -1);
    call!(game, AI_REPLACE_SYNONYMS, order, -1);
    call!(game, AI_FIND_MATCH, order, &out, -1);
    call!(game, SHUTDOWN);
}
