//! Reads the games' files, and refuses those that the proxy could not serve.

use std::fs;
use std::path::Path;

use super::{Kind, Rest, Row, Shape, Table, number_of};

type Parsed<T> = Result<T, String>;

/// The most arguments that a hook is shown.
const MAX_ARGUMENTS: usize = 18;

/// The calls that the proxy makes in every game.
const NEEDED: [&str; 8] = [
    "G_ERROR",
    "G_ARGC",
    "G_ARGV",
    "G_CVAR_REGISTER",
    "G_CVAR_VARIABLE_STRING_BUFFER",
    "G_CVAR_VARIABLE_INTEGER_VALUE",
    "G_SEND_CONSOLE_COMMAND",
    "G_GET_CONFIGSTRING",
];

/// The path and the text of each table in a folder, in the order of their names.
///
/// # Panics
/// If one cannot be read. Only builds call this.
pub fn read_folder(folder: &Path) -> Vec<(String, String)> {
    let entries = fs::read_dir(folder).expect("the games' folder can be read").flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path().display().to_string()).collect();
    paths.retain(|path| path.ends_with(".txt"));
    paths.sort();
    let read = |path: String| (path.clone(), fs::read_to_string(path).expect("a table is text"));
    paths.into_iter().map(read).collect()
}

/// Reads files that are each given as a name and a text. An error names the file and the line.
pub fn read_tables<'a, T: AsRef<str>>(files: &'a [(T, T)]) -> Parsed<Vec<Table<'a>>> {
    let named = |name: &T, error| format!("{}: {error}", name.as_ref());
    let read = |(name, text): &'a (T, T)| table(text.as_ref()).map_err(|error| named(name, error));
    let own = files.iter().map(read).collect::<Parsed<Vec<_>>>()?;
    let complete = |(table, (name, _)): (&Table<'a>, &(T, T))| {
        let mut table = table.clone();
        if let Some(other) = own.iter().find(|other| Some(other.code) == table.calls_of) {
            (table.engine, table.game) = (other.engine.clone(), other.game.clone());
        }
        check(&table).map(|()| table).map_err(|error| named(name, error))
    };
    own.iter().zip(files).map(complete).collect()
}

fn table(text: &str) -> Parsed<Table<'_>> {
    let mut table = Table { folder_cvar: "fs_game", append: 2, read_only: 64, ..Table::default() };
    let mut section = "";
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.split('#').next().unwrap_or_default().trim();
        let outcome = match (line, section) {
            ("", _) => Ok(()),
            ("[engine]" | "[game]", _) => {
                section = line;
                Ok(())
            }
            (_, "[engine]") => row(line).map(|row| table.engine.push(row)),
            (_, "[game]") => row(line).map(|row| table.game.push(row)),
            _ => key(&mut table, line),
        };
        outcome.map_err(|error| format!("line {number}: {error}"))?;
    }
    Ok(table)
}

fn key<'a>(table: &mut Table<'a>, line: &'a str) -> Parsed<()> {
    let (key, value) = line.split_once(' ').ok_or("a key needs a value")?;
    let words = || value.split_whitespace().collect::<Vec<_>>();
    match (key, &words()[..]) {
        ("code", _) => table.code = value,
        ("title", _) => table.title = value,
        ("entry", ["dllEntry"]) => table.api_version = None,
        ("entry", ["GetGameAPI", version]) => table.api_version = Some(number(version)?),
        ("bits", ["32"]) => table.is_32_bit = true,
        ("programs", _) => table.programs = words(),
        ("libraries", _) => table.libraries = words(),
        ("folder", _) => table.folder = value,
        ("port-libraries", _) => table.port_libraries = words(),
        ("port-folder", _) => table.port_folder = value,
        ("copies", _) => table.copies = Some(value),
        ("bytecode", _) => table.bytecode = Some(value),
        ("folder-cvar", _) => table.folder_cvar = value,
        ("entity-text", _) => table.entity_text = number(value)?,
        ("EXEC_APPEND", _) => table.append = number(value)?,
        ("FS_READ", _) => table.read_mode = number(value)?,
        ("CVAR_ROM", _) => table.read_only = number(value)?,
        ("calls-of", _) => table.calls_of = Some(value),
        _ => return Err(format!("{line:?} is no key and value")),
    }
    Ok(())
}

fn row(line: &str) -> Parsed<Row<'_>> {
    let words: Vec<_> = line.split_whitespace().collect();
    let [first, name, ref words @ ..] = words[..] else {
        return Err("a row needs a number and a name".into());
    };
    let (words, role) = match words {
        [words @ .., "as", role] => (words, *role),
        _ => (words, name),
    };
    let (shape, variable) = match words {
        ["=", variable] => (Shape::default(), Some(kind(variable)?)),
        _ => (shape(words)?, None),
    };
    Ok(Row { number: number(first)?, name, role, shape, variable })
}

