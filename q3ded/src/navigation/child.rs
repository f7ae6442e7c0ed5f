//! The process in which the server has a map compiled: this program, with a hidden flag.
//!
//! It reads the map from its input, and writes the file to its output or a cause to its error
//! output. It opens no file of the game's, so a crash or a kill leaves nothing half done.

use std::io::{self, Read, Write};
use std::process::{self, Child, Command, ExitCode, Stdio};
use std::{env, thread};

use q3_aas_compiler::{Error, Survey, compile};
use q3_collision::Map;

/// The exit code for a map that would fail again. Any other failure may pass.
pub const MAP_REFUSED: u8 = 3;
/// The most memory that it may ask for.
#[cfg(unix)]
const MEMORY_LIMIT: nix::libc::rlim_t = 2 << 30;
/// One core is left to the game. More than this many would gain little.
const MAX_THREADS: usize = 4;

/// Starts one for a map of this length and checksum.
pub fn spawn(length: u64, checksum: i32) -> io::Result<Child> {
    // The program's file may have been replaced by another version since it started.
    let program =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { env::current_exe()? };
    let mut command = Command::new(program);
    command.arg(format!("--compile-piped-map={length},{}", checksum.cast_unsigned()));
    #[cfg(unix)]
    std::os::unix::process::CommandExt::arg0(&mut command, "q3ded");
    #[cfg(windows)]
    {
        use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, IDLE_PRIORITY_CLASS};
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            IDLE_PRIORITY_CLASS | CREATE_NO_WINDOW,
        );
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
}

/// All that the child does.
pub fn run(length: u32, checksum: u32) -> ExitCode {
    #[cfg(unix)]
    give_way();
    match serve(length, checksum.cast_signed()) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(cause)) => {
            eprintln!("{cause}");
            if matches!(cause, Error::NoThreads(_)) {
                ExitCode::FAILURE
            } else {
                MAP_REFUSED.into()
            }
        }
        Err(cause) => {
            eprintln!("{cause}");
            ExitCode::FAILURE
        }
    }
}

fn serve(length: u32, checksum: i32) -> io::Result<Result<(), Error>> {
    let mut bsp = Vec::new();
    io::stdin().take(length.into()).read_to_end(&mut bsp)?;
    if q3_fs::block_checksum(&bsp) != checksum {
        return Err(io::Error::other("The map's file has changed since it was loaded"));
    }
    thread::Builder::new().spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        process::exit(1)
    })?;
    let map = Map::read(&bsp[..], length.into()).map_err(io::Error::other)?;
    drop(bsp);
    let threads =
        thread::available_parallelism().map_or(1, |it| it.get() - 1).clamp(1, MAX_THREADS);
    let compiled = compile(&map, checksum, threads, |_| {});
    match compiled.and_then(|file| Survey::new(&map, checksum, &file).map(|_| file)) {
        Ok(file) => io::stdout().write_all(&file).and_then(|()| io::stdout().flush()).map(Ok),
        Err(cause) => Ok(Err(cause)),
    }
}

/// Takes the lowest priority and a limit on memory, and asks to be killed before the server if
/// memory runs out. A sandbox may refuse any of these, and the compiler's own limits still hold.
#[cfg(unix)]
fn give_way() {
    use nix::sys::resource::{Resource, getrlimit, setrlimit};

    #[allow(unsafe_code)]
    // SAFETY: it takes no pointers.
    unsafe {
        libc::setpriority(libc::PRIO_PROCESS, 0, 19);
    }
    for (resource, most) in [(Resource::RLIMIT_DATA, MEMORY_LIMIT), (Resource::RLIMIT_CORE, 0)] {
        let _ =
            getrlimit(resource).and_then(|(soft, hard)| setrlimit(resource, soft.min(most), hard));
    }
    #[cfg(target_os = "linux")]
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
}
