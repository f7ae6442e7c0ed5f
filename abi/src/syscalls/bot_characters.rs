syscalls! {
    /// The bot library: characters.
    pub trait BotCharacterCalls {}
}
