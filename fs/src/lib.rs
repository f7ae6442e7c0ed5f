//! The search path, pk3 archives and the game's file sandbox.
