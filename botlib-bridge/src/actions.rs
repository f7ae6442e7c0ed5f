//! The calls for elementary actions.

use q3_abi::syscalls::BotActionCalls;

use crate::{Context, Engine};

impl<E: Engine> BotActionCalls for Context<'_, E> {}
