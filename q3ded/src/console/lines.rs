//! Cuts a stream of bytes into console lines.

use tracing::warn;

/// Longer lines are ignored, which bounds memory. It is eight times the longest value of a setting.
const MAX_LINE: usize = 64 * 1024;

/// The unfinished line of a stream.
#[derive(Debug, Default)]
pub struct Lines {
    line: Vec<u8>,
    too_long: bool,
}

impl Lines {
    /// The lines that `bytes` completes, without their ends and without empty ones.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let mut lines = Vec::new();
        for &byte in bytes {
            if matches!(byte, b'\n' | b'\r' | 0) {
                let Self { line, too_long } = std::mem::take(self);
                // A script that an editor has saved may start with a byte order mark.
                let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&line).to_vec();
                lines.extend((!too_long && !line.is_empty()).then_some(line));
            } else if self.line.len() < MAX_LINE {
                self.line.push(byte);
            } else if !std::mem::replace(&mut self.too_long, true) {
                warn!("a console line of more than {MAX_LINE} bytes was ignored");
            }
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_may_arrive_in_pieces() {
        let mut lines = Lines::default();
        assert_eq!(lines.push(b"\xef\xbb\xbfa\r\n\nb\0c"), [b"a", b"b"]);
        assert_eq!(lines.push(b"d\n"), [b"cd"]);
    }

    #[test]
    fn no_part_of_an_overlong_line_runs() {
        let mut lines = Lines::default();
        assert!(lines.push(&[b'x'; MAX_LINE + 1]).is_empty());
        assert_eq!(lines.push(b"quit\nstatus\n"), [b"status"]);
    }
}
