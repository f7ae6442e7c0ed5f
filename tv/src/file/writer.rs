//! Writing a match's file.

use std::io::{self, Write};
use std::time::Duration;

use flate2::Compression;
use flate2::write::DeflateEncoder;

use super::{BlockHeader, FULL_BLOCK, INDEX_MAGIC, MAGIC, MAX_MAIL, VERSION, kind, millis};
use crate::stream::is_key;
use crate::stream::wire::Put;

/// The lowest level at which the codes are fitted to the data. Higher ones gain little here.
const LEVEL: u32 = 2;
/// A second that takes more bytes is a crowd's movement. DEFLATE would save less than a third of
/// that, and add a third to the CPU that recording takes.
const CROWDED: usize = 24 << 10;

/// A file in the making. Each block goes out in one write.
pub struct Writer<W> {
    out: W,
    /// How many bytes have gone out.
    length: u64,
    /// The time of the latest frame.
    at: u32,
    /// The kind and the first time of the block that is being filled.
    open: Option<(u32, u32)>,
    block: Vec<u8>,
    /// One that compresses, and one that only stores.
    packers: [DeflateEncoder<Vec<u8>>; 2],
    /// The time and the place of each key frame.
    index: Vec<u8>,
}

impl<W: Write> Writer<W> {
    /// Begins a match that starts `unix` seconds after 1970.
    pub fn new(mut out: W, unix: i64) -> io::Result<Self> {
        let header = [&MAGIC[..], &VERSION.to_le_bytes(), &unix.to_le_bytes()].concat();
        out.write_all(&header)?;
        let (length, (block, index)) = (header.len() as u64, Default::default());
        let packers = [LEVEL, 0].map(|it| DeflateEncoder::new(Vec::new(), Compression::new(it)));
        Ok(Self { out, length, at: 0, open: None, block, packers, index })
    }

    /// The time from the first frame to the latest.
    pub fn duration(&self) -> Duration {
        millis(self.at)
    }

    /// Adds a frame, `step` milliseconds after the one before, with its players' commands.
    pub fn add(&mut self, step: u32, frame: &[u8], mail: &[u8]) -> io::Result<()> {
        if mail.len() > MAX_MAIL {
            return Err(io::Error::other("the game sends more commands than clients can run"));
        }
        if is_key(frame) || self.block.len() >= FULL_BLOCK {
            self.flush()?;
        }
        let is_first = self.open.is_none() && self.index.is_empty();
        let step = if is_first { 0 } else { step.max(1) };
        self.at += step;
        if self.open.is_none() {
            self.open = Some((if is_key(frame) { kind::KEY } else { kind::FRAMES }, self.at));
        } else {
            self.block.number(step.into());
        }
        self.block.text(frame);
        self.block.text(mail);
        Ok(())
    }

    /// Writes the frames so far, as a block.
    pub fn flush(&mut self) -> io::Result<()> {
        let Some((kind, first_at)) = self.open.take() else { return Ok(()) };
        if kind == kind::KEY {
            self.index.number(first_at.into());
            self.index.number(self.length);
        }
        let is_stored = kind == kind::FRAMES && self.block.len() > CROWDED;
        let packer = &mut self.packers[usize::from(is_stored)];
        packer.write_all(&self.block)?;
        let packed = packer.reset(Vec::new())?;
        self.block.clear();
        let (packed_len, checksum) = (packed.len() as u32, crc32fast::hash(&packed));
        let mut bytes = Vec::with_capacity(BlockHeader::LEN + packed.len());
        BlockHeader { kind, first_at, last_at: self.at, packed_len, checksum }.write(&mut bytes);
        bytes.extend(packed);
        self.length += bytes.len() as u64;
        self.out.write_all(&bytes).and_then(|()| self.out.flush())
    }

    /// Writes the last frames and the index.
    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        let trailer = [&self.length.to_le_bytes()[..], &INDEX_MAGIC].concat();
        (self.open, self.block) = (Some((kind::INDEX, 0)), std::mem::take(&mut self.index));
        self.flush()?;
        self.out.write_all(&trailer).and_then(|()| self.out.flush())
    }
}
