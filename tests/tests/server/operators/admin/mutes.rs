//! Mutes.

use q3_net::{ClientVoip, Voice, VoipFlags};

use super::*;

fn enter(arena: &mut Arena, name: &str, from: &str) -> PlayerId {
    let config = arena.config(name).with("cl_voipProtocol", "opus");
    knock(arena, config, from).unwrap()
}

/// The ways in which what `speaker` says now reaches slot 0.
fn channels(arena: &mut Arena, speaker: PlayerId) -> Vec<&'static str> {
    let word = format!("word{}", arena.now().as_millis());
    let mut open = Vec::new();
    for command in ["say", "SAY_TEAM", "tell 0"] {
        let text = format!("{word}x{}", command.len());
        send(arena, speaker, &format!("{command} {text}"));
        open.extend(heard(arena, PlayerId(0), &text).then_some(command));
    }
    let voice = Voice { generation: 1, sequence: 1, frames: 1, data: vec![1; 20] };
    arena[speaker].speak(ClientVoip { recipients: 1, flags: VoipFlags::empty(), voice }).unwrap();
    arena.run_for(millis(200));
    open.extend(arena[PlayerId(0)].take_speech().pop().map(|_| "voice"));
    open
}

const ALL: [&str; 4] = ["say", "SAY_TEAM", "tell 0", "voice"];
const NONE: [&str; 0] = [];

#[test]
fn a_mute_covers_every_channel_and_outlasts_a_reconnection_until_its_time() {
    let mut arena = serve(listened());
    enter(&mut arena, "Listener", "192.0.2.1:1");
    let (loud, flatmate) =
        (enter(&mut arena, "Loud", "192.0.2.7:1"), enter(&mut arena, "Mate", "192.0.2.7:2"));
    assert_eq!(channels(&mut arena, loud), ALL);
    assert_holds(
        &arena.console("admin mute loud 1m spam"),
        "Muted Loud (slot 1) for 1m, until 2030-01-01 00:01:",
    );
    assert_eq!(channels(&mut arena, loud), NONE);
    assert!(
        heard(&arena, loud, "You have been muted for 1m")
            && heard(&arena, loud, "You are muted until")
    );
    assert_eq!(channels(&mut arena, flatmate), ALL);

    arena[loud].disconnect();
    arena.console("map oa_dm2");
    arena.run_for(seconds(3));
    let again = enter(&mut arena, "Innocent", "192.0.2.7:3");
    assert_eq!(channels(&mut arena, again), NONE);
    assert_eq!(events(&mut arena, Role::Viewer, "chat").len(), 2);
    arena.run_for(seconds(60));
    assert!(heard(&arena, again, "no longer muted"));
    assert_eq!(channels(&mut arena, again), ALL);
}

#[test]
fn a_mute_outlasts_a_restart_and_can_be_lifted() {
    let mut arena = serve(setup());
    enter(&mut arena, "Loud", "192.0.2.7:1");
    assert_eq!(arena.console("admin mute 0"), "Muted Loud (slot 0) permanently\n");
    let mut arena =
        serve(listened().file("../q3ded-admin/mutes.json", stored(&mut arena, "mutes.json")));
    enter(&mut arena, "Listener", "192.0.2.1:1");
    let loud = enter(&mut arena, "Loud", "192.0.2.7:1");
    assert_eq!(channels(&mut arena, loud), NONE);
    assert_eq!(arena.console("admin unmute loud"), "Unmuted Loud (slot 1)\n");
    assert_eq!(channels(&mut arena, loud), ALL);
    assert_eq!(arena.console("admin unmute loud"), "Loud (slot 1) is not muted.\n");
}

/// While the scores are shown, id's game takes any command as chat.
#[test]
fn a_mute_holds_at_the_intermission() {
    let mut arena = serve(listened().set("timelimit", 1));
    let [listener, loud, other] = ["Listener", "Loud", "Other"].map(|name| join(&mut arena, name));
    arena.console("admin mute loud");
    // A tie would go into overtime.
    [loud, other].into_iter().for_each(|player| send(&mut arena, player, "kill"));
    arena.run_until("the match is over", |it| {
        it.server.report().state == q3_server::MatchState::Intermission
    });
    send(&mut arena, loud, "rude words");
    send(&mut arena, other, "kind words");
    assert!(heard(&arena, listener, "kind words") && !heard(&arena, listener, "rude"));
}
