//! The command buffer: order, origins, configs as people save them, and runaway scripts.

use q3_base::{ByteSlice, Words};
use q3_cvar::{BufferError, CommandBuffer, Hint, Origin, operator_words};
use rand::prelude::*;

use crate::Console;

const CLEAN: &str = "set a \"é 1\"\n// note\n\nsv_fps x\nset b 2\n";

#[test]
fn every_way_of_saving_a_config_gives_the_same_result() {
    let windows = format!("\u{feff}{}", CLEAN.trim_end().replace('\n', "\r\n"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect();
    for bytes in [
        CLEAN.into(),
        CLEAN.replace('\n', "\r").into(),
        format!("{CLEAN}\0\0").into(),
        CLEAN.replace("set ", " \tSET  ").into(),
        windows.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        let console = Console::with_config(bytes);
        assert_eq!([console.value("a"), console.value("b")], ["é 1".as_bytes(), b"2"]);
        assert_eq!(console.warnings.len(), 1);
        assert!(console.warnings[0].starts_with("a.cfg:4: sv_fps must be"));
    }
    assert_eq!(Console::with_config(b"set a \"\xe9\"").value("a"), b"\xe9");
}

#[test]
fn a_file_that_is_not_text_is_refused() {
    for bytes in [&b"s\0e\0t\0"[..], b"\xff\xfes\0e", b"\xff\xfe\x00\xd8"] {
        let warnings = Console::with_config(bytes).warnings;
        assert_eq!(warnings, ["command line: it is not a text file; save it as UTF-8"]);
    }
}

#[test]
fn a_bare_url_is_whole_for_the_operator_only() {
    let console =
        Console::with_config("set u http://h//x/*y;set v a://b // c\nset w a//b\nset x y: //z");
    assert_eq!(
        ["u", "v", "w", "x"].map(|it| console.value(it)),
        ["http://h//x/*y", "a://b", "a", "y:"].map(str::as_bytes)
    );
    assert_eq!(operator_words(b"sv_dlURL https://h/x").get(1), "https://h/x");
    assert_eq!(operator_words(b"a /* http://h */ b").arguments(), ["b"]);
    assert_eq!(
        operator_words(b"a /* c */ http://h \"f://g h\"").arguments(),
        ["http://h", "f://g h"]
    );

    let mut buffer = CommandBuffer::new();
    buffer.append("say http://h;quit\n", Origin::GAME).unwrap();
    assert_eq!(buffer.map(|command| command.words.join_from(0)).collect::<Vec<_>>(), ["say http:"]);
}

#[test]
fn a_line_means_what_its_writer_meant() {
    let cases: &[(&[u8], &str)] = &[
        (b"# set a 1; set a 2", "old"),
        (b"  #set a 1", "old"),
        (b"echo; # set a 1; set a 2", "old"),
        (b"set a \"\" # off", ""),
        (b"set a \"x\" #off; set a y", "x"),
        (b"set a \"x\"#off", "x"),
        (b"set a x ## it's \"off", "x"),
        (b"set a 5 #five", "5"),
        (b"a x\t# note", "x"),
        (b"set a #ctf", "#ctf"),
        (b"set \"a\" #ctf", "#ctf"),
        (b"set a Arena #1", "Arena #1"),
        (b"set a C# x#y", "C# x#y"),
        (b"set a \"a # b\"", "a # b"),
        (b"set a http://h/#top", "http://h/#top"),
        ("set a Zürich Arena".as_bytes(), "Zürich Arena"),
        ("set a “b; c” // note".as_bytes(), "b; c"),
        ("set a „b c“".as_bytes(), "b c"),
        ("set a \"b c” // note".as_bytes(), "b c"),
        ("set a \"“b”\"".as_bytes(), "“b”"),
        (b"set a \x93b c\x94", "b c"),
        ("\u{feff}set\u{a0}a\u{2009}b\u{200b}c".as_bytes(), "bc"),
        (b"set\xa0a\xa0b", "b"),
        (b"set a = pw", "pw"),
        (b"set a=pw", "pw"),
        (b"set a=\"p w\"", "p w"),
        (b"set a= pw", "pw"),
        (b"set a=", ""),
        (b"a = pw", "pw"),
        (b"set a \"= pw\"", "= pw"),
        (b"set a =X= clan", "=X= clan"),
        (b"set a x=y", "x=y"),
    ];
    for (line, value) in cases {
        let console = Console::with_config([b"set a old\n", *line, b"\nset b 1"].concat());
        let outcome = (console.value("a").as_bstr(), console.value("b"), console.warnings.len());
        assert_eq!(outcome, (value.as_bytes().as_bstr(), &b"1"[..], 0), "{}", line.as_bstr());
    }
    assert_eq!(
        Console::with_config(b"set a Z\xfcrich \x80\xa0\x81").value("a"),
        b"Z\xfcrich \x80\xa0\x81"
    );
    for (line, words) in [
        ("say #1", "#1"),
        ("say we are # 1", "we are # 1"),
        ("say \"hi\" # note", "hi"),
        ("echo ### x", "### x"),
    ] {
        assert_eq!(operator_words(line.as_bytes()).join_from(1), words);
    }
}

#[test]
fn what_could_mean_two_things_is_named_with_its_line() {
    let console = Console::with_config(
        "set y_password a #old\n/* two\nlines */ sets k \"a;b\"\nset q 'a b'\nset n \"1 // one\n; set z 2\n\
         set ok \"'tis\"\nset fine \"open\n/* open\nset z 1",
    );
    let expected = [
        format!("a.cfg:1: {}", Hint::HashInPassword),
        "a.cfg:3: players will not see k: an info string cannot hold the character ;".into(),
        format!("a.cfg:4: {}", Hint::SingleQuotes),
        format!("a.cfg:5: {}", Hint::OpenQuote),
        format!("a.cfg:6: {}", Hint::LeadingSemicolon),
        format!("a.cfg:9: {}", Hint::OpenComment),
    ];
    assert_eq!(console.warnings, expected);
    assert!(console.cvars.value("z").is_none());
}

#[test]
fn split_words_stay_whole() {
    let mut console = Console::new();
    let words = Words::from_words(["set", "h", "C++; \"fans\" // all"]);
    console.buffer.append_words(words, Origin::COMMAND_LINE).unwrap();
    console.frame();
    assert_eq!(console.value("h"), b"C++; \"fans\" // all");
}

#[test]
fn only_the_games_parts_join_up() {
    let mut console = Console::new();
    for (text, origin) in [
        ("echo a", Origin::CONSOLE),
        ("echo ", Origin::GAME),
        ("b", Origin::GAME),
        ("echo c", Origin::CONSOLE),
    ] {
        console.buffer.append(text, origin).unwrap();
    }
    console.buffer.insert("echo first", &Origin::GAME).unwrap();
    console.frame();
    assert_eq!(console.lines, ["first", "a", "b", "c"]);
}

#[test]
fn wait_counts_frames() {
    let mut console = Console::typed("echo; wait; echo; wait 2; echo; wait 0; echo; wait -5; echo");
    let counts = [(); 5].map(|()| {
        let count = console.lines.len();
        console.frame();
        count
    });
    assert_eq!(counts, [1, 2, 2, 4, 5]);
}

#[test]
fn a_runaway_script_is_stopped_and_what_follows_it_runs() {
    let doubling: String =
        (0..40).map(|at| format!("set a{at} \"vstr a{0}; vstr a{0}\";", at + 1)).collect();
    for (script, error) in [
        ("set a0 \"vstr a0\";", BufferError::TooDeep),
        ("set a0 \"vstr a0; vstr a0\";", BufferError::TooDeep),
        ("set a0 \"wait 0; vstr a0\";", BufferError::TooDeep),
        (&doubling, BufferError::TooLong),
    ] {
        let mut console = Console::typed(&format!("{script} vstr a0; echo after"));
        console.frame();
        assert_eq!(console.warnings, [format!("console: {error}")]);
        assert_eq!(console.lines, ["after"]);
    }
}

#[test]
fn a_runaway_script_spares_the_config_that_started_it() {
    let console = Console::with_config("set a \"vstr a; vstr a\"\nvstr a\necho after");
    assert_eq!(console.warnings, [format!("a.cfg:2: {}", BufferError::TooDeep)]);
    assert_eq!(console.lines, ["after"]);
}

#[test]
fn a_config_that_runs_itself_is_stopped() {
    let console = Console::with_config("exec a.cfg\nexec a.cfg\n");
    assert!(console.buffer.is_empty());
    assert_eq!(console.warnings.len(), 2, "one for each line of the outermost copy");
    assert!(console.warnings[0].ends_with(&BufferError::TooDeep.to_string()));

    let large = Console::with_config("exec a.cfg\n".repeat(100_000));
    assert_eq!(large.warnings, [format!("a.cfg:1: {}", BufferError::TooLong)]);
    assert!(large.buffer.is_empty());
}

#[test]
fn a_rotation_and_a_waiting_loop_run_for_ever() {
    let mut looping = Console::typed("set a \"echo; wait; vstr a\"; vstr a");
    let mut rotation = Console::typed("set d1 \"echo; set nextmap vstr d1\"; vstr d1");
    for _ in 0..150_000 {
        looping.frame();
        rotation.buffer.append("vstr nextmap\n", Origin::GAME).unwrap();
        rotation.frame();
    }
    for console in [looping, rotation] {
        assert_eq!((console.lines.len(), console.warnings.len()), (150_001, 0));
    }
}

#[test]
fn a_game_that_keeps_adding_commands_cannot_hold_a_frame() {
    let mut buffer = CommandBuffer::new();
    let mut count = 0;
    while buffer.append("again\n", Origin::GAME).is_ok() && buffer.next().is_some() {
        count += 1;
    }
    assert_eq!(count, 100_000);
    buffer.start_frame();
    assert!(buffer.next().is_some());
}

#[test]
fn a_full_buffer_refuses_and_recovers() {
    let mut buffer = CommandBuffer::new();
    let line = format!("say \"{}\"\n", "x".repeat(1 << 20));
    assert_eq!((0..20).filter(|_| buffer.append(&line, Origin::CONSOLE).is_ok()).count(), 15);
    assert_eq!(buffer.insert(&line, &Origin::CONSOLE), Err(BufferError::Full));
    assert_eq!(buffer.by_ref().count(), 15);
    assert_eq!(buffer.append(&line, Origin::CONSOLE), Ok(()));
}

#[test]
fn a_megabyte_of_config_runs_in_one_frame() {
    let config: String = (0..60_000).map(|at| format!("set v{} \"{at}\"\n", at % 10_000)).collect();
    assert!(config.len() > 1_000_000);
    let console = Console::with_config(config);
    assert_eq!((console.value("v9999"), console.warnings.len()), (&b"59999"[..], 0));
}

#[test]
fn random_configs_end_and_plain_ones_read_as_they_do_for_the_game() {
    let bits =
        ["set ", "sets ", "vstr ", "a", "b ", " ", "\"", "/", "*", ":", ";", "\n", "#", "é", "“"];
    let mut random = StdRng::seed_from_u64(1);
    for round in 0..20_000 {
        let bits = &bits[..bits.len() - round % 2 * 3];
        let text: String = (0..24).map(|_| *bits.choose(&mut random).unwrap()).collect();
        assert!(Console::with_config(text.clone()).buffer.is_empty(), "{text}");
        let [game, operator] = [Origin::GAME, Origin::CONSOLE].map(|origin| {
            let mut buffer = CommandBuffer::new();
            buffer.append(text.trim_end_matches('\n'), origin).unwrap();
            buffer
                .map(|command| command.words)
                .filter(|words| !words.is_empty())
                .map(|words| (words.get(0).to_owned(), words.arguments().to_vec()))
                .collect::<Vec<_>>()
        });
        assert!(game == operator || text.contains("://") || round % 2 == 0, "{text}");
    }
}
