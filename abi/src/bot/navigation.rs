//! Structs for areas, routes, goals, movement and input.
