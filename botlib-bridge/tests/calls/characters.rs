use crate::game::{Game, Memory, call, float, text};
use crate::server::real_file;

const DEFAULT: (&str, &str) = (
    "bots/default_c.c",
    "skill 1 { 0 \"Default\" 3 0.125 } skill 4 { 0 \"Default\" 3 0.125 } skill 5 { 0 \"Best\" }",
);
const OWN: (&str, &str) = ("own.c", "skill 1 { 0 \"Own\" 1 0.25 2 10 } skill 4 { 1 1.0 2 40 }");

fn string(game: &mut Game, character: i32, index: i32) -> String {
    let out = Memory::blank();
    call!(game, AI_CHARACTERISTIC_STRING, character, index, &out, 256);
    out.text()
}

#[test]
fn floats_are_blended_between_skills_and_gaps_are_filled() {
    let mut game = Game::with(&[DEFAULT, OWN]);
    let bot = call!(game, AI_LOAD_CHARACTER, "own.c", 2.5);
    let floats = [1, 2, 3].map(|index| float(call!(game, AI_CHARACTERISTIC_FLOAT, bot, index)));
    assert_eq!(floats, [0.625, 10.0, 0.125]);
    assert_eq!(string(&mut game, bot, 0), "Own");
    assert_eq!(float(call!(game, AI_CHARACTERISTIC_BFLOAT, bot, 1, 0.0, 0.5)), 0.5);
    assert_eq!(call!(game, AI_CHARACTERISTIC_BINTEGER, bot, 2, 20, 30), 20);
    assert_eq!(call!(game, AI_CHARACTERISTIC_INTEGER, bot, 0), 0);
    game.log.expect("has no number for characteristic 0");
}

#[test]
fn the_default_stands_in_for_a_missing_skill_or_a_bad_file() {
    let mut game = Game::with(&[DEFAULT, OWN, ("bad.c", "skill 1 {\n1 2\n1 3 }")]);
    let beyond = call!(game, AI_LOAD_CHARACTER, "own.c", 9.0);
    assert_eq!(string(&mut game, beyond, 0), "Best");
    let bad = call!(game, AI_LOAD_CHARACTER, "bad.c", 1.0);
    assert_eq!(string(&mut game, bad, 0), "Default");
    game.log.expect("botfiles/bad.c, line 3: characteristic 1 is set twice");
}

#[test]
fn a_character_is_shared_unless_files_are_being_edited() {
    let mut game = Game::with(&[DEFAULT, OWN]);
    let first = call!(game, AI_LOAD_CHARACTER, "own.c", 1.0);
    call!(game, AI_FREE_CHARACTER, first);
    game.write("botfiles/own.c", "skill 1 { 0 \"Edited\" }");
    assert_eq!(call!(game, AI_LOAD_CHARACTER, "own.c", 1.0), first);
    assert_eq!(string(&mut game, first, 0), "Own");
    game.bots.set_variable("bot_reloadcharacters", "1");
    let second = call!(game, AI_LOAD_CHARACTER, "own.c", 1.0);
    assert_eq!(string(&mut game, second, 0), "Edited");
}

#[test]
fn openarenas_bots_load_without_complaint() {
    let mut game = Game::with(&[]);
    let list = text(&real_file("scripts/bots.txt").unwrap());
    let words = list.split(|letter: char| letter.is_whitespace() || letter == '"');
    let files: Vec<_> = words.filter(|word| word.ends_with("_c.c")).collect();
    assert!(files.len() > 15, "{files:?}");
    let planner = call!(game, AI_ALLOC_GOAL_STATE, 0);
    let (weapons, speaker) = (call!(game, AI_ALLOC_WEAPON_STATE), call!(game, AI_ALLOC_CHAT_STATE));
    for file in files {
        let bot = call!(game, AI_LOAD_CHARACTER, file, 3.0);
        let [weapon_file, chat_file, chat_name, item_file] =
            [3, 21, 22, 40].map(|index| string(&mut game, bot, index));
        assert_eq!(call!(game, AI_LOAD_ITEM_WEIGHTS, planner, &*item_file), 0, "{file}");
        assert_eq!(call!(game, AI_LOAD_WEAPON_WEIGHTS, weapons, &*weapon_file), 0, "{file}");
        assert_eq!(call!(game, AI_LOAD_CHAT_FILE, speaker, &*chat_file, &*chat_name), 0, "{file}");
        assert_eq!(game.log.take(), "");
    }
}
