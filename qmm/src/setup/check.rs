//! Finds what a level's start would report, without starting one.

use std::path::PathBuf;

use q3_vm::NativeTrust;

use super::Config;
use crate::plugin::Plugin;

impl Config {
    /// The mistakes in the file, and why any of its plugins would not load. Each plugin is opened
    /// and asked what it is, but none is attached.
    pub fn check(mut self, trust: NativeTrust) -> Vec<String> {
        let in_file = self.take_problems().into_iter().map(|(_, text)| text);
        in_file.chain(self.plugins().flat_map(|name| self.faults_of(name, trust))).collect()
    }

    /// For each listed plugin that can be found, the files that its name can mean, best first.
    pub fn plugin_files(&self) -> Vec<Vec<PathBuf>> {
        self.plugins().filter_map(|name| self.folders.find_library(name).ok()).collect()
    }

    /// What is wrong with each file that `name` can mean, up to the first that is a plugin.
    fn faults_of(&self, name: &str, trust: NativeTrust) -> Vec<String> {
        let paths = match self.folders.find_library(name) {
            Ok(paths) => paths,
            Err(cause) => return vec![format!("Plugin {name:?} {cause}")],
        };
        let faults = paths.iter().map_while(|path| {
            let cause = Plugin::open(path, name, trust).err()?;
            Some(format!("Plugin {} will not load: {cause}", path.display()))
        });
        faults.collect()
    }
}
