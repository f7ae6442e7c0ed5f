//! The settings system and the command buffer.
