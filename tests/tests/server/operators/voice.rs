//! The relay of voice chat.

use q3_net::{ClientVoip, Voice, VoipFlags};
use q3_tests::millis;

use super::*;

/// Three players whose clients have the codec, and one whose client has not.
fn room(setup: Setup) -> Arena {
    let mut arena = serve(setup);
    for codec in ["opus", "opus", "opus", ""] {
        arena.join(arena.config("Talker").with("cl_voipProtocol", codec));
    }
    arena
}

/// How each player hears what the first says.
fn say(arena: &mut Arena, recipients: u64, flags: VoipFlags) -> Vec<Option<VoipFlags>> {
    let voice = Voice { generation: 3, sequence: 70_000, frames: 2, data: (0..=255).collect() };
    arena.run_for(millis(100));
    arena[PlayerId(0)].speak(ClientVoip { recipients, flags, voice: voice.clone() }).unwrap();
    arena.run_for(millis(200));
    let heard = arena.players.iter_mut().map(|player| {
        let speech = player.client.take_speech().pop()?;
        assert_eq!((speech.sender.index(), &speech.voice), (0, &voice));
        Some(speech.flags)
    });
    heard.collect()
}

#[test]
fn speech_reaches_those_it_is_meant_for_unless_they_mute_it() {
    let (direct, spatial) = (VoipFlags::DIRECT, VoipFlags::SPATIAL);
    let mut arena = room(setup());
    assert_eq!(say(&mut arena, 0b1011, VoipFlags::empty()), [None, Some(direct), None, None]);
    assert_eq!(say(&mut arena, 0b10, spatial), [None, Some(direct | spatial), Some(spatial), None]);
    arena[PlayerId(1)].command("voip ignore 0").unwrap();
    arena[PlayerId(2)].command("voip muteall").unwrap();
    assert_eq!(say(&mut arena, !0, spatial), [None; 4]);
    arena[PlayerId(1)].command("voip unignore 0").unwrap();
    arena[PlayerId(2)].command("voip unmuteall").unwrap();
    assert_eq!(say(&mut arena, 0, spatial), [None, Some(spatial), Some(spatial), None]);
}

#[test]
fn it_can_be_turned_off() {
    let mut arena = room(setup().set("sv_voip", 0));
    assert_eq!(say(&mut arena, !0, VoipFlags::SPATIAL), [None; 4]);
    assert_eq!(arena[PlayerId(0)].view().configstrings().systeminfo().get("sv_voipProtocol"), "");
}
