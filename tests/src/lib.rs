//! Whole-server scenarios and comparisons with peers.
