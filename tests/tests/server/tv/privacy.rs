//! Who hears what: players' private words, viewers' chat and the scoreboard.

use q3_tv::feed::Cue;

use super::*;

const DUEL: u8 = 1;
const TEAMS: u8 = 3;

fn scores(arena: &Arena, client: PlayerId) -> Vec<String> {
    let commands = arena[client].view().commands().iter();
    commands.filter(|it| it.starts_with(b"scores ")).map(ToString::to_string).collect()
}

/// The two players are all that there is, so their private words reach every player too.
fn only_open_words_reach_viewers(setup: Setup, game_type: u8) {
    let mut arena = broadcast(setup.set("g_gametype", game_type).set("sv_matchRecord", 1), 1);
    let players = ["Sarge", "Doom"].map(|name| arena.join(arena.config(name)));
    if game_type == TEAMS {
        players.iter().for_each(|&player| command(&mut arena, player, "team red"));
    }
    arena.run_for(seconds(2));
    arena.console("set g_warmup 0");
    let viewer = watch(&mut arena);
    for line in ["tell 1 secret1", "say_team secret2", "TELL 0 secret3", "say open1"] {
        command(&mut arena, players[0], line);
    }
    for line in ["tell 0 secret4", "tell 1 secret4", "say open2"] {
        arena.console(line);
    }
    command(&mut arena, viewer, "say \"aside\"");
    arena.run_for(seconds(2));
    command(&mut arena, viewer, "score");
    let counts =
        |arena: &Arena, client| ["secret", "open", "aside"].map(|it| heard(arena, client, it));
    assert_eq!([counts(&arena, players[1]), counts(&arena, viewer)], [[3, 2, 0], [0, 2, 1]]);
    assert!(scores(&arena, viewer).last().unwrap().starts_with("scores 2 "));
    assert_eq!(players.map(|player| scores(&arena, player).len()), [0, 0]);

    let cues = &arena.station.as_ref().unwrap().cues;
    let is_fed =
        |text| cues.iter().any(|cue| matches!(cue, Cue::Frame(it) if it.contains_str(text)));
    assert_eq!(["secret", "open1", "aside"].map(is_fed), [false, true, false]);

    arena.console("quit");
    let recordings = files(&arena, ".q3m");
    let mut replayed = replay(recordings.last().unwrap());
    let viewer = watch(&mut replayed);
    replayed.run_until("it has ended", |arena| arena.log.contains("The replay has ended"));
    command(&mut replayed, viewer, "score");
    assert_eq!(counts(&replayed, viewer), [0, 2, 0]);
    assert!(scores(&replayed, viewer).last().unwrap().starts_with("scores 2 "));
}

#[test]
fn private_words_stay_private_in_ioquake3s_game() {
    for game_type in [DUEL, TEAMS] {
        only_open_words_reach_viewers(Setup::qvm(), game_type);
    }
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn private_words_stay_private_in_openarenas_game() {
    for game_type in [DUEL, TEAMS] {
        only_open_words_reach_viewers(Setup::native().set("g_doWarmup", 0), game_type);
    }
}

#[test]
fn a_match_of_bots_has_scores_which_come_unasked_at_its_end() {
    let mut arena = broadcast(Setup::qvm().set("fraglimit", 1), 0);
    let viewer = watch(&mut arena);
    for name in ["Sarge", "Major", "Grunt"] {
        arena.console(&format!("addbot {name} 5"));
    }
    arena.run_until("the intermission", |arena| seen(arena, viewer).move_kind == 5);
    arena.run_for(seconds(1));
    let last = scores(&arena, viewer).pop().unwrap();
    let words: Vec<_> = last.split_whitespace().collect();
    assert_eq!((words[1], words[5]), ("3", "1"), "{last}");
}

#[test]
fn viewers_chat_is_text_and_has_limits() {
    let mut arena = broadcast(Setup::qvm(), 0);
    let [talker, listener] = [(); 2].map(|()| watch(&mut arena));
    arena[talker].command("say a\"\x19;b").unwrap();
    (0..20).for_each(|_| arena[talker].command("say spam").unwrap());
    arena.run_for(millis(900));
    assert_eq!(heard(&arena, listener, "spam"), 2);
    let commands = arena[listener].view().commands();
    let first = commands.iter().find(|it| it.starts_with(b"chat ")).unwrap();
    assert_eq!(q3_base::Words::parse(first).len(), 2, "{first}");

    arena.console("sv_tvChat 0");
    arena.run_for(seconds(5));
    command(&mut arena, talker, "say muted");
    arena.console("tv say five minutes");
    arena.run_for(seconds(1));
    assert_eq!(["muted", "five minutes"].map(|it| heard(&arena, listener, it)), [0, 1]);
}
