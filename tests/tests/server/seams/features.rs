//! A feature's console words and vetoes.

use q3_base::{BString, ByteSlice, Words};
use q3_client::{Config, Ending};
use q3_cvar::Command;
use q3_net::{ClientVoip, Voice, VoipFlags};
use q3_server::{Desk, Env, Feature, Player, Visitor, Word};
use q3_tests::{Arena, Puppet, seconds, values};

/// Keeps out one name, silences another, and has a word that drops a player.
struct Bouncer;

const WORDS: [Word; 1] = [Word::new("bounce", "Throws a player out.")
    .taking("<player>", 1, 1)
    .about_a_player()
    .operator_only()];

impl Feature for Bouncer {
    fn words(&self) -> &'static [Word] {
        &WORDS
    }

    fn run(&mut self, command: &Command, desk: &mut Desk<'_>) {
        if let Some(player) = desk.find_player(command.words.get(1)) {
            desk.drop_player(player.id, b"was bounced");
        }
    }

    fn veto_visitor(&mut self, visitor: &Visitor<'_>, _: &mut Env) -> Option<BString> {
        (visitor.userinfo.get("name") == "Unwanted").then(|| "Not you.".into())
    }

    fn vetoes_command(&mut self, player: &Player<'_>, words: &Words) -> bool {
        player.name == "Quiet" && words.is("say")
    }

    fn vetoes_voice(&mut self, player: &Player<'_>) -> bool {
        player.name == "Quiet"
    }
}

fn start(game: Puppet) -> Arena {
    game.setup().set("sv_floodProtect", 0).feature(Bouncer).command("map 1").start()
}

#[test]
fn a_word_has_help_completion_and_the_checks_of_the_servers_own() {
    let game = Puppet::default().on("GAME_CONSOLE_COMMAND");
    let mut arena = start(game.call("G_SEND_CONSOLE_COMMAND", values![2, "bounce Sarge\n"]));
    let player = arena.join(Config::new("Sarge", 1));
    assert_eq!(arena.console("help bounce"), "bounce <player>\nThrows a player out.\n");
    assert_eq!(arena.server.complete("bounce s"), ["Sarge"]);
    assert_eq!(arena.console("bounce a b"), "Usage: bounce <player>\n");
    arena.console("anything");
    assert_eq!(arena.log.count("a mod cannot run bounce"), 1);

    arena.console("BOUNCE sarge");
    arena.run_for(seconds(1));
    assert_eq!(arena[player].ending(), Some(&Ending::Dropped("was bounced".into())));
    arena.console("killserver");
    assert_eq!(arena.console("bounce 0"), "Server is not running.\n");
}

#[test]
fn a_join_and_a_command_can_be_vetoed() {
    let mut arena =
        start(Puppet::default().on("GAME_CLIENT_COMMAND").call("G_PRINT", values!["heard\n"]));
    let unwanted = arena.add(Config::new("Unwanted", 1));
    let quiet = arena.join(Config::new("Quiet", 2));
    for command in ["say hello", "score"] {
        arena[quiet].command(command).unwrap();
    }
    arena.run_for(seconds(1));
    assert_eq!(arena[unwanted].prints()[0].trim_ascii(), b"Not you.".as_bstr());
    assert_eq!(arena.log.count("heard"), 1);
}

#[test]
fn voice_can_be_vetoed() {
    let mut arena = start(Puppet::default());
    let [quiet, loud] = [("Quiet", 1), ("Loud", 2)]
        .map(|(name, seed)| arena.join(Config::new(name, seed).with("cl_voipProtocol", "opus")));
    for speaker in [quiet, loud] {
        let voice =
            Voice { generation: 1, sequence: 1, frames: 1, data: [7].into_iter().collect() };
        let speech = ClientVoip { recipients: !0, flags: VoipFlags::SPATIAL, voice };
        arena[speaker].speak(speech).unwrap();
    }
    arena.run_for(seconds(1));
    assert_eq!([quiet, loud].map(|it| arena[it].take_speech().len()), [1, 0]);
}
