syscalls! {
    /// The bot library: movement.
    pub trait BotMovementCalls {}
}
