//! The permission to run native code.

/// Proof that the program has decided to run the native games and plugins that its operator installs.
///
/// Nothing can check what a library does, so whatever loads one asks for this value. Crates that may
/// not use `unsafe` can then pass it on, but cannot make it.
#[derive(Clone, Copy, Debug)]
pub struct NativeTrust(());

impl NativeTrust {
    /// Makes the decision.
    ///
    /// # Safety
    /// Each library that is loaded with this value must be sound to load, to call through the game
    /// or plugin interface and to unload. It must also pass syscalls the pointers that the syscall
    /// table promises.
    pub const unsafe fn grant() -> Self {
        Self(())
    }
}
