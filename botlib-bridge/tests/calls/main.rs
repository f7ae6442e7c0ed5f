//! The bot library as the game meets it: through syscalls, on OpenArena's files.

mod characters;
mod chat;
mod game;
mod goals;
mod hostile;
mod library;
mod log;
mod scripts;
mod server;
mod weights;
