use q3_base::BString;

use crate::Buffer;

syscalls! {
    /// The bot library: characters.
    pub trait BotCharacterCalls {
        /// Loads a character at a skill from 1 to 5, and gives its handle or 0.
        500 BOTLIB_AI_LOAD_CHARACTER fn load_character(file: BString, skill: f32) -> i32;
        /// Says that a bot no longer needs a character.
        501 BOTLIB_AI_FREE_CHARACTER fn free_character(character: i32);
        /// A characteristic as a float.
        502 BOTLIB_AI_CHARACTERISTIC_FLOAT fn float(character: i32, index: i32) -> f32;
        /// The same, kept within bounds.
        503 BOTLIB_AI_CHARACTERISTIC_BFLOAT fn bounded_float(
            character: i32, index: i32, min: f32, max: f32) -> f32;
        /// A characteristic as an integer.
        504 BOTLIB_AI_CHARACTERISTIC_INTEGER fn int(character: i32, index: i32) -> i32;
        /// The same, kept within bounds.
        505 BOTLIB_AI_CHARACTERISTIC_BINTEGER fn bounded_int(
            character: i32, index: i32, min: i32, max: i32) -> i32;
        /// A characteristic as text.
        506 BOTLIB_AI_CHARACTERISTIC_STRING fn text(character: i32, index: i32, out: Buffer<'_>);
    }
}
