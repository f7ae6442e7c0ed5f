//! Events as Discord messages.

use q3_admin::event::{Action, Kind};
use serde_json::{Value, json};

/// Discord takes 2000 characters. A message has at most four texts, and escaping can double each.
const MAX_TEXT_LEN: usize = 220;
const SUPPRESS_EMBEDS: u32 = 1 << 2;

pub fn is_host(host: &str) -> bool {
    let host = format!(".{}", host.to_lowercase());
    [".discord.com", ".discordapp.com"].iter().any(|domain| host.ends_with(domain))
}

/// `text` so that it is shown as it is: no markup, no link and no mention.
fn escape(text: &str) -> String {
    let escape = |character: char| match character {
        '@' => "@\u{200b}".into(),
        _ if "\\*_~`|<>[]()#-:".contains(character) => format!("\\{character}"),
        _ => character.to_string(),
    };
    text.chars().take(MAX_TEXT_LEN).map(escape).collect()
}

/// The body of a post.
pub fn message(kind: &Kind) -> Value {
    json!({ "content": content(kind), "allowed_mentions": { "parse": [] }, "flags": SUPPRESS_EMBEDS })
}

fn content(kind: &Kind) -> String {
    let bold = |text: &str| format!("**{}**", escape(text));
    match kind {
        Kind::Join { player, people, map, server, .. } => {
            format!(
                "{} joined {} on {} ({people} playing)",
                bold(&player.name),
                escape(server),
                escape(map)
            )
        }
        Kind::Leave { player, .. } => format!("{} left", bold(&player.name)),
        Kind::Rename { player, old_name } => {
            format!("{} is now {}", bold(old_name), bold(&player.name))
        }
        Kind::Team { player, team } => format!("{} changed sides: {team:?}", bold(&player.name)),
        Kind::Chat { player, text, .. } => format!("{}: {}", bold(&player.name), escape(text)),
        Kind::Kill { killer, victim, weapon } => match killer.as_ref().filter(|it| *it != victim) {
            Some(killer) => {
                format!("{} killed {} ({})", bold(&killer.name), bold(&victim.name), escape(weapon))
            }
            None => format!("{} died ({})", bold(&victim.name), escape(weapon)),
        },
        Kind::MatchStart { map, .. } => format!("A match has begun on {}", bold(map)),
        Kind::MatchEnd { report } => {
            let verb = if report.completed { "ended" } else { "was cut short" };
            format!(
                "{} on {} {verb}: {}",
                bold(&report.map),
                escape(&report.server),
                escape(&report.outcome())
            )
        }
        Kind::Admin(Action { by, action, player, detail, .. }) => {
            format!("{}: {action} {} {}", bold(by), escape(player), escape(detail))
        }
        Kind::Missed { count } => {
            format!("{} events could not be sent here.", count.unwrap_or_default())
        }
    }
}
