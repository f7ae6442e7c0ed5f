//! A headless Quake III client and load generator.
