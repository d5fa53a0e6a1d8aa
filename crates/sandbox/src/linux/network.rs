//! Turns the network off. Landlock knows only some protocols, and only on new kernels, so a seccomp
//! filter refuses to make the socket instead.

use std::collections::BTreeMap;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::watch::X32_BIT;
use crate::SandboxError;

pub(super) fn filter() -> Result<BpfProgram, SandboxError> {
    compile().map_err(|cause| SandboxError::new("turning the network off", cause))
}

fn compile() -> Result<BpfProgram, BackendError> {
    let is_not = |family: libc::c_int| {
        SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, family as u64)
    };
    let leaves_the_machine = SeccompRule::new(vec![is_not(libc::AF_UNIX)?, is_not(libc::AF_NETLINK)?])?;
    // io_uring can make sockets without the system call.
    let calls = [(libc::SYS_socket, vec![leaves_the_machine]), (libc::SYS_io_uring_setup, Vec::new())];
    let mut refused = BTreeMap::new();
    for (call, rules) in calls {
        if cfg!(target_arch = "x86_64") {
            refused.insert(call | i64::from(X32_BIT), rules.clone());
        }
        refused.insert(call, rules);
    }
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    SeccompFilter::new(refused, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?.try_into()
}
