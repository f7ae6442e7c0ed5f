//! Text has the rights of whoever wrote it.

use q3_cvar::{Author, Origin, Scope, Source};

use crate::Console;

fn send(console: &mut Console, text: &str, origin: Origin) {
    console.buffer.append(format!("{text}\n"), origin).unwrap();
    console.frame();
}

#[test]
fn a_value_is_a_persons_only_while_it_is_what_they_wrote() {
    let mut console = Console::new();
    for (text, origin, author) in [
        ("set a mods", Origin::GAME, Author::Mod),
        ("set a mine", Origin::CONSOLE, Author::Operator),
        ("set a other", Origin::GAME, Author::Mod),
        ("set a mine", Origin::GAME, Author::Operator),
        ("reset a", Origin::CONSOLE, Author::Mod),
        ("set a remote", Origin::RCON, Author::Rcon),
        ("set s \"set a indirect\"", Origin::GAME, Author::Rcon),
        ("vstr s", Origin::CONSOLE, Author::Mod),
        ("set s \"set a rotation\"", Origin::CONSOLE, Author::Mod),
        ("vstr s", Origin::GAME, Author::Operator),
    ] {
        send(&mut console, text, origin);
        assert_eq!(console.cvars.script("a").1, author, "{text}");
    }
    console.cvars.set_named("a", "an error message", Source::Engine).unwrap();
    assert_eq!(console.cvars.script("a").1, Author::Mod);
}

#[test]
fn saving_and_loading_changes_no_author_and_lets_no_name_become_a_command() {
    let mut console = Console::typed("seta mine \"echo a\"");
    send(&mut console, "seta theirs \"echo b\"; seta sv_fps=1 2; seta # 3", Origin::GAME);
    send(&mut console, "seta remote \"echo c\"", Origin::RCON);
    let saved = console.cvars.saved(Scope::Game);
    assert_eq!(saved.skipped, ["#", "sv_fps=1"]);
    let again = Console::with_config(saved.text);
    let authors = ["mine", "theirs", "remote"].map(|name| again.cvars.script(name).1);
    assert_eq!(authors, [Author::Operator, Author::Mod, Author::Rcon]);
}
