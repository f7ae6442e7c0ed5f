//! The search path, pk3 archives and the game's file sandbox.
//!
//! A game path such as `maps/q3dm17.bsp` is looked up in a list of folders and pk3s, which
//! [`FileSystem`] builds from a [`Layout`]. Everything written goes to the [`Home`] folder. The game
//! module reaches both only through [`GameFiles`]. This crate knows no cvars and no network, and it
//! does not log: what an operator should hear comes back as an [`Error`] or a [`Warning`].

mod checksum;
mod downloads;
mod error;
mod game_files;
mod game_module;
mod home;
mod index;
mod layout;
mod listing;
mod mod_files;
mod names;
mod pak;
mod pure;
mod reader;
mod references;
mod replace;
mod room;
mod scan;
mod search;

pub use checksum::{BlockChecksum, block_checksum};
pub use downloads::{Download, DownloadRefusal, Downloads};
pub use error::{Error, Warning};
pub use game_files::{GameFiles, Handle, MAX_HANDLES, OpenMode, Opened, Origin};
pub use game_module::{GameModule, STUB_MAGIC};
pub use home::{Home, HomeFolder};
pub use layout::{Layout, PRIVATE_FOLDER};
pub use listing::{Mod, PackedList};
pub use mod_files::{Config, MOD_FILE_LIST};
pub use names::{BadName, for_writing, is_same_file};
pub use pak::{MAX_OPEN_PAKS, Pak, PakFault, Summing};
pub use pure::{PureRefusal, PureRules, Purity};
pub use reader::{FileReader, MAX_FILE_SIZE};
pub use references::{ListedPak, PakList};
pub use replace::{lock_for_change, replace_file};
pub use room::Room;
pub use scan::{MAX_ENTRIES, MAX_PAKS, Source};
pub use search::{EarlierScan, FileSystem, Location};
