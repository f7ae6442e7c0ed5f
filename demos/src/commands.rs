//! Starting and stopping demos at the console.

use q3_cvar::Command;
use q3_server::{Desk, PlayerId, Word};

use crate::{Demos, Reason, Wish};

pub const WORDS: [Word; 2] = [
    Word::new(
        "record",
        "Records a player, or everyone who is here, in a demo for each map until they leave.",
    )
    .taking("<client number | name | all>", 1, 1)
    .about_a_player(),
    Word::new(
        "stoprecord",
        "Stops recording a player, or everyone. Automatic demos start again on the next map.",
    )
    .taking("[client number | name | all]", 0, 1)
    .about_a_player(),
];

/// The players that `all`, a slot or a name stands for. If that is nobody, the operator is told.
fn players_meant(Command { words, .. }: &Command, desk: &mut Desk<'_>) -> Vec<PlayerId> {
    if words.len() > 1 && !words.get(1).eq_ignore_ascii_case(b"all") {
        return desk.find_player(words.get(1)).map(|player| player.id).into_iter().collect();
    }
    let everyone: Vec<_> = desk.players().map(|player| player.id).collect();
    if everyone.is_empty() {
        desk.reply("Nobody is on the server");
    }
    everyone
}

pub fn record(demos: &mut Demos, command: &Command, desk: &mut Desk<'_>) {
    let reason = if command.origin.source().is_game() { Reason::Automatic } else { Reason::Asked };
    for player in players_meant(command, desk) {
        let is_new = match demos.wishes.get(&player) {
            Some(Wish::Record(old)) => *old == Reason::Automatic && reason == Reason::Asked,
            _ => true,
        };
        if is_new {
            demos.wishes.insert(player, Wish::Record(reason));
        }
        let verdict = if is_new { "will be recorded" } else { "is already being recorded" };
        desk.reply(format_args!("Client {} {verdict}", player.slot));
    }
}

pub fn stop(demos: &mut Demos, command: &Command, desk: &mut Desk<'_>) {
    let mut players = players_meant(command, desk);
    let was_anyone_meant = !players.is_empty();
    players.retain(|&player| demos.stop(player));
    if was_anyone_meant && players.is_empty() {
        desk.reply("Not recording");
    }
    for player in players {
        desk.reply(format_args!("Stopped recording client {}", player.slot));
    }
}
