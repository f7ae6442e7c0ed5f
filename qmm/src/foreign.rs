//! The plugins inside another engine, which has loaded this layer in place of its game.
//!
//! Such an engine may leave any call by `longjmp`, when it finds an error. So while it runs, this
//! layer holds no lock and no borrow, and no thread-local points into the stack. The frames that a
//! jump skips can only leak.

use std::ffi::c_void;
use std::pin::Pin;
use std::rc::Rc;

use q3_abi::{CalendarTime, GameError, Result};
use q3_base::Words;
use q3_vm::NativeTrust;

use crate::calls::{Activation, Args, Side, stand_by};
use crate::engine::Engine;
use crate::log::Severity;
use crate::{Authority, Config, Dialect, Game, Plugins, Qmm};

/// Who makes a syscall.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    /// A QVM, which is not trusted.
    Bytecode,
    /// A native game.
    NativeGame,
    /// A plugin, or this layer.
    Plugin,
}

/// Calls a C function with these words, and gives the error that made it leave early, if one did.
pub type Enter<'a> = &'a dyn Fn(*const c_void, [isize; 2]) -> Result<isize>;

/// A C function that gives the engine an error. Its argument is the address that it was read from.
pub type Raise = unsafe extern "C" fn(*mut c_void);

/// An engine that is not q3ded, and the native game that runs on it, if one does.
///
/// That game's syscalls must reach the C function `q3qmm_game_syscall`.
pub trait ForeignEngine {
    /// Makes a syscall that the hooks have let through, or that a plugin makes. An error ends the
    /// game, and comes out of [`ForeignLevel::call`].
    ///
    /// # Safety
    /// `args` must be right for the syscall.
    unsafe fn syscall(&self, caller: Caller, number: i32, args: &Args) -> Result<isize>;

    /// Calls the native game, by way of `enter`.
    ///
    /// # Safety
    /// `args` must be right for the call.
    unsafe fn call_game(&self, number: i32, args: &Args, enter: Enter<'_>) -> Result<isize>;

    /// Shows the engine the native game's variables. If its entities have moved or grown, this gives
    /// the arguments of a `G_LOCATE_GAME_DATA` that says so.
    fn keep_in_step(&self) -> Option<Args>;

    /// Takes an error that has no call of [`ForeignLevel::call`] to come out of, and gives the
    /// function that is to raise it once this layer has returned.
    fn prepare_error(&self, error: GameError) -> &'static Raise;

    /// Writes to the console.
    fn print(&self, text: &[u8]);

    /// Runs a config after the commands that are already waiting.
    fn run_script(&self, name: &str);

    /// The time for the log.
    fn local_time(&self) -> CalendarTime;
}

/// The plugins around one game in a foreign engine, from `GAME_INIT` to `GAME_SHUTDOWN`.
pub struct ForeignLevel {
    plugins: Plugins,
    engine: Rc<dyn ForeignEngine>,
    _pinned: std::marker::PhantomPinned,
}

impl ForeignLevel {
    /// A level that has no plugins yet.
    pub fn new(
        qmm: &Qmm,
        config: Config,
        dialect: &'static Dialect,
        engine: Rc<dyn ForeignEngine>,
        game: Game,
        trust: NativeTrust,
    ) -> Pin<Box<Self>> {
        let plugins = Plugins::new(qmm, config, dialect, game, trust);
        Box::pin(Self { plugins, engine, _pinned: std::marker::PhantomPinned })
    }

    pub(crate) fn visit<T>(&self, work: impl FnOnce(&Activation<'_>) -> T) -> T {
        Activation::run(&self.plugins, Engine::Foreign(&*self.engine), work)
    }

    /// Opens the log and attaches the plugins. It is an error only if one ends
    /// the game. From now on, calls that come from inside the engine are served too.
    pub fn start(self: Pin<&Self>) -> Result {
        // SAFETY: the level is pinned, and stands down when it is dropped.
        unsafe { stand_by(&*self, true) };
        self.visit(|visit| visit.start_level())
    }

    /// Calls the game through the hooks.
    ///
    /// # Safety
    /// `args` must be right for the call.
    pub unsafe fn call(&self, number: i32, args: Args) -> Result<isize> {
        // SAFETY: the caller vouches for the arguments.
        self.visit(|visit| unsafe { visit.call_game(number, args) })
    }

    /// Whether the game has been told to start, and not yet to shut down.
    pub fn has_started(&self) -> bool {
        self.plugins.start.get().is_some()
    }

    /// Whether a call into this level has not returned, or was left by a jump.
    pub fn is_busy(&self) -> bool {
        self.plugins.is_busy()
    }

    /// As [`Plugins::command`].
    pub fn command(&self, words: &Words, authority: Authority) -> Option<Vec<String>> {
        self.plugins.command(words, authority)
    }

    /// As [`Plugins::apply_changes`].
    pub fn apply_changes(&self) -> Result {
        let change = |change| self.visit(|visit| visit.change(change));
        self.plugins.take_changes().into_iter().try_for_each(change)
    }

    /// Writes a warning to the console and the log.
    pub fn warn(&self, text: &str) {
        // Only a `Host` can fail to print.
        let _ = self.visit(|visit| visit.say(Severity::Warning, text));
    }

    /// Detaches and closes every plugin. That includes those whose calls a jump is about to leave, so
    /// that the next level loads them afresh.
    ///
    /// # Safety
    /// If the level is busy, each syscall that is under way must end in a jump or in an error.
    pub unsafe fn stop(&self) {
        self.plugins.unhook_all();
        self.visit(|visit| visit.stop_level());
        self.plugins.close_all();
        // SAFETY: this takes the level's address out of use.
        unsafe { stand_by(self, false) };
    }
}

impl Drop for ForeignLevel {
    fn drop(&mut self) {
        // SAFETY: this takes the level's address out of use.
        unsafe { stand_by(self, false) };
    }
}

impl Activation<'_> {
    /// # Safety
    /// `args` must be right for the syscall.
    #[inline(always)]
    pub(crate) unsafe fn call_foreign(
        &self,
        engine: &dyn ForeignEngine,
        caller: Caller,
        number: i32,
        args: &Args,
    ) -> Result<isize> {
        // SAFETY: the caller vouches for the arguments.
        self.outside(|| unsafe { engine.syscall(caller, number, args) })
    }

    /// Passes on a native game's variables. This comes before each syscall, and around each game call.
    #[inline]
    pub(crate) fn keep_in_step(&self, engine: &dyn ForeignEngine) -> Result {
        engine.keep_in_step().map_or(Ok(()), |args| self.show_game_data(args))
    }

    #[cold]
    fn show_game_data(&self, args: Args) -> Result {
        self.level.game_data.set(Some(args));
        // A plugin's own syscall can lead here, so its hook's verdict must be kept.
        self.keeping_verdict(|| {
            let call = (Side::Syscall, self.numbers().locate_game_data);
            // SAFETY: hooked plugins are attached, and the engine vouches for the arguments.
            unsafe { self.route_through(&self.hooked, call, args, |_| Ok(0)) }.map(drop)
        })
    }
}
