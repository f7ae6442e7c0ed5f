//! A zip archive's central directory (PKWARE's APPNOTE, sections 4.3.12 and 4.3.16).
//!
//! An archive is its entries, then one directory record for each, then an end record that locates
//! the directory, then a comment. All numbers are little-endian.
//!
//! The `zip` crate inflates entries, but its `ZipArchive` cannot serve here. It keeps one entry for
//! each name, while a pak checksum covers duplicates too, and it costs several times the time and
//! memory, which `examples/index.rs` measures.

use std::fs::File;
use std::io::{BufReader, Read};

use q3_base::ByteSlice;

use super::PakFault;
use super::open_files::Span;
use crate::names::fold_byte;

/// Room for the format's 65,535 entries with 200 bytes of name and extras each.
pub(super) const MAX_DIRECTORY_SIZE: u32 = 16 << 20;

const END_SIGNATURE: &[u8] = b"PK\x05\x06";
const END_SIZE: usize = 22;
const ZIP64_LOCATOR_SIGNATURE: &[u8] = b"PK\x06\x07";
const ZIP64_LOCATOR_SIZE: usize = 20;
const RECORD_SIGNATURE: &[u8] = b"PK\x01\x02";
const RECORD_SIZE: usize = 46;
/// Most archives have no comment, so a short look at the tail comes before the longest possible.
const TAIL_SIZES: [u64; 2] = [256, (ZIP64_LOCATOR_SIZE + END_SIZE) as u64 + u16::MAX as u64];
const READ_BUFFER_SIZE: usize = 32 << 10;

/// The names and CRCs of an archive's entries.
#[derive(Debug)]
pub(super) struct Directory {
    extent: Extent,
    /// Every folded name, end to end.
    names: Box<[u8]>,
    entries: Box<[Entry]>,
    /// The CRC of each entry that is not empty: the input of the pak checksums.
    crcs: Box<[[u8; 4]]>,
}

#[derive(Debug)]
struct Entry {
    name_end: u32,
    /// From the start of the directory.
    record_offset: u32,
}

impl Directory {
    pub fn read(file: &File, file_size: u64) -> Result<Self, PakFault> {
        let extent = Extent::find(file, file_size)?;
        let buffer_size = READ_BUFFER_SIZE.min(extent.size as usize);
        let span = Span::new(file, extent.start, extent.size.into());
        let mut input = BufReader::with_capacity(buffer_size, span);
        let mut entries = Vec::with_capacity(extent.count.into());
        let mut crcs = Vec::with_capacity(extent.count.into());
        let mut names = Vec::new();
        let mut record_offset = 0;
        for _ in 0..extent.count {
            let record = Record::read(&mut input)?;
            let name_start = names.len();
            names.resize(name_start + usize::from(record.name_length), 0);
            input.read_exact(&mut names[name_start..]).map_err(cut_short)?;
            input.seek_relative(record.trailer_length.into())?;
            if record.size > 0 {
                crcs.push(record.crc.to_le_bytes());
            }
            entries.push(Entry { name_end: names.len() as u32, record_offset });
            record_offset += record.length();
        }
        names.iter_mut().for_each(|byte| *byte = fold_byte(*byte));
        Ok(Self { extent, names: names.into(), entries: entries.into(), crcs: crcs.into() })
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn name(&self, entry: u16) -> &[u8] {
        let end = |entry: u16| self.entries[usize::from(entry)].name_end as usize;
        &self.names[entry.checked_sub(1).map_or(0, end)..end(entry)]
    }

    pub fn crcs(&self) -> &[u8] {
        self.crcs.as_flattened()
    }

    /// Where in the file an offset from a record points.
    pub fn position(&self, offset: u32) -> u64 {
        self.extent.prefix + u64::from(offset)
    }

    /// Reads an entry's record from the file again.
    pub fn record(&self, file: &File, entry: u16) -> Result<Record, PakFault> {
        let start = self.extent.start + u64::from(self.entries[usize::from(entry)].record_offset);
        Record::read(&mut Span::new(file, start, RECORD_SIZE as u64))
    }
}

/// Where the directory is.
#[derive(Debug)]
struct Extent {
    start: u64,
    size: u32,
    count: u16,
    /// Bytes before the archive proper, which its offsets do not count.
    prefix: u64,
}

impl Extent {
    fn find(file: &File, file_size: u64) -> Result<Self, PakFault> {
        if file_size == 0 {
            return Err(PakFault::Empty);
        }
        for wanted in TAIL_SIZES {
            let start = file_size.saturating_sub(wanted);
            let mut tail = vec![0; (file_size - start) as usize];
            Span::new(file, start, wanted).read_exact(&mut tail)?;
            let searched = tail.len().saturating_sub(END_SIZE - END_SIGNATURE.len());
            let Some(at) = tail[..searched].rfind(END_SIGNATURE) else { continue };
            if tail[at.saturating_sub(ZIP64_LOCATOR_SIZE)..].starts_with(ZIP64_LOCATOR_SIGNATURE) {
                return Err(PakFault::Unsupported("the Zip64 format"));
            }
            return Self::parse(&tail[at..], start + at as u64);
        }
        Err(PakFault::NotZip)
    }

