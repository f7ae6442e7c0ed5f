syscalls! {
    /// The bot library: actions.
    pub trait BotActionCalls {}
}
