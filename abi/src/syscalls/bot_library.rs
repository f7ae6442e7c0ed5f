syscalls! {
    /// The bot library: library.
    pub trait BotLibraryCalls {}
}