    fn parse(end: &[u8], position: u64) -> Result<Self, PakFault> {
        let (count, size, offset) = (u16_at(end, 10), u32_at(end, 12), u32_at(end, 16));
        if u16_at(end, 4) != 0 || u16_at(end, 6) != 0 || u16_at(end, 8) != count {
            return Err(PakFault::Unsupported("several volumes"));
        }
        if size > MAX_DIRECTORY_SIZE {
            return Err(PakFault::DirectoryTooLarge);
        }
        let prefix = (position.checked_sub(u64::from(size) + u64::from(offset)))
            .ok_or(PakFault::Damaged("its directory lies outside the file"))?;
        Ok(Self { start: prefix + u64::from(offset), size, count, prefix })
    }
}

/// The fixed part of a directory record.
#[derive(Clone, Copy, Debug)]
pub(super) struct Record {
    pub is_encrypted: bool,
    pub method: u16,
    pub crc: u32,
    pub packed_size: u32,
    pub size: u32,
    pub header_offset: u32,
    name_length: u16,
    /// Extra fields and a comment, after the name.
    trailer_length: u32,
}

impl Record {
    fn read(input: &mut impl Read) -> Result<Self, PakFault> {
        let mut bytes = [0; RECORD_SIZE];
        input.read_exact(&mut bytes).map_err(cut_short)?;
        if !bytes.starts_with(RECORD_SIGNATURE) {
            return Err(PakFault::Damaged("a directory record has no signature"));
        }
        Ok(Self {
            is_encrypted: u16_at(&bytes, 8) & 1 != 0,
            method: u16_at(&bytes, 10),
            crc: u32_at(&bytes, 16),
            packed_size: u32_at(&bytes, 20),
            size: u32_at(&bytes, 24),
            name_length: u16_at(&bytes, 28),
            trailer_length: u32::from(u16_at(&bytes, 30)) + u32::from(u16_at(&bytes, 32)),
            header_offset: u32_at(&bytes, 42),
        })
    }

    fn length(&self) -> u32 {
        RECORD_SIZE as u32 + u32::from(self.name_length) + self.trailer_length
    }
}

pub(super) fn cut_short(error: std::io::Error) -> PakFault {
    match error.kind() {
        std::io::ErrorKind::UnexpectedEof => PakFault::Damaged("a record is cut short"),
        _ => error.into(),
    }
}

pub(super) fn u16_at(bytes: &[u8], at: usize) -> u16 {
    u16::from_le_bytes([bytes[at], bytes[at + 1]])
}

fn u32_at(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
}
