//! Areas and routes.
