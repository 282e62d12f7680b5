//! A process group that cannot outlive its owner.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// The leader is a shell that kills the group when its input closes. That happens on drop, and also when the tests
/// are interrupted and no destructor runs.
pub(crate) struct ProcessGroup {
    leader: Child,
}

impl ProcessGroup {
    pub fn new() -> Self {
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "read _; kill -s KILL 0"]).process_group(0);
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self { leader: leader.spawn().expect("cannot start /bin/sh") }
    }

    pub fn enrol(&self, command: &mut Command) {
        command.process_group(self.leader.id().cast_signed());
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // Waiting closes the leader's input first.
        let _ = self.leader.wait();
    }
}
