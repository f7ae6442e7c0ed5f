use std::collections::HashSet;

use q3_abi::ClientNum;
use q3_abi::bot::{ChatMatch, ConsoleMessage};

use crate::game::{Game, Memory, call, text};

const LINES: (&str, &str) = (
    "t.c",
    r#"chat "other" { type "hi" { "wrong"; } }
       chat "Ann" {
           type "hi" { "I do not ~like ", 0, ", ", adjective, " ", 1; }
           type "count" { "one"; "two"; "three"; }
           type "endless" { circle; }
       }"#,
);
const PHRASES: (&str, &str) = (
    "rnd.c",
    r#"adjective = { "you ", size; } size = { "big"; } circle = { "o", circle, circle; }"#,
);
const SYNONYMS: (&str, &str) = (
    "syn.c",
    r#"1 { [("do not", 0), ("don't", 1)] [("like", 0), ("love", 1)] }
       16 { [("your", 1), ("my", 0)] [("my", 1), ("your", 0)] }"#,
);
const REPLIES: (&str, &str) = (
    "rchat.c",
    r#"["hello", !"bye"] = 1 { "Hello."; }
       ["hello", &name, &female] = 2 { "Yes, ", 7, "?"; }
       ["hello", &<"Bob", "Cy">] = 3 { "Not Ann."; }
       [("i lost ", 0)] = 4 { "Where is ", 0, "?"; }"#,
);

fn ann() -> (Game, i32) {
    let mut game = Game::with(&[LINES, PHRASES, SYNONYMS, REPLIES]);
    let ann = call!(game, AI_ALLOC_CHAT_STATE);
    assert_eq!(call!(game, AI_LOAD_CHAT_FILE, ann, "t.c", "ANN"), 0);
    call!(game, AI_SET_CHAT_NAME, ann, "Ann", 5);
    call!(game, AI_SET_CHAT_GENDER, ann, 1);
    (game, ann)
}

fn draft(game: &mut Game, speaker: i32) -> String {
    let out = Memory::blank();
    call!(game, AI_GET_CHAT_MESSAGE, speaker, &out, 1000);
    out.text()
}

#[test]
fn a_remark_is_filled_in_varied_and_sent_once() {
    let (mut game, ann) = ann();
    for (audience, command) in [(0, "say"), (1, "say_team"), (2, "tell 3")] {
        call!(game, AI_INITIAL_CHAT, ann, "hi", 1, "Bob", "\x01rsize\x01");
        call!(game, AI_ENTER_CHAT, ann, 3, audience);
        call!(game, AI_ENTER_CHAT, ann, 3, audience);
        let expected = format!("{command} I don't like Bob, you big \x01rsize\x01");
        assert_eq!(
            game.bots.next_client_command(),
            Some((ClientNum::new(5).unwrap(), expected.into()))
        );
        assert_eq!(game.bots.next_client_command(), None);
    }
}

#[test]
fn lines_rest_before_they_are_said_again() {
    let (mut game, ann) = ann();
    assert_eq!(call!(game, AI_NUM_INITIAL_CHATS, ann, "COUNT"), 3);
    let said = [1.0, 2.0, 3.0, 4.0, 5.0].map(|time: f32| {
        call!(game, START_FRAME, time);
        call!(game, AI_INITIAL_CHAT, ann, "count");
        draft(&mut game, ann)
    });
    assert_eq!(said[..3].iter().collect::<HashSet<_>>().len(), 3);
    assert_eq!([&said[3], &said[4]], [&said[0]; 2]);
}

#[test]
fn a_message_stays_short_whatever_goes_into_it() {
    let (mut game, ann) = ann();
    call!(game, AI_INITIAL_CHAT, ann, "endless");
    assert_eq!(call!(game, AI_CHAT_LENGTH, ann), 64);
    call!(game, AI_INITIAL_CHAT, ann, "hi", 0, &*"x".repeat(900));
    assert_eq!(draft(&mut game, ann).len(), 254);
}

