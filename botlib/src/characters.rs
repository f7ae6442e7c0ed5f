//! Characters: a bot's name, its other files, and how well it aims, dodges and chats.
//!
//! A character file has a block for each of several skills. Only the game knows what the numbered
//! characteristics in it mean.
//!
//! ```text
//! skill 4 { CHARACTERISTIC_NAME "Sarge"  CHARACTERISTIC_AIM_SKILL 0.75 }
//! ```
//!
//! Skills 1, 4 and 5 are read from the file, and those between are blended from their neighbours.
//! Whatever a file lacks comes from the default character.

use q3_base::BString;

use crate::Handles;
use crate::script::{Loader, Reader, Result, Script, Word};

const DEFAULT_FILE: &[u8] = b"bots/default_c.c";
/// The highest number that a file may give a characteristic, as in ioquake3.
const LAST_CHARACTERISTIC: usize = 80;
/// A character stays loaded until the map ends. This is 200 bots at five skills each.
const MAX_CHARACTERS: usize = 1024;
/// Skills closer than this share a character.
const SAME_SKILL: f32 = 0.01;

/// The value of one characteristic.
#[derive(Clone, Debug, PartialEq)]
pub enum Characteristic {
    /// A whole number, which is not blended.
    Int(i32),
    /// A number with a point.
    Float(f32),
    /// A name or a path.
    Text(BString),
}

impl Characteristic {
    /// A number of either kind.
    pub fn float(&self) -> Option<f32> {
        match *self {
            Self::Int(value) => Some(value as f32),
            Self::Float(value) => Some(value),
            Self::Text(_) => None,
        }
    }

    /// A number of either kind, without its fraction.
    pub fn int(&self) -> Option<i32> {
        match *self {
            Self::Int(value) => Some(value),
            _ => self.float().map(|value| value as i32),
        }
    }

    /// The text, unless it is a number.
    pub fn text(&self) -> Option<&[u8]> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

/// One bot at one skill.
#[derive(Clone, Debug)]
pub struct Character {
    skill: f32,
    values: Vec<Option<Characteristic>>,
}

impl Character {
    /// The characteristic with this number, if it has a value.
    pub fn get(&self, index: i32) -> Option<&Characteristic> {
        self.values.get(usize::try_from(index).ok()?)?.as_ref()
    }

    /// Reads the block for `wanted`, or else the first block if no skill is wanted.
    fn parse(reader: &mut Reader<'_>, wanted: Option<i64>) -> Result<Option<Self>> {
        while reader.has_more() {
            reader.expect("skill")?;
            let skill = reader.number()?.int;
            if wanted.is_none_or(|wanted| wanted == skill) {
                let values = vec![None; LAST_CHARACTERISTIC + 1];
                let mut character = Self { skill: skill as f32, values };
                reader.block(|reader| character.parse_characteristic(reader))?;
                return Ok(Some(character));
            }
            reader.skip_block()?;
        }
        Ok(None)
    }

    fn parse_characteristic(&mut self, reader: &mut Reader<'_>) -> Result {
        let index = reader.int()?;
        let Some(slot) = usize::try_from(index).ok().and_then(|at| self.values.get_mut(at)) else {
            let range = format_args!("from 0 to {LAST_CHARACTERISTIC}");
            return Err(reader.error(format_args!("characteristic {index} is not {range}")));
        };
        if slot.is_some() {
            return Err(reader.error(format_args!("characteristic {index} is set twice")));
        }
        *slot = Some(match reader.next()? {
            Word::Number(number) if number.is_integer() => Characteristic::Int(number.int as i32),
            Word::Number(number) => Characteristic::Float(number.float),
            Word::String(text) => Characteristic::Text(text.into()),
            other => return Err(reader.unexpected(other, "a number or a string")),
        });
        Ok(())
    }

    fn filled_from(mut self, default: Option<Self>) -> Self {
        for (value, default) in
            self.values.iter_mut().zip(default.into_iter().flat_map(|d| d.values))
        {
            *value = value.take().or(default);
        }
        self
    }

    fn blended_with(mut self, upper: &Self, skill: f32) -> Self {
        use Characteristic::Float;
        if upper.skill == self.skill {
            return self;
        }
        let share = (skill - self.skill) / (upper.skill - self.skill);
        for (value, upper) in self.values.iter_mut().zip(&upper.values) {
            *value = match (value.take(), upper) {
                (Some(Float(low)), Some(Float(high))) => Some(Float(low + (high - low) * share)),
                (Some(Float(_)), _) => None,
                (other, _) => other,
            };
        }
        Self { skill, ..self }
    }
}

/// The characters that the game has asked for.
#[derive(Debug)]
pub struct Characters {
    loaded: Handles<Loaded>,
    /// The default character's file, which every load reads.
    default_script: Option<Script>,
}

#[derive(Debug)]
struct Loaded {
    file: BString,
    asked_skill: f32,
    character: Character,
}

impl Default for Characters {
    fn default() -> Self {
        Self { loaded: Handles::new("character", MAX_CHARACTERS), default_script: None }
    }
}

impl Characters {
    /// The handle of a character that is loaded already.
    pub fn find(&self, file: &[u8], skill: f32) -> Option<i32> {
        let fits = |loaded: &Loaded| {
            loaded.file == file && (loaded.asked_skill - playable(skill)).abs() < SAME_SKILL
        };
        self.loaded.iter().find(|(_, loaded)| fits(loaded)).map(|(handle, _)| handle)
    }

    /// Reads a character and gives its handle. Mistakes are logged, and the default character stands
    /// in for a file that has one. The handle is 0 if that fails too.
    pub fn load(&mut self, loader: Loader<'_>, file: &[u8], skill: f32) -> i32 {
        let open =
            |file| loader.bot_file(file).inspect_err(|error| tracing::error!("{error}")).ok();
        if self.default_script.is_none() {
            self.default_script = open(DEFAULT_FILE);
        }
        let own = open(file);
        let level = |level| written_level(own.as_ref(), self.default_script.as_ref(), level);
        let skill = playable(skill);
        let character = if [1.0, 4.0, 5.0].contains(&skill) {
            level(skill as i64)
        } else {
            let (lower, upper) = if skill < 4.0 { (1, 4) } else { (4, 5) };
            level(lower).zip(level(upper)).map(|(lower, upper)| lower.blended_with(&upper, skill))
        };
        character.map_or(0, |character| {
            self.loaded.insert(Loaded { file: file.into(), asked_skill: skill, character })
        })
    }

    /// The character behind a handle.
    pub fn get(&self, handle: i32) -> Option<&Character> {
        self.loaded.get(handle).map(|loaded| &loaded.character)
    }

    /// Forgets a character.
    pub fn free(&mut self, handle: i32) {
        self.loaded.remove(handle);
    }
}

fn playable(skill: f32) -> f32 {
    if skill.is_nan() { 1.0 } else { skill.clamp(1.0, 5.0) }
}

/// The nearest thing to a bot's own block for this skill: the default's block for it comes before a
/// block of its own for another skill.
fn written_level(own: Option<&Script>, default: Option<&Script>, level: i64) -> Option<Character> {
    let read = |script: Option<&Script>, level| {
        let parsed = Character::parse(&mut script?.reader(), level);
        parsed.inspect_err(|error| tracing::error!("{error}")).ok()?
    };
    let fallback = read(default, Some(level));
    let found = read(own, Some(level)).or_else(|| fallback.clone()).or_else(|| read(own, None));
    let fallback = fallback.or_else(|| read(default, None));
    Some(found.or_else(|| fallback.clone())?.filled_from(fallback))
}
