syscalls! {
    /// The bot library: goals.
    pub trait BotGoalCalls {}
}
