//! The built program beside programs that we did not write, in private network namespaces.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod addresses;
mod demos;
#[path = "../process/harness.rs"]
#[expect(dead_code, reason = "the process tests use the rest")]
mod harness;
mod http;
mod joining;
mod namespace;
mod navigation;
mod operators;
mod oracle;
mod real_client;
mod robustness;
mod tv;
