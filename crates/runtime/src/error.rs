/// Why work could not begin. Once it has, every ending is a receipt.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The task, a flag or a setting is at fault.
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Settings(#[from] collie_host::settings::SettingsError),
    #[error(transparent)]
    Provider(#[from] collie_llm::SetupError),
    #[error(transparent)]
    Worker(#[from] collie_runners::Unavailable),
    #[error(transparent)]
    Journal(#[from] collie_store::StoreError),
    #[error(transparent)]
    Sandbox(#[from] collie_sandbox::SandboxError),
    #[error(transparent)]
    Workspace(#[from] collie_workspace::Error),
    #[error(transparent)]
    Worktree(#[from] collie_worktree::Error),
    #[error(transparent)]
    Gate(#[from] collie_gate::GateError),
    #[error(transparent)]
    File(#[from] collie_host::FileError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl StartError {
    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Gate(collie_gate::GateError::Cancelled))
    }
}
