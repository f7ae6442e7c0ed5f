use q3_base::BString;

use crate::{Buffer, Place};

syscalls! {
    /// The game's files.
    pub trait FileCalls {
        /// Opens a file to read (0), write (1), append (2) or append unbuffered (3), and gives its
        /// length or -1. With no `handle`, it only asks whether the file exists.
        10 G_FS_FOPEN_FILE fn open_file(path: BString, handle: Option<Place<'_, i32>>, mode: i32) -> i32;
        /// Reads from a file.
        11 G_FS_READ fn read_file(out: Buffer<'_>, handle: i32);
        /// Writes to a file.
        12 G_FS_WRITE fn write_file(data: Buffer<'_>, handle: i32);
        /// Closes a file.
        13 G_FS_FCLOSE_FILE fn close_file(handle: i32);
        /// Lists a folder as NUL-separated names, and gives their count.
        38 G_FS_GETFILELIST fn list_files(folder: BString, extension: Option<BString>, out: Buffer<'_>) -> i32;
        /// Moves within a file, from the current place (0), the end (1) or the start (2).
        45 G_FS_SEEK fn seek_file(handle: i32, offset: i32, origin: i32) -> i32;
    }
}
