//! The game server as a state machine, without sockets or clocks.
