//! The client against Debian's ioq3ded, and against a server that each test plays itself.

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod ioq3ded;
mod limits;
mod options;
