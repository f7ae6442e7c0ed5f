syscalls! {
    /// The bot library: navigation.
    pub trait BotNavigationCalls {}
}
