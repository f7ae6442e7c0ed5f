//! Where viewers are while there is nobody to follow: where the map shows its scoreboard.

use q3_base::number::atof;
use q3_base::{ByteSlice, Tokens, Vec3};

/// The classes of entity to stand at, the best first.
const PLACES: [&str; 3] =
    ["info_player_intermission", "info_player_deathmatch", "info_player_start"];

/// The place and the angles of the view, in whole units and degrees.
pub fn find(entity_text: &[u8]) -> [Vec3; 2] {
    let tokens: Vec<_> = Tokens::new(entity_text).filter(|token| *token != b"{").collect();
    let with = |key: &str, wanted: &[u8]| {
        let mut entities = tokens.split(|token| *token == b"}");
        entities.find(|entity| value(entity, key).is_some_and(|it| it == wanted))
    };
    let Some(place) = PLACES.iter().find_map(|class| with("classname", class.as_bytes())) else {
        return [Vec3::ZERO; 2];
    };
    let origin = vector(place, "origin");
    let angles = match value(place, "target").and_then(|name| with("targetname", name)) {
        Some(target) => {
            let Vec3 { x, y, z } = vector(target, "origin") - origin;
            Vec3::new(-z.atan2(x.hypot(y)), y.atan2(x), 0.0).map(f32::to_degrees)
        }
        None => vector(place, "angles") + Vec3::new(0.0, vector(place, "angle").x, 0.0),
    };
    [origin, angles].map(|vector| vector.map(f32::round))
}

fn value<'a>(entity: &[&'a [u8]], key: &str) -> Option<&'a [u8]> {
    let mut pairs = entity.as_chunks().0.iter();
    pairs.find(|[name, _]| name.eq_ignore_ascii_case(key.as_bytes())).map(|&[_, value]| value)
}

fn vector(entity: &[&[u8]], key: &str) -> Vec3 {
    let mut parts =
        value(entity, key).unwrap_or_default().fields_with(|it| it.is_ascii_whitespace());
    Vec3::from_fn(|_| parts.next().map_or(0.0, |part| atof(part) as f32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_faces_the_target_of_the_intermission_point() {
        let spawn = r#"{ "classname" "info_player_deathmatch" "origin" "1 2 3" "angle" "45" }"#;
        let rest = r#"{ "classname" "info_player_intermission" "origin" "0 0 100" "target" "t" }
            { "targetname" "t" "origin" "0 100 0" }"#;
        assert_eq!(find(spawn.as_bytes()), [Vec3::new(1.0, 2.0, 3.0), Vec3::new(0.0, 45.0, 0.0)]);
        let both = format!("{spawn}{rest}").replace("}{", "} {");
        assert_eq!(find(both.as_bytes()), [Vec3::new(0.0, 0.0, 100.0), Vec3::new(45.0, 90.0, 0.0)]);
    }
}
