//! The commands that read and change cvars, which the `q3_cvar` crate carries out.

use q3_base::Words;
use q3_base::text::Escaped;
use q3_cvar::{Cvars, Flags, Origin, Source};

use super::check;
use crate::console::is_assignment;
use crate::door::parse_networks;
use crate::parts::Parts;

/// Runs `words` if they are about a cvar, and says whether they were.
pub fn run(Parts { env, console, .. }: &mut Parts, words: &Words, origin: &Origin) -> bool {
    let is_new = words.len() > 2 && env.cvars.lookup(words.get(1)).is_none();
    let Some(mut reply) = env.cvars.execute(words, rights(&env.cvars, words, origin), &check_value)
    else {
        return false;
    };
    // Most configs turn cheats off, which `map` does anyway.
    let name_and_value = [0, 1].map(|index| words.get(usize::from(is_assignment(words)) + index));
    reply.failed &=
        !(name_and_value[0].eq_ignore_ascii_case(b"sv_cheats") && name_and_value[1] == "0");
    if reply.failed && (origin.file().is_some() || env.is_checking()) {
        env.output.warn_at(origin, Escaped(&reply.lines.join(&b' ')));
    } else {
        reply.lines.iter().for_each(|line| env.output.line_of(&[line]));
    }
    // A mod that is refused once tends to try again in every frame.
    if origin.source().is_game() {
        reply.warnings.retain(|it| env.output.is_news(format!("{origin}: {it}").as_bytes()));
    }
    reply.warnings.iter().for_each(|warning| env.output.warn_at(origin, warning));

    let (is_set, source) = (is_assignment(words), origin.source());
    if is_set && !source.is_game() && (is_new || source == Source::CommandLine) {
        console.suspects.add(words.get(1), origin);
    }
    if env.is_checking() && (is_set || words.len() > 1 && words.is("nextmap")) {
        check::note_definition(&mut console.check, &env.cvars, words.get(is_set.into()), origin);
    }
    true
}

/// An operator's config keeps its rights when rcon runs it, except to change a hidden setting: that
/// would let rcon bring back a token that has been replaced.
fn rights(cvars: &Cvars, words: &Words, origin: &Origin) -> Source {
    let changes_hidden = |index| {
        let name = words.get(index);
        cvars.lookup(name).is_some_and(|it| it.flags().contains(Flags::HIDDEN))
            && cvars.value(name).is_some_and(|it| it.text() != words.join_from(index + 1))
    };
    match origin.source() {
        Source::Config if origin.is_rcon() && (0..2).any(changes_hidden) => Source::Rcon,
        source => source,
    }
}

/// The run-time checks that the settings name.
fn check_value(check: &str, value: &[u8]) -> Result<(), String> {
    match parse_networks(value).find_map(Result::err).filter(|_| check == "address list") {
        Some(word) => {
            Err(format!("{} is not an address or a network such as 10.0.0.0/8", Escaped(word)))
        }
        None => Ok(()),
    }
}
