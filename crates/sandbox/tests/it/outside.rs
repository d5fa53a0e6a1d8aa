//! Processes and sockets that these tests start outside the sandbox.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::{UnixListener, UnixStream};

use crate::World;

#[test]
fn the_parent_s_environment_and_memory_are_closed() {
    let world = World::new();
    world
        .confine()
        .allows("cat /proc/self/environ /proc/cpuinfo > /dev/null")
        .refuses("cat /proc/$PPID/environ > /dev/null")
        .refuses(": < /proc/$PPID/mem");
}

#[test]
fn ip_traffic_follows_the_network_setting() {
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let over_tcp = format!("echo x > /dev/tcp/127.0.0.1/{}", tcp.local_addr().unwrap().port());
    let over_udp = format!("echo x > /dev/udp/127.0.0.1/{}", udp.local_addr().unwrap().port());
    let mut world = World::new();
    world.confine().allows(&over_tcp).allows(&over_udp);
    world.reach.network = false;
    world.confine().refuses(&over_tcp).refuses(&over_udp).allows("git init -q; id -un");
}

#[test]
fn a_terminal_that_was_open_before_the_command_cannot_be_written() {
    use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};
    let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    unlockpt(&terminal).unwrap();
    let name = ptsname(&terminal, Vec::new()).unwrap().into_string().unwrap();
    World::new().confine().refuses(&format!("echo x > {name}"));
}

/// No shell can connect to a socket, so the test runs itself as the client.
#[test]
#[ignore = "needs Linux 7.1"]
fn a_daemon_s_socket_is_closed_until_it_is_named_writable() {
    if let Some(socket) = std::env::var_os("CONNECT_TO") {
        UnixStream::connect(socket).map_err(|cause| cause.to_string()).unwrap();
        return;
    }
    let mut world = World::new();
    let socket = world.base.join("tmp/agent.sock");
    let _daemon = UnixListener::bind(&socket).unwrap();
    world.set("CONNECT_TO", &socket);
    world.set("CLIENT", std::env::current_exe().unwrap());
    let connect = "$CLIENT --ignored --nocapture a_daemon_s_socket";
    world.confine().refuses(connect);
    world.reach.writable.push(socket);
    world.confine().allows(connect);
}

#[test]
#[ignore = "needs Linux 6.12"]
fn a_command_can_signal_only_what_it_started() {
    World::new().confine().allows("sleep 30 & kill $!").refuses("kill -0 $PPID");
}
