syscalls! {
    /// The bot library: chat.
    pub trait BotChatCalls {}
}
