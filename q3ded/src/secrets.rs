//! Tells which settings hold passwords, so that those stay out of messages and files.

pub use q3_admin::secrets::sounds_secret;
use q3_base::ByteSlice;
use q3_cvar::{Cvars, Flags, Variable};

/// A shorter value is a switch such as `0`, which would be found in harmless lines.
const MIN_SECRET_LEN: usize = 3;

fn is_secret(variable: &Variable) -> bool {
    variable.flags().contains(Flags::SECRET) || sounds_secret(variable.name())
}

/// Whether a console line may hold a password: it names a secret, holds the value of one, or sets
/// a name that neither the server nor the game knows, which may be a secret's with a typo.
pub fn may_reveal(line: &[u8], cvars: &Cvars) -> bool {
    let folded = line.to_ascii_lowercase();
    let mentions = |text: &[u8]| folded.contains_str(text.to_ascii_lowercase());
    let mentions_secret = cvars.iter().filter(|(it, _)| is_secret(it)).any(|(variable, value)| {
        mentions(variable.name()) || value.text().len() >= MIN_SECRET_LEN && mentions(value.text())
    });
    let sets_unknown = line.split_str(";").map(q3_cvar::operator_words).any(|words| {
        q3_cvar::is_set_command(words.get(0))
            && cvars.lookup(words.get(1)).is_none_or(Variable::is_user_made)
    });
    sounds_secret(line) || mentions_secret || sets_unknown
}

#[cfg(test)]
mod tests {
    use q3_cvar::Source;

    use super::*;

    #[test]
    fn lines_that_may_hold_a_password_are_told_from_the_rest() {
        let mut cvars = Cvars::new(&[&q3_server::settings::TABLE]);
        cvars.set_named("rconPassword", "hunter2", Source::Console).unwrap();
        cvars.set_named("ref_pwd", "whistle", Source::Game).unwrap();
        for line in ["map q3dm17", "set sv_fps 40", "kick 0"] {
            assert!(!may_reveal(line.as_bytes(), &cvars), "{line}");
        }
        for line in [
            "seta rconPassword x",
            "echo; G_PASSWORD x",
            "rconpasword x",
            "hunter2",
            "tell 0 it is Whistle",
            "echo; set g_apssowrd x",
            "set server_code x",
        ] {
            assert!(may_reveal(line.as_bytes(), &cvars), "{line}");
        }
    }
}
