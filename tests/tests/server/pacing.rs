//! What the program may put off, and that the game cannot tell.

use std::time::Duration;

use q3_client::Config;
use q3_server::Slack;
use q3_tests::{Arena, Puppet, Value, millis, seconds, values};

const THINK: i32 = 1;
const FRAME: i32 = 2;

/// A game that writes three numbers for each command and frame: which it is, its argument, and
/// the time.
fn start() -> Arena {
    let note = |game: Puppet, kind: i32| {
        game.call("G_MILLISECONDS", &[])
            .code(&format!("const scratch; const {kind}; store4"))
            .code("const scratch; const 4; add; const subject; load4; store4")
            .code("const scratch; const 8; add; const result; load4; store4")
            .call("G_FS_WRITE", values![Value::At("scratch", 0), 12, 1])
    };
    let game =
        Puppet::default().call("G_FS_FOPEN_FILE", values!["calls", Value::At("scratch", 0), 1]);
    let game = note(note(game.on("GAME_CLIENT_THINK"), THINK).on("GAME_RUN_FRAME"), FRAME);
    game.setup().command("map 1").start()
}

fn calls(arena: &Arena) -> Vec<[i32; 3]> {
    let file = std::fs::read(arena.setup.game_folder().join("calls")).unwrap();
    let words: Vec<_> = file.as_chunks().0.iter().map(|word| i32::from_le_bytes(*word)).collect();
    words.as_chunks().0.into()
}

fn next_frame(arena: &mut Arena) -> Duration {
    match arena.server.slack() {
        Slack::InputUntil(frame) => frame,
        other => panic!("input may not wait: {other:?}"),
    }
}

#[test]
fn input_that_has_waited_is_given_its_time_of_arrival_and_runs_before_the_frame() {
    let mut arena = start();
    let players = ["a", "b"].map(|name| arena.join(Config::new(name, name.as_bytes()[0].into())));
    let rest_of_frame = next_frame(&mut arena) - arena.now();
    arena.run_for(rest_of_frame);
    let (frame, before) = (next_frame(&mut arena), calls(&arena).len());

    let (mut waiting, mut expected) = (Vec::new(), Vec::new());
    while arena.now() < frame {
        arena.jump(millis(1));
        let now = arena.now();
        for player in players {
            if let Some(datagram) = arena[player].poll(now).map(<[u8]>::to_vec) {
                waiting.push((arena.players[player.0].address, datagram, now));
                expected.push([THINK, player.0 as i32, now.as_millis() as i32]);
            }
        }
    }
    arena.jump(millis(3));
    assert_eq!(arena.server.advance_having_heard(frame - millis(1)), Some(frame));
    waiting.iter().for_each(|(from, bytes, arrived)| arena.server.receive(*from, bytes, *arrived));
    arena.server.advance_having_heard(frame);

    let mut seen = calls(&arena).split_off(before);
    let [kind, _, time] = seen.pop().unwrap();
    assert_eq!([kind, time], [FRAME, arena.now().as_millis() as i32]);
    // A message also repeats input that is still on the arena's network.
    seen.dedup();
    assert_eq!(seen, expected);
    assert!(expected.len() >= 2);
}

#[test]
fn a_vacant_server_gives_the_game_the_same_frames_late() {
    let [mut prompt, mut late] = [start(), start()];
    for arena in [&mut prompt, &mut late] {
        arena.run_for(seconds(10));
    }
    for pause in [1000, 7, 333, 1000, 50].map(millis) {
        assert_eq!(late.server.slack(), Slack::Vacant);
        late.jump(pause);
        late.server.make_up_frames();
        prompt.run_for(pause);
        assert_eq!(calls(&late), calls(&prompt));
    }
    assert!(calls(&late).len() > 240);
    assert_eq!(late.server.metrics().late_frames, 0);
}

#[test]
fn nothing_waits_for_which_anyone_would_wait() {
    let mut arena = start();
    arena.run_for(seconds(10));
    arena.type_line("wait 5; echo done");
    next_frame(&mut arena);
    arena.run_for(seconds(1));
    assert_eq!(arena.server.slack(), Slack::Vacant);

    let player = arena.add(Config::new("a", 1));
    arena.run_until("it has a slot", |arena| arena.server.human_count() == 1);
    assert_eq!(arena.server.slack(), Slack::None);
    arena.run_for(seconds(3));
    arena.assert_all_playing();
    next_frame(&mut arena);
    arena.type_line("map 2");
    assert_eq!(arena.server.slack(), Slack::None);

    arena.run_for(seconds(3));
    arena[player].disconnect();
    arena.run_for(seconds(10));
    assert_eq!(arena.server.slack(), Slack::Vacant);
    arena.type_line("killserver");
    assert_eq!(arena.server.slack(), Slack::None);
}
