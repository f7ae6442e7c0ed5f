//! The game server as a state machine, without sockets or clocks.
//!
//! Datagrams, console lines and the time go in; datagrams, [`Event`]s and [`MatchEvent`]s come out.
//! Given the same seed and inputs, a [`Server`] does the same again, so tests can join it to clients
//! in memory and jump the clock.
//!
//! A crate outside adds to it through a [`Feature`]. With a [`Door`] and [`Clients`] of its own, it
//! can also serve a second port.
//!
//! The modules below are in layers, and each imports only those declared above it. The exception
//! is the one real loop: the game's console text goes from `live` to `commands`, and they call the
//! game. `tests/layers.rs` reads this list and holds the code to it.

// Layer 0: what everything stands on.

/// Typed handles for the settings that `src/settings/*.toml` declare.
pub mod settings {
    include!(concat!(env!("OUT_DIR"), "/settings.rs"));
}

mod rate;

mod game_clock;

mod metrics;

mod outside;

pub mod address;

mod match_event;

mod outputs;

mod env;

// Layer 1: the map, the game's code and the queue of commands.

mod world;

mod snapshot;

mod level;

mod game;

mod console;

// Layer 2: the players.

mod clients;

// Layer 3: the seams for features, and the way in.

mod report;

mod frame;

mod sightlines;

mod feature;

mod drain;

mod door;

// Layer 4: all that can call the game.

mod parts;

mod live;

mod commands;

// Layer 5: all that can replace the level.

mod stage;

mod server;

pub use clients::{
    Addressee, Applicant, Clients, Command as ServerCommand, Gamestate, Message, Moment, Overflow,
    Player, Reliable, Remark, Slots, Step, TooLarge, quotable,
};
pub use door::{Door, Knock, Query, Seat};
pub use env::{DownloadSite, Env, Output};
pub use feature::{Argument, Desk, Feature, Features, MapId, Visitor, Word};
pub use frame::{Frame, Onlooker};
pub use game::Width;
pub use level::map_file::explain_missing as explain_missing_map;
pub use level::{Configstrings, SERVERINFO, SYSTEMINFO, Terms, snapshot_flags};
pub use match_event::{Audience, MatchEvent, MatchEventKind, PlayerId};
pub use metrics::{Drops, Flow, Histogram, Metrics, Part, Timing};
pub use outputs::Outputs;
pub use outside::{Calendar, Clock, Event, Outbox, Slack};
pub use q3_botlib_bridge::Supply;
pub use rate::{Allowance, Rate};
pub use report::{Limits, MatchState, PlayerReport, Report, Team};
pub use server::{Server, StartError, Startup};
pub use sightlines::{Filter, Sightlines};
pub use snapshot::{Delivery, EntitySet, FrameNum, History, Outlook, Roster, Selection, View};
pub use stage::open_files;
