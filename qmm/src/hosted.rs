//! The plugins inside q3ded, which is only a [`Host`] here.

use std::cell::RefCell;
use std::rc::Rc;

use q3_abi::{GameCall, Result};
use q3_vm::{Host, Module, NativeTrust, Returned};

use crate::calls::Activation;
use crate::engine::Engine;
use crate::{Config, Dialect, Game, Plugins, Qmm};

impl Qmm {
    /// Loads and attaches the plugins for `module`, whose next call must be [`GameCall::Init`]. A
    /// plugin that cannot be loaded is logged and left out. It is an error only if one ends the game.
    pub fn start(
        &self,
        config: Config,
        module: Rc<Module>,
        trust: NativeTrust,
        host: &mut dyn Host,
    ) -> Result<Plugins> {
        let plugins = Plugins::new(self, config, Dialect::quake3(), Game::Module(module), trust);
        match plugins.visit(host, |visit| visit.start_level()) {
            Ok(()) => Ok(plugins),
            Err(error) => {
                plugins.stop(host);
                Err(error)
            }
        }
    }
}

impl Plugins {
    fn hosted_module(&self) -> &Module {
        self.module.as_ref().expect("only `Qmm::start` gives out plugins, and it has a module")
    }

    fn visit<T>(&self, host: &mut dyn Host, work: impl FnOnce(&Activation<'_>) -> T) -> T {
        Activation::run(self, Engine::Host(RefCell::new(host), self.hosted_module()), work)
    }

    /// Calls the game through the hooks. `host` gets the syscalls that they let through and those
    /// that plugins make, and may call this again meanwhile.
    pub fn call(&self, host: &mut dyn Host, call: GameCall) -> Result<Returned> {
        let (number, args) = call.encode();
        let args = std::array::from_fn(|index| args.get(index).map_or(0, |&arg| arg as isize));
        // SAFETY: Quake III's game calls carry no pointers.
        let value = self.visit(host, |visit| unsafe { visit.call_game(number, args) })?;
        // SAFETY: a pointer is the game's own, or a string that a plugin has put in its place.
        Ok(unsafe { self.hosted_module().returned(number, value) })
    }

    /// Makes the changes that commands have asked for. It does nothing from inside a game call.
    pub fn apply_changes(&self, host: &mut dyn Host) -> Result {
        let change = |change| self.visit(host, |visit| visit.change(change));
        self.take_changes().into_iter().try_for_each(change)
    }

    /// Detaches and closes every plugin, in the order of loading. This follows
    /// [`GameCall::Shutdown`] or an error that ended the game.
    pub fn stop(&self, host: &mut dyn Host) {
        self.unhook_all();
        self.visit(host, |visit| visit.stop_level());
    }
}
