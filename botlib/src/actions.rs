//! Elementary actions: the buttons that each bot holds and the commands that it types.
//!
//! The game and the movement code both press buttons during a bot's thought. The game then reads
//! them back, turns them into a user command, and clears them for the next thought.

use std::collections::VecDeque;

use q3_abi::bot::{ActionFlags, BotInput};
use q3_abi::{ClientNum, MAX_CLIENTS};
use q3_base::{BString, Vec3};

/// The hardest that a player can push in any direction.
pub const FULL_SPEED: f32 = 400.0;

/// One bot's controls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Controls(BotInput);

impl Controls {
    /// Holds these buttons down.
    pub fn press(&mut self, actions: ActionFlags) {
        self.0.actions |= actions;
    }

    /// Jumps, unless the button is still down from the last thought.
    pub fn jump(&mut self) {
        self.press_unless_just_jumped(ActionFlags::JUMP);
    }

    /// Jumps one server frame later, on the same condition.
    pub fn jump_later(&mut self) {
        self.press_unless_just_jumped(ActionFlags::DELAYED_JUMP);
    }

    fn press_unless_just_jumped(&mut self, button: ActionFlags) {
        let released = !self.0.actions.contains(ActionFlags::JUMPED_LAST_FRAME);
        self.0.actions.set(button, released);
    }

    /// Pushes in a direction, at up to [`FULL_SPEED`].
    pub fn push(&mut self, direction: Vec3, speed: f32) {
        self.0.direction = direction;
        self.0.speed = speed.clamp(-FULL_SPEED, FULL_SPEED);
    }

    /// Turns the view to these angles.
    pub fn look(&mut self, angles: Vec3) {
        self.0.view_angles = angles;
    }

    /// Asks for a weapon.
    pub fn select_weapon(&mut self, weapon: i32) {
        self.0.weapon = weapon;
    }

    /// The input for a thought that took `think_time` seconds.
    pub fn input(&self, think_time: f32) -> BotInput {
        BotInput { think_time, ..self.0 }
    }

    /// Lets go of everything. The view and the weapon stay.
    pub fn release(&mut self) {
        let BotInput { view_angles, weapon, actions, .. } = self.0;
        self.0 = BotInput { view_angles, weapon, ..BotInput::default() };
        self.0.actions.set(ActionFlags::JUMPED_LAST_FRAME, actions.contains(ActionFlags::JUMP));
    }
}

/// Every bot's controls and typed commands.
#[derive(Debug)]
pub struct Actions {
    controls: Box<[Controls; MAX_CLIENTS]>,
    commands: VecDeque<(ClientNum, BString)>,
}

impl Default for Actions {
    fn default() -> Self {
        Self { controls: Box::new([Controls::default(); MAX_CLIENTS]), commands: VecDeque::new() }
    }
}

impl Actions {
    /// A bot's controls.
    #[inline]
    pub fn controls(&mut self, client: ClientNum) -> &mut Controls {
        &mut self.controls[client.index()]
    }

    /// Queues a console command from a bot, such as `say hello`.
    ///
    /// Running it calls into the game, so the server does that once the library has returned.
    pub fn command(&mut self, client: ClientNum, text: impl Into<BString>) {
        self.commands.push_back((client, text.into()));
    }

    /// Takes the oldest queued command.
    #[inline]
    pub fn next_command(&mut self) -> Option<(ClientNum, BString)> {
        self.commands.pop_front()
    }

    /// Whether there is such a command.
    #[inline]
    pub fn has_commands(&self) -> bool {
        !self.commands.is_empty()
    }
}

/// The client that the game calls `number`. One that cannot exist is logged.
#[inline]
pub fn bot_client(number: i32) -> Option<ClientNum> {
    let client = ClientNum::new(number);
    if client.is_none() {
        tracing::error!("the game used bot client {number}, which does not exist");
    }
    client
}
