syscalls! {
    /// The bot library: weapons.
    pub trait BotWeaponCalls {}
}