#[test]
fn the_highest_rule_that_applies_answers() {
    let (mut game, ann) = ann();
    for (message, answer) in [
        ("well hello!", "Hello."),
        ("hello ann", "Yes, Bob?"),
        ("I lost my hat and your coat", "Where is your hat and my coat?"),
        ("hello and bye", ""),
        ("othello", ""),
    ] {
        let answers = call!(game, AI_REPLY_CHAT, ann, message, 0, 16, 0, 0, 0, 0, 0, 0, 0, "Bob");
        assert_eq!((answers != 0, &*draft(&mut game, ann)), (!answer.is_empty(), answer));
    }
}

#[test]
fn a_team_order_is_recognised_with_openarenas_files() {
    let (mut game, found) = (Game::with(&[]), Memory::blank());
    let order = Memory::holding(b"\x19(Ann\x19)\x19: Sarge defend the rl\n");
    call!(game, AI_REPLACE_SYNONYMS, &order, 1 | 2);
    assert_eq!(call!(game, AI_FIND_MATCH, &order, &found, 4), 1);
    let variables = [0, 2, 5, 7, 8].map(|index| {
        let out = Memory::blank();
        call!(game, AI_MATCH_VARIABLE, &found, index, &out, 100);
        out.text()
    });
    assert_eq!(found.get::<ChatMatch>().kind, 5);
    assert_eq!(variables, ["Ann", "Sarge", "rl", "", ""]);
    assert_eq!(call!(game, AI_FIND_MATCH, "nothing of the kind", &found, 4), 0);
}

#[test]
fn text_is_tidied_and_searched_in_place() {
    let (mut game, _) = ann();
    let message = Memory::holding(b"  I don't\t love it, love it!");
    call!(game, AI_UNIFY_WHITE_SPACES, &message);
    call!(game, AI_REPLACE_SYNONYMS, &message, 1);
    assert_eq!(message.text(), "I do not like it, love it");
    let found =
        [0, 1].map(|match_case| call!(game, AI_STRING_CONTAINS, &message, "NOT", match_case));
    assert_eq!(found, [5, -1]);
    let crowded = Memory::holding("don't ".repeat(24).as_bytes());
    call!(game, AI_REPLACE_SYNONYMS, &crowded, 1);
    assert_eq!(crowded.text().len(), 148);
}

#[test]
fn messages_queue_up_and_leave_the_games_pointers_alone() {
    let (mut game, ann) = ann();
    call!(game, START_FRAME, 2.5);
    call!(game, AI_QUEUE_CONSOLE_MESSAGE, ann, 1, "first");
    call!(game, AI_QUEUE_CONSOLE_MESSAGE, ann, 0, "second");
    // Bytecode's struct is 276 bytes, and a native module's 288.
    let out = Memory::exactly(&[7; 276]);
    let id = call!(game, AI_NEXT_CONSOLE_MESSAGE, ann, &out);
    let message: ConsoleMessage = out.get();
    assert_eq!(
        (message.id, message.time, message.kind, &*text(&message.text)),
        (id, 2.5, 1, "first")
    );
    assert_eq!(out.get::<[u8; 276]>()[268..], [7; 8]);
    call!(game, AI_REMOVE_CONSOLE_MESSAGE, ann, id);
    assert_eq!(call!(game, AI_NUM_CONSOLE_MESSAGE, ann), 1);
    (0..1000).for_each(|_| _ = call!(game, AI_QUEUE_CONSOLE_MESSAGE, ann, 0, "flood"));
    assert_eq!(call!(game, AI_NUM_CONSOLE_MESSAGE, ann), 256);
}

#[test]
fn openarenas_shared_files_load_without_complaint() {
    let mut game = Game::with(&[]);
    let sarge = call!(game, AI_ALLOC_CHAT_STATE);
    assert_eq!(call!(game, AI_REPLY_CHAT, sarge, "politicians", 1, 16), 1);
    call!(game, AI_LOAD_CHAT_FILE, sarge, "bots/sarge_t.c", "sarge");
    for _ in 0..20 {
        call!(game, AI_INITIAL_CHAT, sarge, "game_enter", 1, "Ann");
        assert_ne!(draft(&mut game, sarge), "");
    }
    assert_eq!(game.log.take(), "");
}
