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

#[cfg(unix)]
#[test]
fn a_second_server_leaves_the_pipe_to_the_first() {
    let home = Home::new();
    let mut first = home.start("+set com_pipefile commands");
    first.address();
    let mut second = home.start("+set com_pipefile commands +quit");
    assert_holds(second.exits_with(0), "another server is reading it");
    std::fs::write(home.file("commands"), "echo still here\n").unwrap();
    first.expect("still here");

    // The pipe of a server that was killed is taken over, even if the folder is locked.
    drop(first);
    let folder = std::fs::File::open(home.file("")).unwrap();
    folder.lock().unwrap();
    let mut third = home.start("+set com_pipefile commands");
    third.address();
    std::fs::write(home.file("commands"), "quit\n").unwrap();
    third.exits_with(0);
}

#[cfg(unix)]
#[test]
fn a_server_removes_only_the_pipe_that_it_made() {
    let home = Home::new();
    let mut first = home.start("+set com_pipefile commands");
    first.address();
    std::fs::remove_file(home.file("commands")).unwrap();
    let mut second = home.start("+set com_pipefile commands");
    second.address();
    first.type_line("quit");
    first.exits_with(0);
    std::fs::write(home.file("commands"), "echo still here\n").unwrap();
    second.expect("still here");
}

#[cfg(unix)]
#[test]
fn a_mod_cannot_write_to_the_command_pipe() {
    let home = Home::new();
    let mut server = home.start("+set com_pipefile commands +set g_log commands +map oa_dm1");
    server.expect("the name \"commands\" is refused");
}
