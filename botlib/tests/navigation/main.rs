//! Navigation and movement, on OpenArena's maps and on small made-up ones.

mod bad_files;
mod bot;
mod corridor;
mod entities;
mod level;
mod real_maps;
mod rides;
mod routes;
mod travel;
