//! The bot syscalls, mapped onto the bot library.
//!
//! [`Bots`] holds all that the library remembers. For one syscall it is joined with the server's
//! [`Engine`] in a `Context`, which implements each group of the syscall table in a module of its own.

mod actions;
mod characters;
mod chat;
mod goals;
mod library;
mod mind;
mod movement;
mod navigation;
mod scripts;
mod weapons;

use q3_abi::syscalls::{
    BotActionCalls, BotCharacterCalls, BotChatCalls, BotGoalCalls, BotLibraryCalls,
    BotMovementCalls, BotNavigationCalls, BotScriptCalls, BotWeaponCalls,
};
use q3_abi::{Arguments, Buffer, ClientNum, Pointer, Result};
use q3_base::BString;
pub use q3_botlib::Files;
use q3_botlib::actions::Actions;
use q3_botlib::movement::Movement;
use q3_botlib::navigation::Navigation;
pub use q3_botlib::navigation::TravelKind;
pub use q3_botlib::world::World;
use q3_botlib::{Random, Variables};

/// All that the bot library needs from the server.
pub trait Engine: World + Files {
    /// Asked when the map's own navigation file cannot be used. `load` says whether it took a file.
    fn supply_navigation(&self, _load: &mut dyn FnMut(&[u8]) -> bool) -> Supply {
        Supply::Never
    }
}

/// Whether there is navigation for a map that lacks its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    /// It has been loaded.
    Loaded,
    /// It will be made if a bot is wanted.
    WhenWanted,
    /// There is none.
    Never,
}

/// The bot library's state.
pub struct Bots {
    is_set_up: bool,
    variables: Variables,
    random: Random,
    mind: mind::Mind,
    navigation: Navigation,
    /// Why the last navigation file could not be loaded.
    navigation_problem: Option<String>,
    movement: Movement,
    actions: Actions,
}

/// The library and the server, for the length of one syscall.
struct Context<'a, E> {
    bots: &'a mut Bots,
    engine: &'a E,
}

impl Bots {
    /// A library that is not yet set up. All its chance comes from `seed`.
    pub fn new(seed: u64) -> Self {
        Self {
            is_set_up: false,
            variables: Variables::default(),
            random: Random::new(seed),
            mind: mind::Mind::default(),
            navigation: Navigation::default(),
            navigation_problem: None,
            movement: Movement::default(),
            actions: Actions::default(),
        }
    }

    /// Runs `call` if it is one of the bot library's.
    ///
    /// Afterwards the server must drain [`Self::next_client_command`], before it returns to the game.
    #[inline(always)]
    pub fn syscall(&mut self, engine: &impl Engine, call: &impl Arguments) -> Option<Result<i32>> {
        let context = &mut Context { bots: self, engine };
        BotNavigationCalls::dispatch(context, call)
            .or_else(|| BotActionCalls::dispatch(context, call))
            .or_else(|| BotMovementCalls::dispatch(context, call))
            .or_else(|| BotLibraryCalls::dispatch(context, call))
            .or_else(|| BotCharacterCalls::dispatch(context, call))
            .or_else(|| BotGoalCalls::dispatch(context, call))
            .or_else(|| BotWeaponCalls::dispatch(context, call))
            .or_else(|| BotChatCalls::dispatch(context, call))
            .or_else(|| BotScriptCalls::dispatch(context, call))
    }

    /// Asks again for navigation that the map lacked. The game asks only when it loads a map, and
    /// not when it starts another match there.
    pub fn retry_navigation(&mut self, engine: &impl Engine) {
        if self.navigation_problem.is_some() && self.load_supplied(engine) == Supply::Loaded {
            self.navigation.start_frame(self.navigation.time());
        }
    }

    fn load_supplied(&mut self, engine: &impl Engine) -> Supply {
        let Self { navigation, variables, mind, .. } = self;
        let supply = engine
            .supply_navigation(&mut |file| navigation.load(Some(file), engine, variables).is_ok());
        if supply == Supply::Loaded {
            mind.items.survey(navigation, engine, variables);
            tracing::info!("loaded compiled navigation, with {} items", mind.items.count());
            self.navigation_problem = None;
        }
        supply
    }

    /// Whether a bot has typed anything.
    #[inline]
    pub fn has_client_commands(&self) -> bool {
        self.actions.has_commands()
    }

    /// The oldest command that a bot has typed, such as `say hello`.
    pub fn next_client_command(&mut self) -> Option<(ClientNum, BString)> {
        self.actions.next_command()
    }

    /// Sets a library variable, as the game does.
    pub fn set_variable(&mut self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) {
        self.variables.set(name.as_ref(), value.as_ref());
    }

    /// Forgets the map, every bot and every variable.
    pub fn shut_down(&mut self) {
        *self = Self { random: self.random.clone(), ..Self::new(0) };
    }

    /// Whether the map's navigation file is loaded, so that bots can play.
    pub fn has_navigation(&self) -> bool {
        self.navigation.is_loaded()
    }

    /// Why the map's navigation file could not be loaded, as its path and the cause. It is safe to
    /// log. There is none if the file is loaded, or if the game has not asked for it.
    pub fn navigation_problem(&self) -> Option<&str> {
        self.navigation_problem.as_deref()
    }
}

/// Writes a C string where the game has not said how much room there is.
fn write_text(place: Pointer<'_>, text: &[u8]) -> Result {
    Buffer::new(place.bytes(text.len() + 1)?).set_text(text);
    Ok(())
}
