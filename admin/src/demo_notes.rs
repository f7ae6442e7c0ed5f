//! Noting which demos are being written, for the reports of the matches that they cover.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::PathBuf;
use std::rc::{Rc, Weak};

use q3_demos::{DemoStore, NewDemo};

/// Far more than one match has. It bounds the memory that a match without end can take.
const MAX_NOTED: usize = 1024;

struct Noted {
    path: PathBuf,
    /// Lives for as long as the demo is being written.
    writer: Weak<()>,
}

/// The demos that have been open since the match began.
#[derive(Clone, Default)]
pub struct DemoNotes(Rc<RefCell<Vec<Noted>>>);

impl DemoNotes {
    pub fn watch(&self, store: Box<dyn DemoStore>) -> Box<dyn DemoStore> {
        Box::new(Watched { store, notes: self.clone() })
    }

    /// Forgets the demos that have ended.
    pub fn begin_match(&self) {
        self.0.borrow_mut().retain(|demo| demo.writer.strong_count() > 0);
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.0.borrow().iter().map(|demo| demo.path.clone()).collect()
    }
}

struct Watched {
    store: Box<dyn DemoStore>,
    notes: DemoNotes,
}

impl DemoStore for Watched {
    fn create(&mut self, demo: NewDemo) -> io::Result<Box<dyn Write>> {
        let (path, alive) = (demo.path.clone(), Rc::new(()));
        let file = self.store.create(demo)?;
        let mut noted = self.notes.0.borrow_mut();
        if noted.len() < MAX_NOTED {
            noted.push(Noted { path, writer: Rc::downgrade(&alive) });
        }
        Ok(Box::new(OpenDemo { file, _alive: alive }))
    }
}

struct OpenDemo {
    file: Box<dyn Write>,
    _alive: Rc<()>,
}

impl Write for OpenDemo {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.file.write(data)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
