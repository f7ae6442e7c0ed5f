//! The calls for movement.

use q3_abi::syscalls::BotMovementCalls;

use crate::{Context, Engine};

impl<E: Engine> BotMovementCalls for Context<'_, E> {}
