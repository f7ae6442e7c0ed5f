//! Relays ioquake3's voice chat.

use std::collections::VecDeque;

use q3_abi::ClientNum;
use q3_base::Words;
use q3_net::limits::MAX_SENT_MESSAGE;
use q3_net::{ClientVoip, ServerVoip, ServerWriter};

use super::{Clients, Phase};
use crate::env::Env;
use crate::settings::SV_VOIP;

/// About a second of several people talking. Speech older than that is no use.
const MAX_QUEUED: usize = 64;

/// What a client is willing to hear, and what is waiting for it.
#[derive(Default)]
pub struct Ears {
    /// Whether its program can decode speech.
    pub capable: bool,
    muted_all: bool,
    muted: u64,
    queue: VecDeque<ServerVoip>,
}

impl Ears {
    /// Runs the client's `voip` command.
    pub fn adjust(&mut self, words: &Words) {
        let is_number = words.get(2).first().is_some_and(u8::is_ascii_digit);
        let speaker = ClientNum::new(words.int(2))
            .filter(|_| is_number)
            .map_or(0, |client| 1 << client.index());
        match &**words.get(1) {
            b"ignore" => self.muted |= speaker,
            b"unignore" => self.muted &= !speaker,
            b"muteall" => self.muted_all = true,
            b"unmuteall" => self.muted_all = false,
            _ => {}
        }
    }

    /// Adds waiting speech to a message while that stays under half full.
    pub fn write(&mut self, message: &mut ServerWriter) {
        while let Some(speech) = self
            .queue
            .pop_front_if(|next| message.byte_len() + next.voice.data.len() < MAX_SENT_MESSAGE / 2)
        {
            message.voip(&speech);
        }
    }

    fn listens_to(&self, speaker: ClientNum) -> bool {
        self.capable
            && !self.muted_all
            && self.muted >> speaker.index() & 1 == 0
            && self.queue.len() < MAX_QUEUED
    }
}

impl Clients {
    /// Passes speech on to the players that it is meant for.
    pub fn relay_voice(&mut self, env: &Env, sender: ClientNum, speech: &ClientVoip) {
        if !env.cvars.get(SV_VOIP)
            || !self.slots.human_mut(sender).is_some_and(|human| human.voice.capable)
        {
            return;
        }
        for (listener, client) in
            self.slots.iter_mut().filter(|(_, client)| client.phase == Phase::Playing)
        {
            let flags = speech.flags_for(listener);
            if let Some(human) = client.as_human_mut()
                && listener != sender
                && !flags.is_empty()
                && human.voice.listens_to(sender)
            {
                human.voice.queue.push_back(ServerVoip {
                    sender,
                    flags,
                    voice: speech.voice.clone(),
                });
            }
        }
    }
}
