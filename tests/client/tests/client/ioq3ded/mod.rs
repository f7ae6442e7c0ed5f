//! The client against a server that shares no code with it.

mod encoding;
mod load;
mod play;
mod server;
