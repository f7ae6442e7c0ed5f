//! The calls for the precompiler.

use q3_abi::bot::ScriptToken;
use q3_abi::syscalls::BotScriptCalls;
use q3_abi::{Place, Pointer, Result};
use q3_base::BString;
use q3_base::text::cut;

use crate::{Context, Engine};

/// The game does not say how much room it has for a path, but it has at least `MAX_QPATH`.
const MAX_PATH_LENGTH: usize = 63;
/// What all open scripts together may take up. A real one needs a few hundred KiB.
const MAX_OPEN_BYTES: usize = 32 << 20;

impl<E: Engine> BotScriptCalls for Context<'_, E> {
    fn add_define(&mut self, definition: BString) -> Result<bool> {
        let added = self.bots.mind.defines.add(&definition);
        Ok(added.inspect_err(|error| tracing::error!("{error}")).is_ok())
    }

    fn open_source(&mut self, path: BString) -> Result<i32> {
        let open: usize = self.bots.mind.sources.iter().map(|(_, source)| source.size()).sum();
        if open > MAX_OPEN_BYTES {
            tracing::error!("the game has more than {} MiB of scripts open", MAX_OPEN_BYTES >> 20);
            return Ok(0);
        }
        // Games try files that need not exist, and report for themselves those that must.
        let source = self.loader().source(&path).inspect_err(|error| tracing::debug!("{error}"));
        Ok(source.map_or(0, |source| self.bots.mind.sources.insert(source)))
    }

    fn close_source(&mut self, source: i32) -> Result<bool> {
        Ok(self.bots.mind.sources.remove(source).is_some())
    }

    fn next_token(&mut self, source: i32, out: Place<'_, ScriptToken>) -> Result<bool> {
        let token = self.bots.mind.sources.get_mut(source).and_then(Iterator::next);
        out.set(token.unwrap_or_else(bytemuck::Zeroable::zeroed));
        Ok(token.is_some())
    }

    fn source_position(
        &mut self,
        source: i32,
        path: Pointer<'_>,
        line: Place<'_, i32>,
    ) -> Result<bool> {
        let Some(source) = self.bots.mind.sources.get(source) else { return Ok(false) };
        crate::write_text(path, cut(source.path(), MAX_PATH_LENGTH))?;
        line.set(source.line() as i32);
        Ok(true)
    }
}
