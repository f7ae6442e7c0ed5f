use std::fs;
use std::io::Write;

use q3_fs::{Error, MAX_FILE_SIZE};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{Site, text, warnings};

const PAK: &str = "base/baseq3/a.pk3";

#[test]
fn bad_paks_are_skipped_and_named_once() {
    let site = Site::new();
    site.pak(PAK, &[("x", "good")]);
    site.file("base/baseq3/empty.pk3", "");
    site.file("base/baseq3/cut.pk3", &fs::read(site.path(PAK)).unwrap()[..60]);
    let mut files = site.open("");
    let said = warnings(&mut files);
    assert!(said[0].contains("empty.pk3: the file is empty"), "{said:?}");
    assert!(said[1].contains("cut.pk3: it is cut short"), "{said:?}");
    assert_eq!(text(&files, "x"), "good");
    files.rescan();
    assert!(warnings(&mut files).is_empty());
}

#[cfg(unix)]
#[test]
fn links_that_dangle_or_loop_are_survived() {
    let site = Site::new();
    site.file("base/baseq3/x.bsp", "");
    std::os::unix::fs::symlink("gone", site.path(PAK)).unwrap();
    std::os::unix::fs::symlink(".", site.path("base/baseq3/loop")).unwrap();
    let mut files = site.open("");
    assert!(warnings(&mut files)[0].contains("a.pk3: it is a link to a file that does not exist"));
    assert_eq!(files.list_matching("*.bsp"), ["x.bsp"]);
}

#[test]
fn reads_archives_with_a_prefix_a_comment_and_data_descriptors() {
    let mut zip = ZipWriter::new_stream(Vec::new());
    zip.set_comment("c".repeat(5000));
    zip.start_file("x", SimpleFileOptions::default()).unwrap();
    zip.write_all(b"streamed").unwrap();
    let site = Site::new();
    site.file(PAK, [b"prefix".to_vec(), zip.finish().unwrap().into_inner()].concat());
    assert_eq!(text(&site.open(""), "x"), "streamed");
}

/// The error from reading an entry after one field of its directory record has been changed.
fn error_with_field(offset: usize, value: u32) -> Error {
    let site = Site::new();
    let mut data = vec![0; 300_000];
    StdRng::seed_from_u64(1).fill(&mut data[..]);
    q3_testkit::write_pk3(&site.path(PAK), &[("x", &data)]);
    let mut bytes = fs::read(site.path(PAK)).unwrap();
    let record = bstr::ByteSlice::rfind(&bytes[..], b"PK\x01\x02").unwrap();
    bytes[record + offset..][..4].copy_from_slice(&value.to_le_bytes());
    site.file(PAK, bytes);
    site.open("").read("x").unwrap_err()
}

#[test]
fn a_false_record_is_an_error_that_names_the_pak() {
    let (method, crc, packed_size, size, header) = (10, 16, 20, 24, 42);
    for (offset, value, cause) in [
        (method, 14, "compression method"),
        (crc, 1, "checksum"),
        (packed_size, u32::MAX, "past the end"),
        (size, 10, "longer"),
        (size, 400_000, "shorter"),
        (size, u32::MAX, "claims more"),
        (size, MAX_FILE_SIZE as u32 + 1, "the limit is"),
        (header, 1, "no signature"),
    ] {
        let message = error_with_field(offset, value).to_string();
        assert!(message.contains("a.pk3") && message.contains(cause), "{message}");
    }
}

#[test]
fn random_damage_never_gives_wrong_data() {
    let (site, data) = (Site::new(), "the quick brown fox ".repeat(20));
    site.pak(PAK, &[("first", &data), ("dir/second", &data)]);
    let intact = fs::read(site.path(PAK)).unwrap();
    let (mut random, mut refused) = (StdRng::seed_from_u64(3), 0);
    for _ in 0..500 {
        let mut bytes = intact.clone();
        (0..3).for_each(|_| bytes[random.random_range(..intact.len())] = random.random());
        site.file(PAK, bytes);
        let files = site.open("");
        for name in files.list("", "").iter().filter(|name| *name != "a.pk3") {
            match files.read(name) {
                Ok(read) => assert!(read == data.as_bytes() || read.is_empty()),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 100);
}
