//! The settings of the program around the server, generated from the files in this folder.

include!(concat!(env!("OUT_DIR"), "/settings.rs"));
