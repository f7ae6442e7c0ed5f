//! Files that must be refused, and large ones that must not be.

use q3_vm::limits::{MAX_FILE_SIZE, MAX_INSTRUCTIONS};
use q3_vm::testing::{assemble, assert_engines_agree};
use q3_vm::{Backend, BytecodeError, LoadError, Module};

use crate::silent_host;

const GOOD: &str = "words answer 42; enter 8; const answer; load4; leave";

fn refusal(image: &[u8]) -> BytecodeError {
    let error = Module::from_bytecode("vm/qagame.qvm", image, None, Backend::Jit).unwrap_err();
    assert!(error.to_string().starts_with("vm/qagame.qvm: "), "{error}");
    let LoadError::Bytecode { cause, .. } = error else { panic!("{error}") };
    cause
}

fn with_header_word(word: usize, value: i32) -> Vec<u8> {
    let mut image = assemble(GOOD).image;
    image[4 * word..][..4].copy_from_slice(&value.to_le_bytes());
    image
}

#[test]
fn a_bad_header_is_refused_with_its_cause() {
    use BytecodeError::*;
    let file_size = assemble(GOOD).image.len();
    let outside = |segment, end| SegmentOutsideFile { segment, end, file_size };
    for (word, value, expected) in [
        (0, 0x0403_4b50, BadMagic(0x0403_4b50)),
        (1, 0, NoEntryPoint),
        (1, 5, CodeCutShort { at: 4, count: 5 }),
        (1, i32::MAX, TooManyInstructions(i32::MAX as usize)),
        (1, MAX_INSTRUCTIONS as i32, CodeCutShort { at: 4, count: MAX_INSTRUCTIONS }),
        (2, -1, NegativeField { field: "code offset", value: -1 }),
        (3, 1000, outside("code", 1032)),
        (6, 1, outside("data", file_size + 1)),
        (7, -4, NegativeField { field: "bss length", value: -4 }),
    ] {
        assert_eq!(refusal(&with_header_word(word, value)), expected);
    }
    assert!(matches!(refusal(&with_header_word(7, i32::MAX)), TooMuchMemory(_)));
    assert_eq!(refusal(&vec![0; MAX_FILE_SIZE + 1]), FileTooLarge(MAX_FILE_SIZE + 1));
}

#[test]
fn bad_code_is_refused_with_its_place() {
    use BytecodeError::*;
    for (source, expected) in [
        ("push; enter 8; leave", NoEntryPoint),
        ("enter 0", BadSize { at: 0, size: 0 }),
        ("enter 10", BadSize { at: 0, size: 10 }),
        ("enter -8", BadSize { at: 0, size: -8 }),
        ("enter 8; push; push; block_copy -1", BadSize { at: 3, size: -1 }),
        ("enter 8; push; push; eq 4", BranchOutsideCode { at: 3, target: 4 }),
        ("enter 8; push; push; ltf -1", BranchOutsideCode { at: 3, target: -1 }),
        ("enter 8; const 77; jump", BranchOutsideCode { at: 2, target: 77 }),
        ("enter 8; const 99999; call; leave", CallWithoutFunction { at: 2, target: 99999 }),
        ("enter 8; const 1; call; leave", CallWithoutFunction { at: 2, target: 1 }),
        ("enter 8; undef; push; leave", ZeroedCode { at: 1 }),
        ("enter 8; push; pop", NoReturn { at: 0 }),
        ("enter 8; push; leave; enter 8; ignore; enter 8; push; leave", NoReturn { at: 3 }),
    ] {
        assert_eq!(refusal(&assemble(source).image), expected);
    }
    let mut image = assemble(GOOD).image;
    image[37] = 60;
    assert_eq!(refusal(&image), UnknownOpcode { at: 1, opcode: 60 });
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let image = assemble(GOOD).image;
    for len in 0..image.len() {
        assert!(refusal(&image[..len]).to_string().contains("cut short"));
    }
}

