//! Reads the shader scripts, to learn which surfaces hide what is behind them.
//!
//! A script is a list of `name { keywords { stage } { stage } }`. A surface is opaque if its first
//! stage paints over everything, in the place where the map has it. A name without a script is a
//! plain image, which is opaque. The map's own flags cannot tell: many grates lack them.

use q3_base::{BString, Tokens};
use q3_botlib::navigation::MapEntities;
use q3_fs::FileSystem;
use rustc_hash::FxHashSet;

use super::{Budget, Error};

/// Whether each of these shaders is opaque. Clients differ on which of two scripts for one name
/// counts, so both must be.
pub fn judge(
    names: &[BString],
    files: &FileSystem,
    entities: &MapEntities,
    budget: &Budget,
) -> Result<Vec<bool>, Error> {
    // A trigger can swap these for others during the match.
    let swapped = entities.iter().filter_map(|entity| entity.text("targetShaderName"));
    let mut clear: FxHashSet<Vec<u8>> = swapped.map(key_of).collect();
    for script in files.list("scripts", ".shader") {
        let reader = files.peek([b"scripts/", &script[..]].concat())?;
        budget.spend(reader.len().try_into().unwrap_or(usize::MAX))?;
        clear.extend(see_through(&reader.into_bytes()?).map(key_of));
    }
    Ok(names.iter().map(|name| !clear.contains(&key_of(name))).collect())
}

/// Clients compare names without case, extension or the lean of their slashes.
fn key_of(name: &[u8]) -> Vec<u8> {
    let dot = name.iter().rposition(|byte| b"./\\".contains(byte)).filter(|&at| name[at] == b'.');
    let plain = |&byte: &u8| if byte == b'\\' { b'/' } else { byte.to_ascii_lowercase() };
    name[..dot.unwrap_or(name.len())].iter().map(plain).collect()
}

/// The names in a script of the shaders that are not certainly opaque.
fn see_through(script: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut tokens = Tokens::new(script.strip_prefix(b"\xef\xbb\xbf").unwrap_or(script));
    let shaders = std::iter::from_fn(move || {
        let name = tokens.by_ref().take_while(|token| *token != b"{").last();
        (name.is_some() || !tokens.rest().is_empty() && tokens.clone().next().is_some())
            .then(|| (name.unwrap_or_default(), is_opaque(&mut tokens)))
    });
    shaders.filter(|(_, is_opaque)| !is_opaque).map(|(name, _)| name)
}

/// Reads one shader, up to its closing brace.
fn is_opaque(tokens: &mut Tokens<'_>) -> bool {
    let (mut depth, mut stages, mut is_opaque) = (1, 0, true);
    while let Some(token) = tokens.next() {
        let is_next = |choices: &[&[&str]]| {
            choices.iter().any(|words| {
                let mut ahead = tokens.clone();
                words.iter().all(|word| {
                    ahead.next().is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()))
                })
            })
        };
        match (&token.to_ascii_lowercase()[..], depth, stages) {
            (b"{", ..) => (depth, stages) = (depth + 1, stages + 1),
            (b"}", 1, _) => return is_opaque && stages > 0,
            (b"}", ..) => depth -= 1,
            (
                b"skyparms" | b"portal" | b"deformvertexes" | b"polygonoffset" | b"fogparms",
                1,
                _,
            )
            | (b"alphafunc" | b"depthfunc" | b"detail", 2, 1) => is_opaque = false,
            (b"sort", 1, _) => is_opaque &= is_next(&[&["opaque"], &["3"]]),
            (b"cull", 1, _) => is_opaque &= !is_next(&[&["back"], &["backside"], &["backsided"]]),
            (b"blendfunc", 2, 1) => is_opaque &= is_next(&[&["gl_one", "gl_zero"]]),
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_first_stage_that_paints_over_everything_is_opaque() {
        let script = b"\xef\xbb\xbfglass { { map a blendFunc add } }\r
            lit { cull none { map $lightmap } { map a blendFunc filter } } // grate { }
            plain { sort opaque { map a blendFunc GL_ONE GL_ZERO } { map b alphaFunc GE128 } }
            grate { { map a alphaFunc GE128 depthWrite } { map $lightmap } }
            caulk { surfaceparm nodraw }
            sky { skyParms - 512 - { map a } }
            mirror { portal { map a } }
            flag { deformVertexes wave 30 sin 0 3 0 .2 { map a } }
            inside { cull back { map a } }
            late { sort additive { map a } }
            cut { { map a }";
        let found: Vec<_> = see_through(script).map(String::from_utf8_lossy).collect();
        let expected =
            ["glass", "grate", "caulk", "sky", "mirror", "flag", "inside", "late", "cut"];
        assert_eq!(found, expected);
    }

    #[test]
    fn names_match_as_clients_match_them() {
        assert_eq!(key_of(b"Textures\\Base.v2/Grate.TGA"), b"textures/base.v2/grate");
        assert_eq!(key_of(b"textures/base.v2/grate"), b"textures/base.v2/grate");
    }
}
