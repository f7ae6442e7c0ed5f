use crate::game::{Call, Game, Memory, call};
use crate::server::{MAP, real_file};

#[test]
fn every_call_in_the_games_header_has_a_handler() {
    let mut game = Game::new();
    let handled =
        (0..1000).filter(|&n| game.bots.syscall(&game.server, &Call(n, Vec::new())).is_some());
    assert!(handled.eq([200..=208, 300..=318, 400..=423, 500..=581].into_iter().flatten()));
}

#[test]
fn a_map_without_bots_reads_only_what_it_must() {
    let mut game = Game::with(&[]);
    game.load_map();
    let mut reads = game.server.reads.take();
    reads.retain(|path| !path.ends_with(".h"));
    assert_eq!(reads, ["botfiles/weapons.c", "botfiles/items.c", "maps/oa_dm1.aas"]);
}

#[test]
fn a_bad_navigation_file_leaves_the_map_without_bots() {
    let (mut game, path) = (Game::with(&[]), format!("maps/{MAP}.aas"));
    let real = real_file(&path).unwrap();
    for (file, checksum_error, status, cause) in [
        (None, 0, 4, "there is no such file"),
        (Some(vec![b'x'; 200]), 0, 5, "it is not an AAS file"),
        (Some(real.clone()), 1, 6, "it was compiled for a map with checksum"),
        (Some(real[..real.len() / 2].to_vec()), 0, 7, "it is corrupt"),
    ] {
        game.write(&path, &real);
        game.load_map();
        assert!(game.bots.has_navigation());
        assert_eq!(game.bots.navigation_problem(), None);
        game.server.files.borrow_mut().insert(path.clone(), file);
        game.server.checksum ^= checksum_error;
        assert_eq!(call!(game, LOAD_MAP, MAP), status);
        game.server.checksum ^= checksum_error;
        game.log.expect(&format!("WARN bots cannot play on this map: {path}: {cause}"));
        assert!(!game.bots.has_navigation());
        let problem = game.bots.navigation_problem().unwrap();
        assert!(problem.starts_with(&format!("{path}: {cause}")), "{problem}");
        assert_eq!(call!(game, AI_GET_LEVEL_ITEM_GOAL, -1, "Shotgun", &Memory::blank()), -1);
    }
}

#[test]
fn a_failed_set_up_leaves_the_library_unusable() {
    let mut game = Game::new();
    game.write("botfiles/items.c", "iteminfo \"a\" {\ncolour 3 }");
    assert_eq!(call!(game, SETUP), 10);
    game.log.expect("botfiles/items.c, line 2: expected a field of an item, found colour");
    assert_eq!([call!(game, LOAD_MAP, MAP), call!(game, START_FRAME, 1.0)], [1, 1]);
}

#[test]
fn shutdown_forgets_everything() {
    let (mut game, out) = (Game::with(&[]), Memory::blank());
    game.load_map();
    call!(game, LIBVAR_SET, "Colour", "red");
    call!(game, LIBVAR_GET, "COLOUR", &out, 3);
    assert_eq!((&*out.text(), call!(game, AI_ALLOC_CHAT_STATE)), ("re", 1));
    assert_eq!([call!(game, SHUTDOWN), call!(game, SHUTDOWN)], [0, 1]);
    call!(game, LIBVAR_GET, "colour", &out, 3);
    assert_eq!((&*out.text(), call!(game, AI_ALLOC_CHAT_STATE)), ("", 1));
    assert!(!game.bots.has_navigation());
}
