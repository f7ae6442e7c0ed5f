//! Unix signals. Only SIGKILL and the faults end the process without letting the game shut down.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::fs::File;
use std::future::poll_fn;
use std::io::{self, IsTerminal};
use std::task::Poll;
use std::time::{Duration, Instant};

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
use tokio::signal::unix::{Signal, signal};

use super::Order;
use crate::input::Stop;

/// How often a server that has a terminal looks whether it is still there.
const TERMINAL_POLL: Duration = Duration::from_millis(500);
/// A SIGHUP and the loss of the terminal belong together if they are this close, in either order.
const HANGUP_WINDOW: Duration = Duration::from_secs(3);

/// The handlers.
pub struct Signals {
    handlers: Vec<(c_int, Signal)>,
    /// The terminal whose loss stops the server. Under `nohup` there is none.
    terminal: Option<Terminal>,
}

impl Signals {
    /// Installs the handlers. Needs a runtime.
    pub fn install() -> io::Result<Self> {
        let is_under_nohup = ignore(SIGHUP) == libc::SIG_IGN;
        for number in ignored() {
            ignore(number);
        }
        let handlers = handled().map(|number| Ok((number, signal(number.into())?)));
        let terminal = Terminal::find().filter(|_| !is_under_nohup);
        Ok(Self { handlers: handlers.collect::<io::Result<_>>()?, terminal })
    }

    pub(super) async fn next(&mut self) -> Order {
        let received = poll_fn(|context| {
            let mut handlers = self.handlers.iter_mut();
            let ready = handlers
                .find_map(|(number, it)| it.poll_recv(context).is_ready().then_some(*number));
            ready.map_or(Poll::Pending, Poll::Ready)
        });
        let number = tokio::select! {
            number = received => number,
            () = hangup(&mut self.terminal) => return Order::Stop(Stop::Hangup),
        };
        match number {
            SIGHUP => {
                if let Some(terminal) = &mut self.terminal {
                    terminal.last_sighup = Some(Instant::now());
                }
                Order::ReopenLog
            }
            SIGUSR1 | SIGUSR2 => Order::ReopenLog,
            SIGTERM => Order::Stop(Stop::Terminate),
            _ => Order::Stop(Stop::Interrupt),
        }
    }
}

fn handled() -> impl Iterator<Item = c_int> {
    let all = [SIGHUP, SIGUSR1, SIGUSR2, SIGTERM, SIGINT, SIGQUIT, SIGXCPU].into_iter();
    // LXC and systemd-nspawn stop a container with these.
    #[cfg(target_os = "linux")]
    let all = all.chain([libc::SIGPWR, libc::SIGRTMIN() + 3]);
    all
}

/// The signals that would stop or end the process, and mean nothing to a server. SIGTTIN and
/// SIGTTOU come from using the terminal in the background, and SIGXFSZ from `ulimit -f`.
fn ignored() -> impl Iterator<Item = c_int> {
    use libc::{SIGALRM, SIGIO, SIGPROF, SIGTTIN, SIGTTOU, SIGVTALRM, SIGXFSZ};
    let all = [SIGTTIN, SIGTTOU, SIGXFSZ, SIGALRM, SIGVTALRM, SIGPROF, SIGIO].into_iter();
    #[cfg(target_os = "linux")]
    let all = all.chain([libc::SIGSTKFLT]).chain(libc::SIGRTMIN()..=libc::SIGRTMAX());
    all
}

/// Ignores a signal, unless a preloaded library such as a profiler handles it. Gives its old action.
fn ignore(number: c_int) -> libc::sighandler_t {
    // SAFETY: `sigaction` is integers and nullable pointers, so zeroes are valid, and the first
    // call only writes to it. Ignoring a signal runs no code.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(number, std::ptr::null(), &mut old);
        if old.sa_sigaction == libc::SIG_DFL {
            libc::signal(number, libc::SIG_IGN);
        }
        old.sa_sigaction
    }
}

/// The terminal that the process was started on.
///
/// SIGHUP comes both from a terminal that closes and from logrotate. It is the first only if the
/// terminal goes at about the same time: a disowned server outlives its terminal by weeks.
struct Terminal {
    /// The ways in which the process was joined to it at the start.
    links: [bool; 3],
    last_seen: Instant,
    last_sighup: Option<Instant>,
}

impl Terminal {
    fn find() -> Option<Self> {
        let links = Self::links();
        links.contains(&true).then(|| Self { links, last_seen: Instant::now(), last_sighup: None })
    }

    /// A stream stops being a terminal when the other end closes. `/dev/tty` also stops opening
    /// when the session's leader exits.
    fn links() -> [bool; 3] {
        let is_gone = |error: io::Error| !matches!(error.raw_os_error(), Some(libc::EMFILE));
        let has_session = !File::open("/dev/tty").is_err_and(is_gone);
        [has_session, io::stdin().is_terminal(), io::stderr().is_terminal()]
    }
}

/// Returns once the terminal has hung up. One that goes without a SIGHUP is forgotten.
async fn hangup(watched: &mut Option<Terminal>) {
    while let Some(terminal) = watched {
        if Terminal::links() == terminal.links {
            terminal.last_seen = Instant::now();
        } else if terminal.last_sighup.is_some_and(|time| time.elapsed() < HANGUP_WINDOW) {
            *watched = None;
            return;
        } else if terminal.last_seen.elapsed() > HANGUP_WINDOW {
            *watched = None;
        }
        tokio::time::sleep(TERMINAL_POLL).await;
    }
    std::future::pending().await
}
