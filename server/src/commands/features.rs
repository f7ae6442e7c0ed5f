//! Lending a [`Desk`] to a feature, and carrying out the requests that it leaves there.

use q3_abi::Result;
use q3_cvar::Command;

use super::Context;
use crate::feature::{Desk, Feature, Request};
use crate::match_event::PlayerId;
use crate::parts::Parts;

/// Runs a word of the feature at `index`.
pub fn run_word(mut context: Context<'_, '_>, index: usize, command: &Command) -> Result {
    at_desk(&mut context, index, |feature, desk| feature.run(command, desk))
}

/// Lets every feature do its chores.
pub fn tend_features(mut context: Context<'_, '_>) -> Result {
    let mut indexes = 0..context.parts().features.0.len();
    indexes.try_for_each(|index| at_desk(&mut context, index, |feature, desk| feature.tend(desk)))
}

/// Whether a feature takes over an `addbot`.
pub fn hold_bot(context: &mut Context<'_, '_>, command: &Command) -> Result<bool> {
    let mut is_held = false;
    for index in 0..context.parts().features.0.len() {
        at_desk(context, index, |it, desk| is_held = is_held || it.holds_bot(command, desk))?;
    }
    Ok(is_held)
}

fn at_desk(
    context: &mut Context<'_, '_>,
    index: usize,
    work: impl FnOnce(&mut dyn Feature, &mut Desk<'_>),
) -> Result {
    let (Parts { env, clients, features, .. }, level) = match context {
        Context::Idle(parts) => (&mut **parts, None),
        Context::Running(live) => (&mut *live.parts, Some(&*live.level)),
    };
    let mut desk = Desk::new(env, &clients.slots, level);
    work(&mut *features.0[index], &mut desk);
    let requests = desk.into_requests();
    carry_out(context, requests)
}

/// Does what a feature has asked for, in order.
pub fn carry_out(context: &mut Context<'_, '_>, requests: Vec<Request>) -> Result {
    let is_here = |parts: &Parts, player: PlayerId| {
        parts.clients.slots.player(player.slot).is_some_and(|holder| holder.id == player)
    };
    for request in requests {
        match (request, &mut *context) {
            (Request::Drop(player, reason), Context::Running(live))
                if is_here(live.parts, player) =>
            {
                live.drop_client(player.slot, &reason)?;
            }
            (Request::Send(to, command), Context::Running(live))
                if to.is_none_or(|player| is_here(live.parts, player)) =>
            {
                live.send_command(to.map(|player| player.slot), &command)?;
            }
            (Request::Ask(player, words), Context::Running(live))
                if is_here(live.parts, player) =>
            {
                live.ask_as(player.slot, words)?;
            }
            (Request::Drop(..) | Request::Send(..) | Request::Ask(..), _) => {}
            (Request::Run(text, origin), context) => {
                let Parts { env, console, .. } = context.parts();
                console.submit(&text, origin, &mut env.output);
            }
        }
    }
    Ok(())
}
