//! Real libraries, compiled for the target under test.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use q3_abi::{Arguments, Buffer, GameError, Result};
use q3_vm::testing::{OTHER_WIDTH, TRUST, for_other_width};
use q3_vm::{Backend, Call, Module, Platform};

use crate::{host, silent_host};

/// Built by the build script, which knows the target's C compiler.
fn library(variant: &str) -> PathBuf {
    Path::new(env!("OUT_DIR")).join(format!("{variant}{}", std::env::consts::DLL_SUFFIX))
}

/// A copy of the game with globals of its own, since tests run side by side.
fn fresh_copy(folder: &tempfile::TempDir) -> PathBuf {
    let path = folder.path().join(q3_base::LIBRARY_NAMES[0]);
    std::fs::copy(library("game"), &path).unwrap();
    path
}

fn refusal(path: &Path) -> String {
    let message = Module::from_library(path, TRUST).unwrap_err().to_string();
    assert!(message.starts_with(path.to_str().unwrap()), "{message}");
    message
}

#[test]
fn arguments_pass_both_ways() {
    let module = Module::from_library(&library("game"), TRUST).unwrap();
    assert_eq!((module.backend(), module.data_base()), (Backend::Native, 0));
    let mut check = host(|call| {
        assert_eq!(call.raw_args()[..13], [-1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, -13]);
        Ok(-call.number() - call.int(17))
    });
    let args = [-1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];
    assert_eq!(module.call(&mut check, 0, &args).unwrap().int(), -25);

    let mut answer = host(|call| {
        assert_eq!(call.text(0).unwrap(), "hello");
        assert!(call.bytes(3, 1).is_none());
        Buffer::new(call.bytes(1, call.int(2) as usize).unwrap()).set_text(b"Z");
        Ok(0)
    });
    assert_eq!(module.call(&mut answer, 1, &[]).unwrap().int(), i32::from(b'Z'));
}

#[test]
fn a_handler_reaches_no_more_than_the_syscall_table_promises() {
    let module = Module::from_library(&library("game"), TRUST).unwrap();
    let reach = |call: &Call<'_>, index| call.bytes(index, usize::MAX).unwrap().len();
    let mut cvar_text = host(|call| {
        // A constant string, a buffer of 8 bytes on the game's stack, and the number 8.
        assert_eq!([0, 1, 2].map(|index| reach(call, index)), [0, 8, 0]);
        assert!(call.text(1).is_none() && call.text(2).is_none());
        assert!((0..3).all(|index| call.record::<i32>(index).is_none()));
        assert!((0..3).all(|index| call.share(index, 1).is_none()));
        Ok(0)
    });
    module.call(&mut cvar_text, 1, &[]).unwrap();

    let mut locate = host(|call| {
        // Two entities of two bytes, and so two players of one byte.
        let shared = [0, 3].map(|index| call.share(index, usize::MAX).unwrap().cells().len());
        assert_eq!(shared, [4, 2]);
        Ok(7)
    });
    assert_eq!(module.call(&mut locate, 4, &[]).unwrap().int(), 7);
}

