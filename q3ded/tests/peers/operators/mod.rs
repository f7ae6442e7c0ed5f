//! ioq3ded's console beside ours, and the tools that operators and players really use.

mod console;
mod real_client;
mod tools;

use std::process::{Command, Stdio};

use crate::namespace::Namespace;

/// What a command prints. It must succeed.
#[track_caller]
fn output_of(command: &mut Command) -> String {
    let output = command.stdout(Stdio::piped()).output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into()
}

/// Two machines on one LAN: 10.7.0.1 or fd07::1, and 10.7.0.2 or fd07::2.
fn lan() -> [Namespace; 2] {
    let first = Namespace::new();
    let second = first.neighbour();
    let link = format!("link add lan type veth peer name lan netns {}", second.pid());
    output_of(first.command("ip").args(link.split(' ')));
    for (machine, host) in [(&first, 1), (&second, 2)] {
        let script = format!(
            "ip address add 10.7.0.{host}/24 broadcast + dev lan && ip link set lan up && \
             ip address add fd07::{host}/64 dev lan nodad && ip route add default dev lan"
        );
        output_of(machine.command("sh").args(["-c", &script]));
    }
    [first, second]
}
