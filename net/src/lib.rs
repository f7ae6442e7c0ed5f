//! The Quake III wire protocol, in both directions.
