//! Tests through the public interface, on OpenArena's maps and on small ones built here.

mod answers;
mod builder;
mod corrupt;
mod flaws;
mod queries;
mod real_maps;
