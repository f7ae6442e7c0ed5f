//! The reports on disk, one file each. All of this runs on the scribe's thread.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tracing::warn;

use super::MatchReport;
use crate::{Hub, files};

/// In place of the name of someone who has been forgotten.
const FORGOTTEN: &str = "(forgotten)";

/// The files that are named as reports are, newest first.
fn listed(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let pattern = "########-######-###.json".replace('#', "[0-9]");
    let is_report = |it: &fs::DirEntry| {
        q3_base::text::matches(pattern.as_bytes(), it.file_name().as_encoded_bytes())
    };
    let mut paths: Vec<_> = entries.filter(is_report).map(|it| it.path()).collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

fn read(path: &Path) -> Option<MatchReport> {
    files::read(path).inspect_err(|problem| warn!("{problem}")).ok()?
}

/// Gives the hub the newest reports.
pub fn load(folder: &Path, limit: usize, hub: &Hub) {
    for report in listed(folder).iter().take(limit).filter_map(|path| read(path)) {
        hub.file_report(Arc::new(report), limit);
    }
}

/// Writes a report, and deletes the oldest beyond `limit`.
pub fn save(folder: &Path, report: &MatchReport, limit: usize) -> Result<(), String> {
    files::write(&folder.join(format!("{}.json", report.id)), report)?;
    listed(folder).iter().skip(limit).try_for_each(|old| {
        fs::remove_file(old).map_err(|cause| format!("cannot delete {}: {cause}", old.display()))
    })
}

/// Takes some names out of a report, and says whether it had any.
pub fn anonymise(report: &mut MatchReport, is_meant: &dyn Fn(&str) -> bool) -> bool {
    let people = report.players.iter_mut().map(|row| &mut row.player).filter(|it| !it.bot);
    let meant = people.filter(|player| is_meant(&player.name));
    meant.map(|it| (it.name, it.name_raw) = (FORGOTTEN.into(), FORGOTTEN.into())).count() > 0
}

/// The same for every report, in the hub and on disk.
pub fn forget(folder: &Path, hub: &Hub, is_meant: &dyn Fn(&str) -> bool) -> Result<(), String> {
    for mut report in hub.matches().into_iter().map(Arc::unwrap_or_clone) {
        if anonymise(&mut report, is_meant) {
            hub.file_report(Arc::new(report), usize::MAX);
        }
    }
    listed(folder).iter().try_for_each(|path| {
        let changed = read(path).and_then(|mut it| anonymise(&mut it, is_meant).then_some(it));
        changed.map_or(Ok(()), |report| files::write(path, &report))
    })
}
