//! Finds what a level's start would report, without starting one.

use super::Config;
use crate::plugin::Plugin;

impl Config {
    /// The mistakes in the file, and why any of its plugins would not load. Each plugin is opened
    /// and asked what it is, but none is attached.
    pub fn check(mut self) -> Vec<String> {
        let in_file = self.take_problems().into_iter().map(|(_, text)| text);
        in_file.chain(self.plugins().flat_map(|name| self.faults_of(name))).collect()
    }

    /// What is wrong with each file that `name` can mean, up to the first that is a plugin.
    fn faults_of(&self, name: &str) -> Vec<String> {
        let paths = match self.folders.find_library(name) {
            Ok(paths) => paths,
            Err(cause) => return vec![format!("Plugin {name:?} {cause}")],
        };
        let faults = paths.iter().map_while(|path| {
            let cause = Plugin::open(path, name).err()?;
            Some(format!("Plugin {} will not load: {cause}", path.display()))
        });
        faults.collect()
    }
}
