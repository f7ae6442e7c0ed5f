//! Navigation, movement, goals, weapons and chat for bots.
