//! The players, and the connections of those who are people.
//!
//! Nothing here calls the game. What must follow from a message comes back as a [`Step`], and a
//! client that cannot go on as an error, so these links can serve a port that has no game.

mod client;
mod commands;
mod download;
mod journal;
mod lifecycle;
mod link;
mod receive;
mod reliable;
mod send;
mod slots;
mod throttle;
mod userinfo;
mod voice;

use std::time::Duration;

use q3_abi::ClientNum;
use q3_net::ServerWriter;

pub use client::{Client, Driver, Human, Phase, Sight};
pub use journal::{Addressee, Remark};
pub use lifecycle::{Applicant, quotable};
pub use receive::{Message, Step};
pub use reliable::{Command, Overflow, Reliable};
pub use send::{Gamestate, Moment, TooLarge};
pub use slots::{Player, Slots};
pub use userinfo::{clean_userinfo, nominal_rate};

/// The clients of one port.
#[derive(Default)]
pub struct Clients {
    /// Who is in which slot.
    pub slots: Slots,
    /// The change counts of the settings that the links were last tuned to.
    link_settings: [i32; 5],
    next_fragment: Option<Duration>,
    downloads: download::Pacing,
    writer: ServerWriter,
    journal: Option<journal::Journal>,
    /// The slot in whose name a feature is asking the game something.
    pub(crate) impersonated: Option<ClientNum>,
}

impl Clients {
    /// When a fragment or a block of a download can next be sent.
    pub fn next_due(&self) -> Option<Duration> {
        self.next_fragment.into_iter().chain(self.downloads.due()).min()
    }
}
