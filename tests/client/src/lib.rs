//! A headless Quake III client, for tests and benchmarks.
//!
//! [`Client`] has no socket and no clock: give it the time and the server's datagrams, and send the
//! datagrams that it gives back. It keeps the real client's limits, so that whatever would make a
//! player's game stop with an error is an [`Error`] here.
//!
//! ```
//! use std::time::Duration;
//! use q3_client::{Client, Config, Phase};
//!
//! let mut client = Client::new(Config::new("Sarge", 1));
//! let first = client.poll(Duration::ZERO).unwrap();
//! assert!(first.starts_with(b"\xff\xff\xff\xffgetchallenge"));
//! client.receive(Duration::ZERO, b"\xff\xff\xff\xffchallengeResponse 1234")?;
//! assert_eq!(client.phase(), Phase::Connecting);
//! # Ok::<(), q3_client::Error>(())
//! ```
//!
//! [`load`] runs many clients over UDP, and [`Playback`] checks a demo.

mod client;
mod clock;
mod config;
mod configstrings;
mod connection;
mod download;
mod error;
mod handshake;
pub mod load;
mod playback;
mod reliable;
mod script;
mod view;

pub use client::{Client, Phase, Stats};
pub use config::{BlockNumbers, CommandTiming, Config, Controls, PureChecksums, PureSource};
pub use configstrings::Configstrings;
pub use download::DownloadedFile;
pub use error::{Ending, Error, Result};
pub use playback::Playback;
pub use q3_net::WireFormat;
pub use script::Script;
pub use view::View;
