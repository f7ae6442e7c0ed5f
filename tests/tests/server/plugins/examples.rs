//! The plugins that the documentation teaches from.

use q3_qmm_fixtures::library;
use q3_tests::seconds;

use super::{heard, real_games, restart, with_plugins};

#[test]
fn the_greeter_and_the_chat_filter_do_what_they_say() {
    for setup in real_games() {
        let examples = [library("greeter"), library("chat_filter")];
        let setup = with_plugins(setup, &examples, r#""greeter": { "text": "Play fair." }"#);
        let mut arena = setup.set("filter_words", "noob camper").command("map oa_dm1").start();
        let [ann, bob] = ["Ann", "Bob"].map(|name| arena.join(arena.config(name)));
        for line in ["say what a NOOB!", "say noobish"] {
            arena[ann].command(line).unwrap();
            arena.run_for(seconds(2));
        }
        assert!(
            heard(&arena, ann, "Welcome, Ann^7! Play fair.") && !heard(&arena, ann, "Welcome, Bob")
        );
        assert!(heard(&arena, ann, "it has a filtered word"));
        assert!(heard(&arena, bob, "noobish") && !heard(&arena, bob, "NOOB"));

        restart(&mut arena);
        arena.run_for(seconds(1));
        assert_eq!(arena.log.count("(GREETER) Greeted"), 2);
    }
}
