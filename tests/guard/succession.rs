//! A guard with `--restart`, and each of the servers that it starts, whose part the test plays.

use std::fs::File;
use std::ops::Deref;
use std::process::Command;

use support::Workspace;

use crate::rig::{Guard, Peer, Protocol, eventually, signal};

/// More servers than any test has started.
const MOST: usize = 8;

pub struct Servers {
    protocol: Protocol,
    folder: Workspace,
    taken: usize,
}

/// One server. Its first process reads the input, and a child writes the output.
pub struct Server {
    peer: Peer,
    pub process: u32,
}

impl Servers {
    pub fn guarded(protocol: Protocol, flags: &[&str]) -> (Guard, Servers) {
        let folder = Workspace::new(&[]);
        let pipes = (0..MOST)
            .flat_map(|n| ["says", "hears"].map(|name| folder.path(&format!("{name}{n}"))));
        assert!(Command::new("mkfifo").args(pipes).status().unwrap().success());
        let script = format!(
            "cd '{}'; n=0; while [ -e id$n ]; do n=$((n + 1)); done
             echo $$ >next; mv next id$n; cat says$n & exec cat >hears$n",
            folder.path("").display()
        );
        let guard =
            Guard::script(protocol, &[flags, &["--restart", "--grace", "60"]].concat(), &script);
        (guard, Servers { protocol, folder, taken: 0 })
    }

    /// The next server, if it has been started.
    pub fn try_next(&mut self) -> Option<Server> {
        let path = |name: &str| self.folder.path(&format!("{name}{}", self.taken));
        let process = std::fs::read_to_string(path("id")).ok()?.trim().parse().unwrap();
        let (input, output) =
            (File::open(path("hears")).unwrap(), File::create(path("says")).unwrap());
        self.taken += 1;
        Some(Server { peer: Peer::new(self.protocol, input, output), process })
    }

    #[track_caller]
    pub fn next(&mut self) -> Server {
        eventually("the next server", || self.try_next())
    }
}

impl Server {
    /// Ends it as `kill -9` would.
    pub fn kill(self) {
        signal(self.process, "KILL");
    }

    /// Ends it with a signal that, like those of a crash, no user would send, and that dumps no core.
    pub fn crash(self) {
        signal(self.process, "USR1");
    }
}

impl Deref for Server {
    type Target = Peer;

    fn deref(&self) -> &Peer {
        &self.peer
    }
}
