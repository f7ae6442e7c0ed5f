//! Relays, with the feed carried from one station to the next by hand.

use super::access::admits;
use super::*;

fn relay_of(source: &mut Arena) -> Arena {
    let mut relay = Setup::qvm().role(Role::Relay("source:1".into())).start();
    relay.open_tv(Source::feed());
    connect(source, &mut relay);
    relay
}

fn connect(source: &mut Arena, relay: &mut Arena) {
    let source = source.station.as_mut().unwrap();
    source.cues.clear();
    source.first_cues().into_iter().for_each(|cue| relay.station.as_mut().unwrap().take_cue(cue));
    relay.run_for(millis(1));
}

/// Lets time pass for a chain of stations.
fn run(chain: &mut [Arena], time: Duration) {
    for _ in 0..time.as_millis() / 50 {
        let mut cues = Vec::new();
        for arena in &mut *chain {
            cues.into_iter().for_each(|cue| arena.station.as_mut().unwrap().take_cue(cue));
            arena.run_for(millis(50));
            cues = std::mem::take(&mut arena.station.as_mut().unwrap().cues);
        }
    }
}

#[test]
fn a_chain_of_relays_shows_the_same_behind_the_same_password() {
    let mut game = broadcast(Setup::qvm(), 2);
    let player = play(&mut game, "Sarge");
    game.run_for(seconds(3));
    let mut first = relay_of(&mut game);
    let second = relay_of(&mut first);
    let mut chain = [game, first, second];
    let viewers = chain.each_mut().map(watch);
    chain[0][player].command("say hello").unwrap();
    run(&mut chain, seconds(3));
    let seen_by = |chain: &[Arena], at: usize| {
        let (arena, viewer) = (&chain[at], viewers[at]);
        (map_seen(arena, viewer), heard(arena, viewer, "hello"), arena[viewer].stats().gamestates)
    };
    assert_eq!(seen_by(&chain, 2), ("oa_dm1".into(), 1, 1));
    let lag = time_seen(&chain[0], player) - time_seen(&chain[2], viewers[2]);
    assert!((1950..=2100).contains(&lag), "{lag}");

    // The first relay loses its source for a while, which its viewers sit out.
    chain[0].run_for(seconds(4));
    run(&mut chain[1..], seconds(4));
    let [game, first, _] = &mut chain;
    connect(game, first);
    run(&mut chain, seconds(1));
    assert!(time_seen(&chain[0], viewers[0]) - time_seen(&chain[2], viewers[2]) <= 100);
    assert_eq!(seen_by(&chain, 2), ("oa_dm1".into(), 1, 1));

    chain[0].console("map oa_dm2");
    run(&mut chain, seconds(3));
    assert_eq!([1, 2].map(|at| seen_by(&chain, at)), [(); 2].map(|()| ("oa_dm2".into(), 1, 2)));
    chain.iter().for_each(Arena::assert_all_playing);

    chain[0].console("g_password game");
    run(&mut chain, seconds(1));
    assert_eq!(chain[2][viewers[2]].phase(), Phase::Ended);
    assert_eq!(["", "game"].map(|password| admits(&mut chain[2], password)), [false, true]);
}

#[test]
fn a_relay_without_the_mod_says_so_and_still_shows_the_match() {
    let mut game = broadcast(Setup::qvm().pk3("extra.pk3", &[("a", b"b")]), 0);
    let mut relay = relay_of(&mut game);
    assert!(
        relay.log.contains("this machine lacks the match's qvm/extra.pk3"),
        "{}",
        relay.log.text()
    );
    let viewer = watch(&mut relay);
    assert_eq!(relay[viewer].view().configstrings().systeminfo().get("sv_pure"), "0");
}

#[test]
fn frames_that_arrive_together_all_reach_a_viewer() {
    let mut game = broadcast(Setup::qvm(), 0);
    play(&mut game, "Sarge");
    let mut relay = relay_of(&mut game);
    let viewer = watch(&mut relay);
    for _ in 0..10 {
        game.run_for(millis(200));
        let cues = std::mem::take(&mut game.station.as_mut().unwrap().cues);
        cues.into_iter().for_each(|cue| relay.station.as_mut().unwrap().take_cue(cue));
        relay.run_for(millis(200));
    }
    let times: Vec<_> = crate::demos::snapshots(&relay[viewer].demo()).into_keys().collect();
    assert_eq!(times[times.len() - 1] - times[times.len() - 37], 36 * 50);
}
