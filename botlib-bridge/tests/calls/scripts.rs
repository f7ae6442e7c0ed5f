use q3_abi::bot::ScriptToken;

use crate::game::{Game, Memory, call, text};

fn tokens(game: &mut Game, script: &str) -> Vec<ScriptToken> {
    game.write("test.c", script);
    let (source, out) = (call!(game, PC_LOAD_SOURCE, "test.c"), Memory::blank());
    let next = || (call!(game, PC_READ_TOKEN, source, &out) != 0).then(|| out.get());
    let tokens = std::iter::from_fn(next).collect();
    assert_eq!(call!(game, PC_FREE_SOURCE, source), 1);
    tokens
}

fn spelled(game: &mut Game, script: &str) -> String {
    tokens(game, script).iter().map(|token| text(&token.text)).collect::<Vec<_>>().join(" ")
}

#[test]
fn scripts_are_precompiled() {
    let mut game = Game::new();
    game.write("sub/inner.h", "#define INNER 7");
    assert_eq!(call!(game, PC_ADD_GLOBAL_DEFINE, "TWICE(x) x x"), 1);
    for (script, expected) in [
        ("a/*b*/>>=c//d\n...é1.5e3", "a >>= c ... 1.5 e3"),
        ("#define B \"b\"\n;\"a\" B /**/ \"\\x63\\100\"", "; abcd"),
        ("#include \"sub\\\\inner.h\"\nINNER", "7"),
        ("#include <sub/inner.h>\n#undef INNER\nINNER", "INNER"),
        ("#define LONG 1 \\\n 2\nLONG TWICE(a)", "1 2 a a"),
        ("#define F(a, b) #a , a##b\nF(x, 1)", "x , x1"),
        ("#define NOTHING\na NOTHING b", "a b"),
        ("#if 0\n#if UNKNOWN\n#error\n#endif\n#elif defined TWICE && !defined(X)\na\n#endif", "a"),
        ("#ifndef TWICE\na\n#else\nb\n#endif", "b"),
        (
            "$evalint(2 + 3 * 4 - 20) $evalint(~0 & 1 << 4 | 1) $evalint(1 < 2 ? 7 % 4 : 0)",
            "- 6 17 3",
        ),
        ("$evalfloat(1 / 0.75)\n#eval 7 / 2", "1.33 3"),
    ] {
        assert_eq!(spelled(&mut game, script), expected, "{script}");
    }
    assert_eq!(game.log.take(), "");
}

#[test]
fn ioquake3s_oddities_are_kept() {
    let mut game = Game::new();
    for (script, expected) in [
        ("#define F(x) [x]\nF((a) b)", "[ a ] b )"),
        ("#if 1\na\n#elif 0\nb\n#else\nc\n#endif", "a c"),
        ("$evalint(1 ? 0 : 5 ? 6 : 7)", "7"),
        ("#define A 1 A 2\nA", "1 2"),
        ("'a' 'b' \"cut\\qhere\"", "'ab' cut"),
    ] {
        assert_eq!(spelled(&mut game, script), expected, "{script}");
    }
    let odd_numbers = tokens(&mut game, "3. 0..30");
    assert_eq!([odd_numbers[0].float, odd_numbers[1].float], [3.0 - 4.8, -0.17]);
}

#[test]
fn numbers_carry_their_value_and_notation() {
    let read = tokens(&mut Game::new(), "017 0x1F 0b101 10UL .25 $evalfloat(1 / 8.0)");
    let described: Vec<_> =
        read.iter().map(|token| (token.subtype, token.int, token.float)).collect();
    let integers = [(0x1200, 15, 15.0), (0x1100, 31, 31.0), (0x1400, 5, 5.0), (0x7008, 10, 10.0)];
    assert_eq!(described, [&integers[..], &[(0x808, 0, 0.25), (0x2808, 0, 0.125)]].concat());
}

#[test]
fn the_game_can_ask_where_it_is() {
    let mut game = Game::new();
    game.write("test.c", "#define A 1\n\nA");
    let (source, path, line) =
        (call!(game, PC_LOAD_SOURCE, "test.c"), Memory::blank(), Memory::blank());
    call!(game, PC_READ_TOKEN, source, &Memory::blank());
    assert_eq!(call!(game, PC_SOURCE_FILE_AND_LINE, source, &path, &line), 1);
    assert_eq!((path.text().as_str(), line.get::<i32>()), ("test.c", 3));
    assert_eq!(call!(game, PC_LOAD_SOURCE, "absent.c"), 0);
}

#[test]
fn a_mistake_names_its_file_and_line() {
    let mut game = Game::new();
    game.write("bad.h", "\n\n\"open");
    for (script, message) in [
        ("#include \"bad.h\"", "bad.h, line 3: the closing quote is missing"),
        ("#include \"absent.h\"\n\nx", "test.c, line 2: cannot include absent.h: there is no such"),
        ("#if 1 / 0\nx", "test.c, line 2: division by zero"),
        ("$evalint(X)", "line 2: X is not defined"),
        ("$evalfloat(1 | 2)", "line 2: | does not work on these numbers"),
        ("$evalint(1 +", "line 2: expected a number at the end"),
        ("#endif", "line 2: #endif without #if"),
        ("#define F(x) x\nF(1, 2)", "line 3: F has too many arguments"),
        ("#frobnicate", "line 2: there is no directive #frobnicate"),
        ("@", "line 2: no token begins with @"),
    ] {
        assert_eq!(spelled(&mut game, &format!("before\n{script}")), "before", "{script}");
        game.log.expect(message);
    }
}

#[test]
fn runaway_scripts_are_refused() {
    let mut game = Game::new();
    (0..40).for_each(|n| game.write(&format!("{n}.h"), format!("#include \"{}.h\"", n + 1)));
    game.write("empty.h", "");
    game.write("large.h", " ".repeat(3 << 20));
    let doubling = (0..40).map(|n| format!("#define M{n} M{0} M{0}\n", n + 1)).collect::<String>();
    for (script, message) in [
        ("#include \"test.c\"".into(), "test.c includes itself"),
        ("#include \"0.h\"".into(), "includes nest more than 32 deep"),
        ("#include \"empty.h\"\n".repeat(2000), "includes more than 1024 files"),
        ("#include \"large.h\"\n".repeat(2), "more than 4 MiB of text"),
        ("#define A B\n#define B A\nA".into(), "macros nest more than 64 deep"),
        ("#define F(x) x(x)\nF(F)".into(), "macros nest more than 64 deep"),
        (doubling + "#define M40\nM0", "expands to more than 500000 tokens"),
        (format!("$evalint{}", "(".repeat(10_000)), "nests more than 64 deep"),
        ("a".repeat(2000), "longer than 1021 bytes"),
    ] {
        assert_eq!(spelled(&mut game, &script), "");
        game.log.expect(message);
    }
}

#[test]
fn open_scripts_cannot_fill_memory() {
    let mut game = Game::new();
    game.write("large.h", " ".repeat(3 << 20));
    let opened = (0..60).take_while(|_| call!(game, PC_LOAD_SOURCE, "large.h") != 0).count();
    assert_eq!(opened, 11);
    game.log.expect("more than 32 MiB of scripts open");
}
