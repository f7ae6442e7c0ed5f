//! The calls for areas, routes and the map's entities.

use q3_abi::syscalls::BotNavigationCalls;

use crate::{Context, Engine};

impl<E: Engine> BotNavigationCalls for Context<'_, E> {}
