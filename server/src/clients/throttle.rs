//! The rate limits of one client.

use std::time::Duration;

use q3_base::BString;

use crate::rate::{Allowance, Rate};

/// With `sv_floodProtect`, the game hears from a player this often.
const FLOOD_INTERVAL: Duration = Duration::from_secs(1);

/// Keeps one client from taking the time that the others need. No honest client comes near these.
#[derive(Default)]
pub struct Throttle {
    messages: Allowance,
    input: Allowance,
    commands: Allowance,
    userinfo: Allowance,
    ports: Allowance,
    /// The newest userinfo that came too soon after the others.
    pub waiting_userinfo: Option<BString>,
    game_command_at: Option<Duration>,
}

impl Throttle {
    /// A client sends at most one message and one sample of input for each frame that it draws.
    const FRAMES: Rate = Rate::per_second(2000, 2000);
    /// A script can send a whole window at once. The excess waits in the client, and is not lost.
    const COMMANDS: Rate = Rate::per_second(30, 128);
    /// Each change is relayed to every player.
    const USERINFO: Rate = Rate::per_second(1, 5);
    /// A router changes the port once in a long while. Each change is logged.
    const PORTS: Rate = Rate::per_second(1, 5);

    pub fn admits_new_port(&mut self, now: Duration) -> bool {
        self.ports.take(Self::PORTS, now)
    }

    pub fn admits_message(&mut self, now: Duration) -> bool {
        self.messages.take(Self::FRAMES, now)
    }

    pub fn admits_input(&mut self, now: Duration) -> bool {
        self.input.take(Self::FRAMES, now)
    }

    pub fn admits_command(&mut self, now: Duration) -> bool {
        self.commands.take(Self::COMMANDS, now)
    }

    /// The newest userinfo, as soon as the rate of changes allows.
    pub fn due_userinfo(&mut self, now: Duration) -> Option<BString> {
        self.waiting_userinfo.take_if(|_| self.userinfo.take(Self::USERINFO, now))
    }

    /// Trying again too soon starts the wait afresh, so a flood gets nothing through.
    pub fn is_flooding(&mut self, now: Duration) -> bool {
        self.game_command_at.replace(now).is_some_and(|last| now < last + FLOOD_INTERVAL)
    }
}
