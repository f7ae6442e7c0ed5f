//! A place for demos, in memory.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::rc::Rc;

use q3_demos::{DemoStore, NewDemo};

/// What the server asked for, and the file so far.
type Demo = (NewDemo, Vec<u8>);

/// Keeps demos in memory, on a disk that a test can fill.
#[derive(Clone, Default)]
pub struct Shelf {
    /// The demos, oldest first.
    pub demos: Rc<RefCell<Vec<Demo>>>,
    /// Whether writes fail.
    pub is_full: Rc<Cell<bool>>,
}

struct Tape(Shelf, usize);

impl DemoStore for Shelf {
    fn create(&mut self, demo: NewDemo) -> io::Result<Box<dyn Write>> {
        self.demos.borrow_mut().push((demo, Vec::new()));
        Ok(Box::new(Tape(self.clone(), self.demos.borrow().len() - 1)))
    }
}

impl Write for Tape {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        if self.0.is_full.get() {
            return Err(io::Error::other("the disk is full"));
        }
        self.0.demos.borrow_mut()[self.1].1.write(data)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
