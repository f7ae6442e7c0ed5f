//! Structs for scripts, chat and weapons.
