//! Map geometry: traces, contents, visibility and area portals.
