//! The layouts of `status`, as tools read them.

use q3_tests::seconds;
use regex_lite::Regex;

use super::*;

/// The lines of `status` with one player in the world and one that is loading, and their qports.
fn table(layout: &str) -> (Vec<String>, [u16; 2]) {
    let mut arena = serve(setup().set("sv_statusLayout", layout));
    let config = arena.config("^1Two Words");
    let playing = knock(&mut arena, config, "203.0.113.7:27960").unwrap();
    let loading = arena.add_at(arena.config("Slow"), address("203.0.113.80:5"));
    arena[loading].controls().withhold_moves = true;
    arena.run_for(seconds(3));
    let lines = arena.console("status").lines().map(String::from).collect();
    (lines, [playing, loading].map(|player| arena[player].qport()))
}

/// The text with its pings and times, which depend on the moment, as `#`.
fn without_timing(lines: &[String], columns: &[std::ops::Range<usize>]) -> Vec<String> {
    let mut lines = lines.to_vec();
    for column in columns {
        assert!(lines[3][column.clone()].trim().parse::<u32>().is_ok(), "{}", lines[3]);
        lines[3].replace_range(column.clone(), &"#".repeat(column.len()));
    }
    lines
}

#[test]
fn ioquake3s_layout() {
    let expected = [
        "map: oa_dm1",
        "cl score ping name            address                                 rate ",
        "-- ----- ---- --------------- --------------------------------------- -----",
        " 0     0 #### ^1Two Words       ^7203.0.113.7                             90000",
        " 1     0  999 Slow            ^7203.0.113.80                            90000",
        "",
    ];
    assert_eq!(without_timing(&table("ioquake3").0, std::slice::from_ref(&(9..13))), expected);
}

#[test]
fn quake3es_layout() {
    let expected = [
        "map: oa_dm1",
        "cl score ping name      address      rate",
        "-- ----- ---- --------- ------------ -----",
        " 0     0 #### ^1Two Words^7 203.0.113.7  90000",
        " 1     0  PRM Slow     ^7 203.0.113.80 90000",
        "",
    ];
    assert_eq!(without_timing(&table("Quake3e").0, std::slice::from_ref(&(9..13))), expected);
}

#[test]
fn ids_layout_has_the_address_where_pyquake3_looks() {
    let (lines, [qport, _]) = table("id");
    let row =
        format!("  0     0 #### ^1Two Words^7     ####### 203.0.113.7:27960     {qport:5} 90000");
    assert_eq!(without_timing(&lines, &[10..14, 33..40])[3], row);
    assert_eq!(lines[4].split_whitespace().nth(5), Some("203.0.113.80:5"));
}

#[test]
fn only_the_b3_layout_has_the_fields_that_b3_requires() {
    // Slot, score, ping, name, silence, an address without a port, qport and rate.
    let row = Regex::new(r"^(\d+)\s+[\d-]+\s+\d+\s+(.*?)\s+\d+\s+([\d.]+)\s+(\d+)\s+\d+$").unwrap();
    let (lines, [qport, _]) = table("b3");
    let fields = row.captures(lines[3].trim()).unwrap().extract().1;
    assert_eq!(fields, ["0", "^1Two Words^7", "203.0.113.7", &qport.to_string()]);
    assert!(!row.is_match(table("id").0[3].trim()));
}
