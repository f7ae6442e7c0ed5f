//! Elementary actions.
