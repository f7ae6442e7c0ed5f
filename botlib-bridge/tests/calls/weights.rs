use q3_abi::bot::{Inventory, WeaponInfo};

use crate::game::{Game, Memory, call, text};

const WEAPONS: (&str, &str) = (
    "weapons.c",
    "weaponinfo { name \"Near\" number 1 projectile \"shot\" offset {1, -2.5} }
     weaponinfo { name \"Far\" number 2 projectile \"shot\" }
     projectileinfo { name \"shot\" damage 7 }",
);

#[test]
fn a_weight_slides_between_its_cases() {
    let weights = "weight \"Near\" { switch (9) { case 100: return 80; case 200: return 0; } }
                   weight \"Far\" switch (1) { case 1: return 0; default: return balance(20, 0, 99); }";
    let mut game = Game::with(&[WEAPONS, ("w.c", weights)]);
    let state = call!(game, AI_ALLOC_WEAPON_STATE);
    assert_eq!(call!(game, AI_LOAD_WEAPON_WEIGHTS, state, "w.c"), 0);
    for (has_far, distance, best) in
        [(1, 50, 1), (1, 175, 1), (1, 176, 2), (0, 199, 1), (0, 200, 0)]
    {
        let mut inventory = Inventory([0; 256]);
        (inventory.0[1], inventory.0[9]) = (has_far, distance);
        let chosen = call!(game, AI_CHOOSE_BEST_FIGHT_WEAPON, state, &Memory::of(&inventory));
        assert_eq!(chosen, best, "at {distance}");
    }
}

#[test]
fn a_weapon_is_described_with_its_projectile() {
    let (mut game, out) = (Game::with(&[WEAPONS]), Memory::blank());
    let state = call!(game, AI_ALLOC_WEAPON_STATE);
    call!(game, AI_GET_WEAPON_INFO, state, 1, &out);
    let WeaponInfo { name, offset, projectile, .. } = out.get();
    assert_eq!(
        (&*text(&name), offset.to_array(), projectile.damage),
        ("Near", [1.0, -2.5, 0.0], 7)
    );
    call!(game, AI_GET_WEAPON_INFO, state, 3, &out);
    assert_eq!(out.get::<WeaponInfo>().valid, 0);
}

#[test]
fn a_bad_file_costs_only_its_bot() {
    let deep = format!("weight \"a\" {}", "switch (0) { default: ".repeat(10_000));
    let mut game = Game::with(&[("bad.c", "weight \"a\"\n{ return x; }"), ("deep.c", &deep)]);
    let state = call!(game, AI_ALLOC_WEAPON_STATE);
    assert_eq!(call!(game, AI_LOAD_WEAPON_WEIGHTS, state, "bad.c"), 11);
    game.log.expect("botfiles/bad.c, line 2: expected a number, found x");
    assert_eq!(call!(game, AI_LOAD_WEAPON_WEIGHTS, state, "deep.c"), 11);
    game.log.expect("switches nest more than 32 deep");
    assert_eq!(call!(game, AI_LOAD_WEAPON_WEIGHTS, state, "bots/sarge_w.c"), 0);
}

fn planner(game: &mut Game, weights: &str) -> i32 {
    let (planner, file) = (call!(game, AI_ALLOC_GOAL_STATE, 0), weights.replace(' ', "_"));
    game.write(&format!("botfiles/{file}"), format!("weight \"a\" {weights}"));
    assert_eq!(call!(game, AI_LOAD_ITEM_WEIGHTS, planner, &*file), 0);
    planner
}

fn saved(game: &mut Game, planner: i32) -> String {
    call!(game, AI_SAVE_GOAL_FUZZY_LOGIC, planner, "best.c");
    game.log.take().replace("INFO // best.c\nINFO weight \"a\" ", "").trim().into()
}

#[test]
fn a_child_gets_the_mean_of_its_parents() {
    let mut game = Game::with(&[]);
    let tree =
        |balance| format!("switch (1) {{ case 5: return balance({balance}); default: return 1; }}");
    let [first, second, child] =
        ["10, 0, 20", "30, 0, 40", "1, 0, 2"].map(|it| planner(&mut game, &tree(it)));
    call!(game, AI_INTERBREED_GOAL_FUZZY_LOGIC, first, second, child);
    assert_eq!(saved(&mut game, child), tree("20, 0, 20"));
    let stranger = planner(&mut game, "return 1;");
    call!(game, AI_INTERBREED_GOAL_FUZZY_LOGIC, first, stranger, child);
    game.log.expect("cannot interbreed");
}

#[test]
fn mutation_changes_one_bot_of_those_that_share_a_file() {
    let (mut game, weights) = (Game::with(&[]), "return balance(50, 40, 60);");
    let [mutant, twin] = [weights; 2].map(|weights| planner(&mut game, weights));
    call!(game, AI_MUTATE_GOAL_FUZZY_LOGIC, mutant, 1.0);
    assert_ne!(saved(&mut game, mutant), weights);
    assert_eq!(saved(&mut game, twin), weights);
}

#[test]
fn good_bots_breed_and_poor_ones_are_replaced() {
    let mut game = Game::with(&[]);
    let (ranks, out) =
        (Memory::of(&[90.0_f32, -1.0, 5.0, 60.0, 1.0]), [(); 3].map(|()| Memory::blank()));
    let mut select = |count: i32| {
        let found = call!(
            game,
            AI_GENETIC_PARENTS_AND_CHILD_SELECTION,
            count,
            &ranks,
            &out[0],
            &out[1],
            &out[2]
        );
        (found != 0).then(|| out.each_ref().map(Memory::get::<i32>))
    };
    assert_eq!(select(3), None);
    let families: Vec<_> = (0..200).map(|_| select(5).unwrap()).collect();
    assert!(
        families.iter().all(|&[a, b, c]| a != b && b != c && a != c && ![a, b, c].contains(&1))
    );
    assert!(families.iter().filter(|family| matches!(family, [0, 3, 4] | [3, 0, 4])).count() > 150);
}
