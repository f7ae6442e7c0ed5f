//! Reading one entry of a pk3, which is inflated and checked against its CRC.
//!
//! An entry is a local header, a name, extra fields and the data (APPNOTE, section 4.3.7). Archivers
//! that write to a pipe leave the header's sizes and CRC blank, so those are taken from the
//! directory, which always has them.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;

use flate2::read::DeflateDecoder;

use super::directory::{Record, cut_short, u16_at};
use super::open_files::Span;
use super::{OpenFiles, Pak, PakFault};

const HEADER_SIGNATURE: &[u8] = b"PK\x03\x04";
const HEADER_SIZE: usize = 30;
const STORED: u16 = 0;
const DEFLATED: u16 = 8;
/// Deflate's best case is 258 bytes from two bits.
const MAX_DEFLATE_RATIO: u64 = 1032;

/// An entry's bytes from its start on, and the checksum of those given so far.
struct Decoder {
    source: Box<dyn Read + Send + Sync>,
    crc: crc32fast::Hasher,
}

impl Read for Decoder {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(out)?;
        self.crc.update(&out[..count]);
        Ok(count)
    }
}

/// An open entry. Seeking is free; the next read pays for it by inflating up to that place.
pub(crate) struct EntryReader {
    record: Record,
    data: Span<Arc<File>>,
    /// Made at the first read, since games open many files only to learn their size.
    decoder: Option<Decoder>,
    /// How many bytes the decoder has given.
    decoded: u64,
    pub position: u64,
}

impl EntryReader {
    pub fn open(pak: &Arc<Pak>, entry: u16, files: &OpenFiles) -> Result<Self, PakFault> {
        let file = files.get(pak)?;
        let record = pak.directory.record(&file, entry)?;
        check(&record)?;
        let start = data_start(&file, pak.directory.position(record.header_offset))?;
        if start + u64::from(record.packed_size) > pak.size() {
            return Err(PakFault::Damaged("the entry runs past the end of the file"));
        }
        let data = Span::new(file, start, record.packed_size.into());
        Ok(Self { record, data, decoder: None, decoded: 0, position: 0 })
    }

    pub fn size(&self) -> u64 {
        self.record.size.into()
    }

    pub fn crc(&self) -> u32 {
        self.record.crc
    }

    pub fn read(&mut self, out: &mut [u8]) -> Result<usize, PakFault> {
        let wanted = self.size().saturating_sub(self.position).min(out.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        // A decoder that fails is not put back, so a retry meets the same error.
        let mut decoder = match self.decoder.take() {
            Some(decoder) if self.decoded <= self.position => decoder,
            _ => self.restart(),
        };
        let count = self.decode(&mut decoder, &mut out[..wanted])?;
        self.decoder = Some(decoder);
        Ok(count)
    }

    fn restart(&mut self) -> Decoder {
        self.decoded = 0;
        let data = self.data.clone();
        Decoder {
            source: match self.record.method {
                DEFLATED => Box::new(DeflateDecoder::new(data)),
                _ => Box::new(data),
            },
            crc: crc32fast::Hasher::new(),
        }
    }

    fn decode(&mut self, data: &mut Decoder, out: &mut [u8]) -> Result<usize, PakFault> {
        io::copy(&mut data.take(self.position - self.decoded), &mut io::sink())?;
        let count = data.read(out)?;
        if count == 0 {
            return Err(PakFault::Damaged("the entry is shorter than its record says"));
        }
        let end = self.position + count as u64;
        if end == self.size() {
            if data.read(&mut [0])? != 0 {
                return Err(PakFault::Damaged("the entry is longer than its record says"));
            }
            if data.crc.clone().finalize() != self.record.crc {
                return Err(PakFault::Damaged("the entry does not match its checksum"));
            }
        }
        (self.position, self.decoded) = (end, end);
        Ok(count)
    }
}

fn check(record: &Record) -> Result<(), PakFault> {
    if record.is_encrypted {
        Err(PakFault::Unsupported("encryption"))
    } else if !matches!(record.method, STORED | DEFLATED) {
        Err(PakFault::Unsupported("a compression method other than deflate"))
    } else if u64::from(record.size) > u64::from(record.packed_size) * MAX_DEFLATE_RATIO {
        Err(PakFault::Damaged("the entry claims more bytes than its data can hold"))
    } else {
        Ok(())
    }
}

fn data_start(file: &File, header_start: u64) -> Result<u64, PakFault> {
    let mut header = [0; HEADER_SIZE];
    Span::new(file, header_start, HEADER_SIZE as u64).read_exact(&mut header).map_err(cut_short)?;
    if !header.starts_with(HEADER_SIGNATURE) {
        return Err(PakFault::Damaged("the entry's header has no signature"));
    }
    let (name_length, extra_length) = (u16_at(&header, 26), u16_at(&header, 28));
    Ok(header_start + HEADER_SIZE as u64 + u64::from(name_length) + u64::from(extra_length))
}
