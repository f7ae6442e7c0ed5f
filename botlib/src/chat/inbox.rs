//! What a bot has heard and not yet dealt with.

use std::collections::VecDeque;

use q3_abi::bot::ConsoleMessage;
use q3_base::text::to_c_array;

/// This is ample. Each time a bot thinks the game empties its queue, except that it may leave up to
/// ten messages to delay a reply.
const MAX_WAITING: usize = 256;
/// Ids start again from 1 after this, as in ioquake3.
const LAST_ID: i32 = 8192;

/// A bot's console messages, oldest first.
#[derive(Debug, Default)]
pub struct Inbox {
    waiting: VecDeque<ConsoleMessage>,
    last_id: i32,
}

impl Inbox {
    /// Adds a message heard at `time`. A full inbox loses its oldest.
    pub fn push(&mut self, kind: i32, text: &[u8], time: f32) {
        if self.waiting.len() == MAX_WAITING {
            self.waiting.pop_front();
        }
        self.last_id = self.last_id % LAST_ID + 1;
        self.waiting.push_back(ConsoleMessage {
            id: self.last_id,
            time,
            kind,
            text: to_c_array(text),
        });
    }

    /// The oldest message, which stays until it is removed.
    pub fn oldest(&self) -> Option<&ConsoleMessage> {
        self.waiting.front()
    }

    /// Removes the message with this id.
    pub fn remove(&mut self, id: i32) {
        self.waiting.retain(|message| message.id != id);
    }

    /// How many are waiting.
    pub fn count(&self) -> usize {
        self.waiting.len()
    }
}
