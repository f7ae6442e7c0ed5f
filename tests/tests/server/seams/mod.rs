//! What a crate outside can do with the server.

mod events;
mod features;
mod second_port;
