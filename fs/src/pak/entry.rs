//! Reading one entry of a pk3, which the `zip` crate inflates and checks against its CRC.
//!
//! An entry is a local header, a name, extra fields and the data (APPNOTE, section 4.3.7). Archivers
//! that write to a pipe leave the header's sizes and CRC blank, so the decoder is handed a header
//! rebuilt from the directory, which always has them.

use std::fs::File;
use std::io::{self, Chain, Cursor, Read};
use std::sync::Arc;

use self_cell::{MutBorrow, self_cell};
use zip::read::{ZipFile, read_zipfile_from_stream};

use super::directory::{Record, cut_short, u16_at};
use super::open_files::Span;
use super::{OpenFiles, Pak, PakFault};

const HEADER_SIGNATURE: &[u8] = b"PK\x03\x04";
const HEADER_SIZE: usize = 30;
const STORED: u16 = 0;
const DEFLATED: u16 = 8;
/// Deflate's best case is 258 bytes from two bits.
const MAX_DEFLATE_RATIO: u64 = 1032;

type Input = Chain<Cursor<[u8; HEADER_SIZE]>, Span<Arc<File>>>;
type Output<'a> = ZipFile<'a, Input>;

self_cell!(
    struct Decoder {
        owner: MutBorrow<Input>,
        #[not_covariant]
        dependent: Output,
    }
);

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

    pub fn read(&mut self, out: &mut [u8]) -> Result<usize, PakFault> {
        let wanted = self.size().saturating_sub(self.position).min(out.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        // A decoder that fails is not put back, so a retry meets the same error.
        let mut decoder = match self.decoder.take() {
            Some(decoder) if self.decoded <= self.position => decoder,
            _ => self.restart()?,
        };
        let count = decoder.with_dependent_mut(|_, data| self.decode(data, &mut out[..wanted]))?;
        self.decoder = Some(decoder);
        Ok(count)
    }

    fn restart(&mut self) -> io::Result<Decoder> {
        self.decoded = 0;
        let input = Cursor::new(local_header(&self.record)).chain(self.data.clone());
        Decoder::try_new(MutBorrow::new(input), |input| {
            read_zipfile_from_stream(input.borrow_mut())?.ok_or(io::ErrorKind::InvalidData.into())
        })
    }

    fn decode(&mut self, data: &mut Output<'_>, out: &mut [u8]) -> Result<usize, PakFault> {
        io::copy(&mut data.take(self.position - self.decoded), &mut io::sink())?;
        let count = data.read(out)?;
        if count == 0 {
            return Err(PakFault::Damaged("the entry is shorter than its record says"));
        }
        let end = self.position + count as u64;
        // The CRC is compared when the decoder reaches its end, which takes one more read.
        if end == self.size() && data.read(&mut [0])? != 0 {
            return Err(PakFault::Damaged("the entry is longer than its record says"));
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

fn local_header(record: &Record) -> [u8; HEADER_SIZE] {
    let mut header = [0; HEADER_SIZE];
    header[..4].copy_from_slice(HEADER_SIGNATURE);
    header[8..10].copy_from_slice(&record.method.to_le_bytes());
    header[14..18].copy_from_slice(&record.crc.to_le_bytes());
    header[18..22].copy_from_slice(&record.packed_size.to_le_bytes());
    header[22..26].copy_from_slice(&record.size.to_le_bytes());
    header
}
