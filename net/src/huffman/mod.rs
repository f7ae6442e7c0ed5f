//! The two Huffman codes: a fixed one for messages, and an adaptive one for `connect` packets.

pub mod adaptive;
pub mod fixed;
