//! Commands from standard input and from the pipe.

use std::io::Write;

use crate::harness::*;

#[test]
fn the_end_of_input_is_not_a_quit() {
    let home = Home::new();
    let mut server = home.start(MAP);
    let address = server.address();
    server.child.stdin.take().unwrap().write_all(b"echo first\r\necho last").unwrap();
    server.expect("first");
    server.expect("last");
    assert_serves(address);
    #[cfg(target_os = "linux")]
    eventually(|| {
        let threads = std::fs::read_dir(format!("/proc/{}/task", server.child.id())).unwrap();
        let mut names = threads.flatten().flat_map(|it| std::fs::read(it.path().join("comm")));
        names.all(|name| name != b"console\n").then_some(())
    });
}

#[test]
fn a_long_script_loses_no_line() {
    let home = Home::new();
    let mut server = home.start("");
    (0..2000).for_each(|number| server.type_line(&format!("echo line{number}")));
    server.type_line("quit");
    let echoed = server.exits_with(0).lines().filter_map(|line| line.strip_prefix("line"));
    assert!(echoed.map(|number| number.trim().parse::<i32>().unwrap()).eq(0..2000));
}

#[cfg(unix)]
#[test]
fn the_pipe_serves_many_writers_and_is_removed() {
    let home = Home::new();
    let mut server = home.start("+set com_pipefile commands");
    server.address();
    for word in ["first", "second"] {
        std::fs::write(home.file("commands"), format!("echo {word}\n")).unwrap();
        server.expect(word);
    }
    std::fs::write(home.file("commands"), "quit\n").unwrap();
    server.exits_with(0);
    assert!(!home.file("commands").exists());
}

#[test]
fn the_pipe_replaces_no_file_and_stays_at_home() {
    let home = Home::new();
    for name in ["zzz.pk3", "../outside"] {
        let mut server = home.start(&format!("+set com_pipefile {name} +quit"));
        assert_holds(server.exits_with(0), "WARNING: com_pipefile: cannot create");
    }
    assert!(home.file("zzz.pk3").is_file());
}