#[test]
fn a_real_game_with_zeros_in_its_code_or_strings_is_refused_even_while_it_runs() {
    let game = q3_testkit::qagame_qvm();
    let running = Module::from_bytecode("x.qvm", &game, None, Backend::Jit).unwrap();
    let word = |index: usize| u32::from_le_bytes(game.as_chunks().0[index]) as usize;
    let (half, strings) = (game.len() / 2, word(4) + word(5));
    for (zeroed, cause) in [
        (half..game.len(), "zeros where instruction"),
        (half..half + 512, "zeros where instruction"),
        (word(4)..game.len(), "zeros where its strings"),
        (strings + 4096..strings + 8192, "zeros where its strings"),
        (strings + word(6) - 1024..game.len(), "zeros where its strings"),
    ] {
        let mut damaged = game.clone();
        damaged[zeroed.clone()].fill(0);
        for backend in crate::ENGINES {
            let error = running.successor("x.qvm", &damaged, None, backend).unwrap_err();
            assert!(error.to_string().contains(cause), "{zeroed:?}: {error}");
        }
    }
}

#[test]
fn an_empty_table_of_names_is_not_taken_for_lost_strings() {
    let rows: String = (0..64).map(|row| format!("const {}; arg 8;", 4 + 36 * row)).collect();
    let mut image = assemble(&format!("space names 2304; enter 12; {rows} push; leave")).image;
    // The header's lengths of the data and the literals.
    image[20..28].copy_from_slice([4, 2304].map(u32::to_le_bytes).as_flattened());
    Module::from_bytecode("x.qvm", &image, None, Backend::Jit).unwrap();
}

#[test]
fn a_game_may_ask_for_the_most_memory() {
    let image = with_header_word(7, 500 << 20);
    let module = Module::from_bytecode("x.qvm", &image, None, Backend::Jit).unwrap();
    assert_eq!(module.describe().memory_size, q3_vm::limits::MAX_MEMORY);
    assert_eq!(module.call(&mut silent_host(), 0, &[]).unwrap().int(), 42);
}

#[test]
fn a_successor_runs_its_own_code_on_its_own_memory() {
    let counter = |step: i32, start: i32, extra: &str| {
        let source = format!(
            "words count {start}; {extra}
            enter 8; const count; const count; load4; const {step}; add; store4
            local 20; load4; load4; leave"
        );
        assemble(&source).image
    };
    let next = |module: &Module, at| module.call(&mut silent_host(), 0, &[at]).unwrap().int();
    let first = Module::from_bytecode("x.qvm", &counter(1, 0, ""), None, Backend::Jit).unwrap();
    let size = first.describe().memory_size as i32;
    for (image, backend, address, expected) in [
        (counter(1, 0, ""), Backend::Jit, 4, 1),
        (counter(1, 50, ""), Backend::Jit, 4, 51),
        (counter(2, 0, ""), Backend::Jit, 4, 2),
        (counter(1, 0, ""), Backend::Interpreter, 4, 1),
        (counter(1, 0, "space more 300000"), Backend::Jit, size + 4, 0),
    ] {
        let second = first.successor("x.qvm", &image, None, backend).unwrap();
        assert_eq!((next(&second, address), second.backend()), (expected, backend));
    }
    assert_eq!(next(&first, 4), 1);
}

#[test]
fn a_chain_of_backward_jumps_compiles() {
    let links = 5000;
    let link = |n: usize| {
        format!("l{}: local 8; local 8; load4; const 1; add; store4; const l{n}; jump\n", n + 1)
    };
    let source = format!(
        "enter 16; local 8; const 0; store4; local 12; const 7; store4; const l{links}; jump
        l0: local 8; load4; local 12; load4; add; leave
        {}",
        (0..links).map(link).collect::<String>()
    );
    assert_eq!(assert_engines_agree(&assemble(&source), &[]).result, Ok(links as i32 + 7));
}

#[test]
fn far_and_odd_offsets_into_a_frame_stay_in_the_sandbox() {
    for offset in [-4000, 3, 4093, 40_001, 70_000, 80_508, 0x100_0000, i32::MAX, i32::MIN] {
        let source = format!(
            "enter 80000; local {offset}; local 80012; load4; store4; const 4; const 0; store1
            const next; jump; next: local {offset}; load4; leave"
        );
        assert_eq!(assert_engines_agree(&assemble(&source), &[9]).result, Ok(9), "{offset}");
    }
}
