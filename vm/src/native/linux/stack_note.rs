//! Libraries from before 2004, such as Rocket Arena's, have no header that says whether they need an
//! executable stack. On 32-bit x86 glibc assumes that they do, and from version 2.41 refuses them.
//! A copy that has the header loads on any version.

use object::elf::{FileHeader32, PF_R, PF_W, PT_GNU_STACK, ProgramHeader32};
use object::read::elf::FileHeader;
use object::{LittleEndian as LE, pod};

/// The file with a header that asks for an ordinary stack, if it is a 32-bit library that has none.
/// The table of headers has no room to grow, so it moves to the end of the file.
pub(super) fn added_to(file: &[u8]) -> Option<Vec<u8>> {
    let mut header = *FileHeader32::<LE>::parse(file).ok()?;
    let table = header.program_headers(LE, file).ok()?;
    if table.iter().any(|entry| entry.p_type.get(LE) == PT_GNU_STACK) {
        return None;
    }
    let zeros = [0; size_of::<ProgramHeader32<LE>>()];
    let mut note = *pod::from_bytes::<ProgramHeader32<LE>>(&zeros).ok()?.0;
    note.p_type.set(LE, PT_GNU_STACK);
    note.p_flags.set(LE, PF_R | PF_W);

    let mut copy = file.to_vec();
    copy.resize(file.len().next_multiple_of(4), 0);
    header.e_phoff.set(LE, copy.len().try_into().ok()?);
    header.e_phnum.set(LE, (table.len() + 1).try_into().ok()?);
    copy[..size_of_val(&header)].copy_from_slice(pod::bytes_of(&header));
    copy.extend(pod::bytes_of_slice(table));
    copy.extend(pod::bytes_of(&note));
    Some(copy)
}

#[cfg(all(test, target_arch = "x86"))]
mod tests {
    use object::elf::PT_NULL;

    use super::*;
    use crate::testing::TRUST;
    use crate::{Call, Host, Module};

    struct Seven;

    impl Host for Seven {
        fn syscall(&mut self, _: &Call<'_>) -> q3_abi::Result<i32> {
            Ok(7)
        }
    }

    #[test]
    fn a_mended_library_runs_and_leaves_the_stack_unexecutable() {
        let mut file = std::fs::read(concat!(env!("OUT_DIR"), "/game.so")).unwrap();
        assert!(added_to(&file).is_none());
        let header = *FileHeader32::<LE>::parse(&*file).unwrap();
        let (start, count) = (header.e_phoff.get(LE) as usize, header.e_phnum.get(LE).into());
        let (table, _) =
            pod::slice_from_bytes_mut::<ProgramHeader32<LE>>(&mut file[start..], count).unwrap();
        let note = table.iter_mut().find(|entry| entry.p_type.get(LE) == PT_GNU_STACK).unwrap();
        note.p_type.set(LE, PT_NULL);

        let mended = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&mended, added_to(&file).unwrap()).unwrap();
        let module = Module::from_library(mended.path(), TRUST).unwrap();
        assert_eq!(module.call(&mut Seven, 0, &[]).unwrap().int(), 7);
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        assert!(maps.lines().any(|it| it.ends_with("[stack]") && it.contains(" rw-p ")), "{maps}");
    }
}
