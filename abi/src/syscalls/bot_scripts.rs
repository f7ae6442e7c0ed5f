syscalls! {
    /// The bot library: scripts.
    pub trait BotScriptCalls {}
}