fn shape(words: &[&str]) -> Parsed<Shape> {
    let (words, result) = match words {
        [words @ .., "->", result] => (words, Some(kind(result)?)),
        _ => (words, None),
    };
    let (words, rest) = match words {
        [words @ .., "..."] => (words, Rest::Formatted),
        ["?"] => (&[][..], Rest::Unknown),
        _ => (words, Rest::Nothing),
    };
    let arguments = words.iter().map(|word| kind(word)).collect::<Parsed<Vec<_>>>()?;
    let is_sound = |argument: &Kind| match *argument {
        Kind::Array { count_at, size } => size > 0 && arguments.get(count_at) == Some(&Kind::Int),
        Kind::Struct { .. } => false,
        _ => true,
    };
    if !arguments.iter().all(is_sound) {
        return Err("an array's count must be an i, and a struct can only be a result".into());
    }
    if arguments.len() + usize::from(matches!(result, Some(Kind::Struct { .. }))) > MAX_ARGUMENTS {
        return Err(format!("a call can have {MAX_ARGUMENTS} arguments at most"));
    }
    if rest == Rest::Formatted && arguments.last() != Some(&Kind::Text) {
        return Err("... must follow an s".into());
    }
    Ok(Shape { arguments, rest, result })
}

fn kind(word: &str) -> Parsed<Kind> {
    let between = |start, end| word.strip_prefix(start)?.strip_suffix(end);
    if let Some(count) = between("p[", "]") {
        let (count_at, size) = count.split_once('*').unwrap_or((count, "1"));
        return Ok(Kind::Array { count_at: number(count_at)?, size: number(size)? });
    }
    if let Some(sizes) = between("{", "}") {
        let (size32, size64) = sizes.split_once('/').unwrap_or((sizes, sizes));
        return Ok(Kind::Struct { size32: number(size32)?, size64: number(size64)? });
    }
    Ok(match word {
        "i" => Kind::Int,
        "w" => Kind::Word,
        "f" => Kind::Float,
        "p" => Kind::Pointer,
        "s" => Kind::Text,
        "v" => Kind::Vector,
        _ => return Err(format!("{word:?} is no kind")),
    })
}

fn number<T: std::str::FromStr>(word: &str) -> Parsed<T> {
    word.parse().map_err(|_| format!("{word:?} is no number"))
}

fn check(table: &Table<'_>) -> Parsed<()> {
    if [table.code, table.title, table.folder].contains(&"") || table.libraries.is_empty() {
        return Err("it needs a code, a title, a folder and libraries".into());
    }
    let print = if table.api_version.is_some() { "G_PRINTF" } else { "G_PRINT" };
    let of_engine = NEEDED.into_iter().chain([print]).map(|role| (&table.engine, role));
    let of_game =
        ["GAME_INIT", "GAME_SHUTDOWN", "GAME_CONSOLE_COMMAND"].map(|it| (&table.game, it));
    if let Some((_, role)) = of_engine.chain(of_game).find(|it| number_of(it.0, it.1).is_none()) {
        return Err(format!("no row has the role {role}"));
    }
    for rows in [&table.engine, &table.game] {
        for (place, row) in rows.iter().enumerate() {
            if rows[..place].iter().any(|other| other.number == row.number) {
                return Err(format!("{} has the number of another row", row.name));
            }
            if table.api_version.is_some() && row.number >= 0 && row.number as usize != place {
                return Err(format!("{} is not numbered by its place in the struct", row.name));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_in_a_table_is_named() {
        let good = include_str!("../../games/quake2.txt");
        for (right, wrong, error) in [
            ("folder baseq2", "fodler baseq2", "line 6: \"fodler baseq2\" is no key and value"),
            ("G_SETMODEL p s", "G_SETMODEL p x", "line 25: \"x\" is no kind"),
            ("G_SETMODEL p s", "G_SETMODEL p[1] s", "line 25: an array's count must be an i"),
            ("G_SETMODEL p s", "G_SETMODEL p ...", "line 25: ... must follow an s"),
            ("11 G_SETMODEL", "10 G_SETMODEL", "G_SETMODEL has the number of another row"),
            ("11 G_SETMODEL", "99 G_SETMODEL", "G_SETMODEL is not numbered by its place"),
            ("G_ARGC", "G_COUNT", "no row has the role G_ARGC"),
        ] {
            let files = [("q2".to_owned(), good.replace(right, wrong))];
            let found = read_tables(&files).unwrap_err();
            assert!(found.starts_with(&format!("q2: {error}")), "{found}");
        }
    }
}
