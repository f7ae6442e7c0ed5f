//! The process itself becomes the other program, so its id, its terminal and its supervisor stay.

use std::env;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

/// Runs `program` with this one's arguments. Returns only on failure, with the cause.
pub fn replace_with(program: &Path) -> String {
    let mut words = env::args_os();
    let cause = Command::new(program).arg0(words.next().unwrap_or_default()).args(words).exec();
    // `exec` has given SIGPIPE its default action for the new program, and that would end this one.
    #[allow(unsafe_code)]
    // SAFETY: ignoring a signal runs no code.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN)
    };
    match cause.kind() {
        // The program is there, so what is not found is the loader that it names.
        ErrorKind::NotFound => "the system has no 32-bit C library; install it (on Debian and \
             Ubuntu: apt install libc6-i386 lib32gcc-s1; on Fedora: glibc.i686 and libgcc.i686)"
            .into(),
        _ => cause.to_string(),
    }
}
