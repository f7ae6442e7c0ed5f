//! The calls for characters.

use q3_abi::syscalls::BotCharacterCalls;
use q3_abi::{Buffer, Result};
use q3_base::BString;
use q3_botlib::characters::Characteristic;
use q3_botlib::script::Loader;

use crate::{Context, Engine};

impl<E: Engine> BotCharacterCalls for Context<'_, E> {
    fn load_character(&mut self, file: BString, skill: f32) -> Result<i32> {
        let reload = self.reloads_files();
        let mind = &mut self.bots.mind;
        let loader = Loader::new(self.engine, &mind.defines);
        let known = mind.characters.find(&file, skill).filter(|_| !reload);
        Ok(known.unwrap_or_else(|| mind.characters.load(loader, &file, skill)))
    }

    fn free_character(&mut self, character: i32) -> Result {
        // Bots share a loaded character unless files are reloaded, so only then can it be freed.
        if self.reloads_files() {
            self.bots.mind.characters.free(character);
        }
        Ok(())
    }

    fn float(&mut self, character: i32, index: i32) -> Result<f32> {
        Ok(self.characteristic(character, index, "number", Characteristic::float).unwrap_or(0.0))
    }

    fn bounded_float(&mut self, character: i32, index: i32, min: f32, max: f32) -> Result<f32> {
        Ok(bounded(self.float(character, index)?, min, max))
    }

    fn int(&mut self, character: i32, index: i32) -> Result<i32> {
        Ok(self.characteristic(character, index, "number", Characteristic::int).unwrap_or(0))
    }

    fn bounded_int(&mut self, character: i32, index: i32, min: i32, max: i32) -> Result<i32> {
        Ok(bounded(self.int(character, index)?, min, max))
    }

    fn text(&mut self, character: i32, index: i32, out: Buffer<'_>) -> Result {
        out.set_text(
            self.characteristic(character, index, "text", Characteristic::text).unwrap_or(b""),
        );
        Ok(())
    }
}

impl<E> Context<'_, E> {
    fn characteristic<'a, T>(
        &'a self,
        character: i32,
        index: i32,
        kind: &str,
        convert: impl FnOnce(&'a Characteristic) -> Option<T>,
    ) -> Option<T> {
        let value = self.bots.mind.characters.get(character)?.get(index).and_then(convert);
        if value.is_none() {
            tracing::error!("bot character {character} has no {kind} for characteristic {index}");
        }
        value
    }
}

/// Bounds that are the wrong way round give zero.
fn bounded<T: PartialOrd + Default>(value: T, min: T, max: T) -> T {
    match value {
        _ if min > max => T::default(),
        _ if value < min => min,
        _ if value > max => max,
        _ => value,
    }
}
