//! The bot syscalls, mapped onto the bot library.
