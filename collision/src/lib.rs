//! Map geometry: traces, contents, visibility and area portals.
//!
//! A map's solid matter is *brushes* (convex volumes, each a list of planes) and *patches* (curved
//! sheets, cut into flat facets). A tree of planes divides the world into *leaves*; each lists the
//! matter that reaches into it, and names its *cluster* (what can be seen from there) and its
//! *area* (which doors shut it off). Doors and lifts are *models*: matter outside the tree.
//!
//! Clients predict movement with their own copy of this arithmetic, so every answer equals, to the
//! bit, that of ioquake3 built without fast-math. That fixes the order of operations, each trip
//! through `f64`, and which way a comparison falls for NaN.
//!
//! A *probe* is the moving shape. It is *tame* if its numbers are ordinary: finite, not huge, and
//! with a box that is not inside out. Only tame probes may take shortcuts.
//!
//! `search` defines the answers. `sieve`, `lanes`, `grid` and `nearby` are shortcuts to the same
//! bits, and [`Map::set_shortcuts`] turns them off so that tests can compare.

mod areas;
mod body;
mod brush;
mod capsule;
mod drawing;
mod error;
mod file;
mod grid;
mod lanes;
mod load;
mod map;
mod matter;
mod nearby;
mod patch;
mod plane;
mod probe;
mod search;
mod sieve;
mod tree;
mod visibility;

pub use areas::{Area, AreaBits, AreaPortals, PortalNotOpen};
pub use body::Body;
pub use drawing::{Drawing, Triangle};
pub use error::{MapError, PatchFault};
pub use file::Lump;
pub use map::{Map, ModelId, Options};
pub use matter::{Face, Piece, WORLD_EDGE};
pub use probe::{Shape, Sweep};
pub use tree::{Leaf, TouchedLeaves};
pub use visibility::{Cluster, VisibleClusters};
