//! Fetching files over the connection.
//!
//! The client asks with `download NAME` and acknowledges each block in turn with `nextdl NUMBER`.
//! After its last file it says `donedl`, and the server sends the gamestate again.

use std::collections::VecDeque;

use q3_base::BString;

use crate::reliable::Outbox;
use crate::{BlockNumbers, Error, Result};

/// A file from the server.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DownloadedFile {
    /// The name that was asked for.
    pub name: BString,
    /// Its contents.
    pub data: Vec<u8>,
}

#[derive(Debug, Default)]
struct Transfer {
    file: DownloadedFile,
    announced: u32,
    next_block: u32,
}

#[derive(Debug)]
pub struct Downloads {
    numbers: BlockNumbers,
    /// The files that are not complete. The first is the one in `transfer`.
    wanted: VecDeque<BString>,
    transfer: Option<Transfer>,
    pub finished: Vec<DownloadedFile>,
}

impl Downloads {
    pub fn new(wanted: &[BString], numbers: BlockNumbers) -> Self {
        Self { numbers, wanted: wanted.to_vec().into(), transfer: None, finished: Vec::new() }
    }

    /// The part of the current file that has arrived.
    pub fn current(&self) -> Option<&DownloadedFile> {
        self.transfer.as_ref().map(|transfer| &transfer.file)
    }

    /// ioquake3 expects no size once it has the first block, and so misreads that block if it
    /// comes again. A server has to allow for that, so this client does the same.
    pub fn block_zero_is_first(&self) -> bool {
        self.numbers == BlockNumbers::Signed
            || self.transfer.as_ref().is_none_or(|transfer| transfer.next_block == 0)
    }

    /// Asks for the next file from its start, and returns whether there was one.
    pub fn start_next(&mut self, outbox: &mut Outbox) -> Result<bool> {
        self.transfer = None;
        let Some(name) = self.wanted.front().cloned() else { return Ok(false) };
        outbox.push([b"download ", &name[..]].concat())?;
        let file = DownloadedFile { name, data: Vec::new() };
        self.transfer = Some(Transfer { file, ..Transfer::default() });
        Ok(true)
    }

    /// Takes a block, unless it is out of turn.
    pub fn add_block(
        &mut self,
        number: u16,
        file_size: Option<u32>,
        data: &[u8],
        outbox: &mut Outbox,
    ) -> Result<()> {
        let Some(transfer) = &mut self.transfer else { return outbox.push("stopdl") };
        let in_turn = match self.numbers {
            BlockNumbers::Wrapping => number == transfer.next_block as u16,
            BlockNumbers::Signed => u32::try_from(number.cast_signed()) == Ok(transfer.next_block),
        };
        if !in_turn {
            return Ok(());
        }
        outbox.push(format!("nextdl {}", transfer.next_block))?;
        transfer.next_block += 1;
        transfer.announced = file_size.unwrap_or(transfer.announced);
        transfer.file.data.extend_from_slice(data);
        let (announced, received) = (transfer.announced, transfer.file.data.len());
        if !data.is_empty() && received <= announced as usize {
            return Ok(());
        }
        let file = std::mem::take(&mut transfer.file);
        if received != announced as usize {
            return Err(Error::DownloadSize { name: file.name, announced, received });
        }
        self.finished.push(file);
        self.wanted.pop_front();
        if self.start_next(outbox)? { Ok(()) } else { outbox.push("donedl") }
    }
}