#[cfg(target_arch = "x86")]
#[test]
fn handlers_get_an_aligned_stack_whatever_the_game_keeps() {
    #[repr(align(16))]
    struct Aligned(#[expect(dead_code)] u8);
    let module = Module::from_library(&library("game"), TRUST).unwrap();
    let mut misalignment = host(|_| {
        let local = Aligned(0);
        Ok((std::hint::black_box(&raw const local).addr() % 16) as i32 + 100)
    });
    for skew in [0, 4, 8, 12] {
        assert_eq!(module.call(&mut misalignment, 6, &[skew]).unwrap().int(), 100);
    }
}

#[test]
fn a_refusal_comes_back_as_text() {
    let module = Module::from_library(&library("game"), TRUST).unwrap();
    let connect = |banned| module.call(&mut silent_host(), 2, &[banned]).unwrap().text();
    assert_eq!((connect(1), connect(0)), (Some("Banned.".into()), None));
}

#[test]
fn an_error_leaves_every_nested_call_without_resuming_it() {
    fn nest(call: &Call<'_>) -> Result<i32> {
        match call.int(0) {
            0 => Err(GameError::new("no map")),
            depth => Ok(call.module().call(&mut host(nest), 3, &[depth - 1])?.int()),
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let module = Module::from_library(&fresh_copy(&folder), TRUST).unwrap();
    assert_eq!(module.call(&mut host(nest), 3, &[5]).unwrap_err().to_string(), "no map");
    let endless = module.call(&mut host(nest), 3, &[-1]).unwrap_err();
    assert!(endless.to_string().contains("too deeply"), "{endless}");
    assert_eq!(module.call(&mut silent_host(), 3, &[]).unwrap().int(), 1);
}

#[test]
fn a_library_forgets_its_state_once_its_shared_memory_is_gone_too() {
    let folder = tempfile::tempdir().unwrap();
    let path = fresh_copy(&folder);
    let module = Module::from_library(&path, TRUST).unwrap();
    let mut shared = None;
    let keep = |call: &Call<'_>| {
        shared = call.share(0, 4);
        Ok(0)
    };
    module.call(&mut host(keep), 4, &[]).unwrap();
    assert_eq!(module.call(&mut silent_host(), 3, &[]).unwrap().int(), 1);
    drop(module);
    assert!(shared.take().unwrap().cells().iter().map(Cell::get).eq(*b"kept"));
    let module = Module::from_library(&path, TRUST).unwrap();
    assert_eq!(module.call(&mut silent_host(), 5, &[]).unwrap().int(), 0);
}

#[test]
fn a_library_that_is_not_a_game_is_refused_with_advice() {
    assert!(refusal(&library("no_entry")).contains("does not export dllEntry"));
    assert!(refusal(&library("other_engine")).contains("exports GetGameAPI"));
    assert!(refusal(&library("missing")).contains("cannot be read"));
    #[cfg(target_os = "linux")]
    assert!(refusal(&library("unbound")).contains("not_defined_anywhere"));
}

#[test]
fn a_library_for_another_platform_is_refused_with_advice() {
    let folder = tempfile::tempdir().unwrap();
    let path = fresh_copy(&folder);
    std::fs::write(&path, for_other_width(std::fs::read(&path).unwrap())).unwrap();
    let message = refusal(&path);
    assert!(message.contains(OTHER_WIDTH) && message.contains("vm_game 2"), "{message}");
    let needs_q3ded32 = Platform::of_library(&path).unwrap().needs_q3ded32();
    assert_eq!(needs_q3ded32, cfg!(target_arch = "x86_64"));
    assert_eq!(message.contains("q3ded32"), needs_q3ded32, "{message}");
    assert_eq!(Platform::of_library(&library("game")), Some(Platform::OURS));

    std::fs::write(&path, "not a library").unwrap();
    assert!(refusal(&path).contains("the system cannot load it"));
}

#[test]
fn a_check_finds_a_damaged_or_foreign_game_without_loading_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = fresh_copy(&folder);
    Module::check_library(&path).unwrap();
    let game = std::fs::read(&path).unwrap();
    let read = |variant| std::fs::read(library(variant)).unwrap();
    let start = &game[..2000];
    let mut cases = vec![
        (start.to_vec(), "cut short or corrupt"),
        (Vec::new(), "not a library"),
        (read("no_entry"), "does not export dllEntry"),
        (read("other_engine"), "exports GetGameAPI"),
    ];
    if cfg!(target_os = "linux") {
        cases.push((game[..game.len() - 1].to_vec(), "cut short or corrupt"));
        cases.push(([start, &vec![0; game.len() - start.len()]].concat(), "cut short or corrupt"));
    }
    for (file, cause) in cases {
        std::fs::write(&path, file).unwrap();
        let message = Module::check_library(&path).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
        assert_eq!(refusal(&path), message);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn writing_over_a_running_game_leaves_it_alone_and_the_next_load_has_the_new_build() {
    use q3_base::ByteSlice;
    let refusal = |module: &Module| module.call(&mut silent_host(), 2, &[1]).unwrap().text();
    let count = |module: &Module| module.call(&mut silent_host(), 3, &[]).unwrap().int();
    // The second is never unloaded, like a library in C++.
    for variant in ["game", "resident"] {
        let folder = tempfile::tempdir().unwrap();
        let (path, game) = (fresh_copy(&folder), std::fs::read(library(variant)).unwrap());
        for build in ["Build 1", "Build 2", "Build 3", "Build 2"] {
            std::fs::write(&path, game.replace("Banned.", build)).unwrap();
            let module = Module::from_library(&path, TRUST).unwrap();
            assert_eq!(count(&module), 1);
            for (calls, other) in (2..).zip([&[][..], &game, &vec![0xff; game.len()]]) {
                std::fs::write(&path, other).unwrap();
                assert_eq!((refusal(&module), count(&module)), (Some(build.into()), calls));
            }
        }
    }
}
