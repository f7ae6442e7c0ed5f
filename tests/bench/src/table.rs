//! The results, as a Markdown table.

use std::fmt;

/// A row for each figure and a column for each server. The first server is the one compared with.
pub struct Table {
    servers: Vec<String>,
    /// Each row's name, and every server's value in every round.
    rows: Vec<(String, Vec<Vec<f64>>)>,
}

impl Table {
    pub fn new(servers: Vec<String>) -> Self {
        Self { servers, rows: Vec::new() }
    }

    pub fn add(&mut self, row: String, column: usize, value: f64) {
        let index = self.rows.iter().position(|(name, _)| *name == row).unwrap_or_else(|| {
            self.rows.push((row, vec![Vec::new(); self.servers.len()]));
            self.rows.len() - 1
        });
        let values = &mut self.rows[index].1[column];
        values.push(value);
        values.sort_by(f64::total_cmp);
    }
}

fn median(sorted: &[f64]) -> Option<f64> {
    Some(sorted.get(sorted.len() / 2)?.midpoint(sorted[(sorted.len() - 1) / 2]))
}

/// Three significant digits, and no more than two after the point.
fn rounded(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "| Median, and its ratio to the first column | {} |",
            self.servers.join(" | ")
        )?;
        writeln!(f, "|---|{}", "--:|".repeat(self.servers.len()))?;
        for (name, columns) in &self.rows {
            write!(f, "| {name} |")?;
            let own = median(&columns[0]).filter(|&own| own > 0.0);
            for (column, values) in columns.iter().enumerate() {
                match (median(values), own.filter(|_| column > 0)) {
                    (Some(value), Some(own)) => {
                        write!(f, " {} ({:.2}x) |", rounded(value), value / own)
                    }
                    (Some(value), None) => write!(f, " {} |", rounded(value)),
                    (None, _) => write!(f, " |"),
                }?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
