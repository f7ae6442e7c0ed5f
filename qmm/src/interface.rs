//! The versions of the plugin interface, and how they differ.

use std::fmt;

/// The version of the plugin interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interface {
    pub major: isize,
    pub minor: isize,
}

/// What a hook takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HookStyle {
    /// Interface 1: the call's number, and then each argument.
    Flat,
    /// Interfaces 2 to 4: the number and an array of arguments.
    Array,
    /// Interface 6: a struct for the verdict and the state of the call, the number and the array.
    Results,
}

impl Interface {
    /// Interface 1 passes pointers as `int`s, and was only ever built for 32-bit x86.
    pub const HAS_FIRST: bool = cfg!(target_arch = "x86");

    pub const SUPPORTED: &str = match Self::HAS_FIRST {
        true => "1:0, 2:0, 3:0, 3:1, 4:0 to 4:4 and 6:0",
        false => "2:0, 3:0, 3:1, 4:0 to 4:4 and 6:0",
    };

    pub fn is_supported(self) -> bool {
        match (self.major, self.minor) {
            (1, 0) => Self::HAS_FIRST,
            version => matches!(version, (2, 0) | (3, 0..=1) | (4, 0..=4) | (6, 0)),
        }
    }

    /// What to do about a plugin whose interface is not supported.
    pub fn remedy(self) -> &'static str {
        match (self.major, self.minor) {
            (1, 0) => "interface 1:0 needs the plugin's build for 32-bit x86",
            (5, _) => "no QMM was released with interface 5, so build the plugin for 4:3 or 6:0",
            _ => "use a build of the plugin for one of those",
        }
    }

    /// Whether the plugin has an id, a log tag, messages and a say in its post hooks.
    #[inline]
    pub fn is_modern(self) -> bool {
        self.major >= 4
    }

    #[inline]
    pub fn hook_style(self) -> HookStyle {
        match self.major {
            1 if Self::HAS_FIRST => HookStyle::Flat,
            6 => HookStyle::Results,
            _ => HookStyle::Array,
        }
    }
}

impl fmt::Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.major, self.minor)
    }
}
