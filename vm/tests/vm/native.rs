//! Real libraries, compiled for the target under test.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use q3_abi::{Arguments, Buffer, GameError, Result};
use q3_vm::{Backend, Call, Module};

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
    let message = Module::from_library(path).unwrap_err().to_string();
    assert!(message.starts_with(path.to_str().unwrap()), "{message}");
    message
}

#[test]
fn arguments_pass_both_ways() {
    let module = Module::from_library(&library("game")).unwrap();
    assert_eq!((module.backend(), module.data_base()), (Backend::Native, 0));
    let mut check = host(|call| {
        assert_eq!(call.raw_args()[..13], [-1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, -13]);
        Ok(-call.number() - call.int(17))
    });
    let args = [-1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];
    assert_eq!(module.call(&mut check, 0, &args).unwrap().int(), -25);

    let mut answer = host(|call| {
        assert_eq!(Buffer::<u8>::new(call.text(0).unwrap()).to_vec(), b"hello");
        assert!(call.bytes(3, 1).is_none());
        Buffer::new(call.bytes(1, call.int(2) as usize).unwrap()).set_text(b"Z");
        Ok(0)
    });
    assert_eq!(module.call(&mut answer, 1, &[]).unwrap().int(), i32::from(b'Z'));
}

#[test]
fn a_refusal_comes_back_as_text() {
    let module = Module::from_library(&library("game")).unwrap();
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
    let module = Module::from_library(&fresh_copy(&folder)).unwrap();
    assert_eq!(module.call(&mut host(nest), 3, &[5]).unwrap_err().to_string(), "no map");
    let endless = module.call(&mut host(nest), 3, &[-1]).unwrap_err();
    assert!(endless.to_string().contains("too deeply"), "{endless}");
    assert_eq!(module.call(&mut silent_host(), 3, &[]).unwrap().int(), 1);
}

#[test]
fn a_library_forgets_its_state_once_its_shared_memory_is_gone_too() {
    let folder = tempfile::tempdir().unwrap();
    let path = fresh_copy(&folder);
    let module = Module::from_library(&path).unwrap();
    let mut shared = None;
    let keep = |call: &Call<'_>| {
        shared = call.share(0, 4);
        Ok(0)
    };
    module.call(&mut host(keep), 4, &[]).unwrap();
    assert_eq!(module.call(&mut silent_host(), 3, &[]).unwrap().int(), 1);
    drop(module);
    assert!(shared.take().unwrap().cells().iter().map(Cell::get).eq(*b"kept"));
    let module = Module::from_library(&path).unwrap();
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
    let mut file = std::fs::read(&path).unwrap();
    if cfg!(windows) {
        let machine = usize::from(u16::from_le_bytes([file[60], file[61]])) + 4;
        file[machine..][..2].copy_from_slice(&[0x4c, 0x01]);
    } else {
        file[18] = 3;
    }
    std::fs::write(&path, &file).unwrap();
    let message = refusal(&path);
    assert!(message.contains("for 32-bit x86") && message.contains("vm_game 2"), "{message}");

    std::fs::write(&path, "not a library").unwrap();
    assert!(refusal(&path).contains("the system cannot load it"));
}
