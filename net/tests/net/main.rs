//! The protocol's edges. The client's tests compare it with ioq3ded.

mod connectionless;
mod messages;
mod netchan;
