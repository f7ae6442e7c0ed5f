//! A Quake III Arena dedicated server.

fn main() {}
