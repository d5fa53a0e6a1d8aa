//! Every worker that Collie knows of, and the facts that do not depend on this machine.

use crate::sdk::{self, Package};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    CodexExec,
    CodexAppServer,
    CodexSdk,
    ClaudeCode,
    Pi,
}

/// Whose program it is, which decides where its login is kept.
/// Prints as the name of its program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Vendor {
    Codex,
    Claude,
    Pi,
}

pub(crate) struct Facts {
    pub key: &'static str,
    pub phase: u8,
    pub vendor: Vendor,
    /// None for a program on the PATH.
    pub package: Option<&'static Package>,
    pub oldest: &'static str,
    pub approvals: bool,
    pub steer: bool,
    pub caveat: &'static str,
}

/// A program that Collie can recognise but not yet drive.
pub(crate) struct Candidate {
    pub key: &'static str,
    pub program: &'static str,
    pub help: &'static [&'static str],
    /// What that help mentions if the program has the interface that a worker would need.
    pub signs: &'static [&'static str],
}

pub(crate) const CANDIDATES: [Candidate; 3] = [
    Candidate { key: "prime-rpc", program: "prime-agent", help: &["--help"], signs: &["--mode", "rpc"] },
    Candidate { key: "hermes-gateway", program: "hermes", help: &["--help"], signs: &["--tui", "acp"] },
    Candidate { key: "hermes-acp", program: "hermes", help: &["acp", "--help"], signs: &["acp"] },
];

impl Kind {
    pub const ALL: [Self; 5] =
        [Self::CodexExec, Self::CodexAppServer, Self::CodexSdk, Self::ClaudeCode, Self::Pi];

    pub fn named(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.key() == key)
    }

    pub fn key(self) -> &'static str {
        self.facts().key
    }

    /// Whether it puts each action to Collie before taking it.
    pub fn can_ask(self) -> bool {
        self.facts().approvals
    }

    pub(crate) fn facts(self) -> Facts {
        let codex = Facts {
            key: "codex-exec",
            phase: 1,
            vendor: Vendor::Codex,
            package: None,
            oldest: "0.167.0",
            approvals: false,
            steer: false,
            caveat: "cannot ask for approval",
        };
        match self {
            Self::CodexExec => codex,
            Self::CodexSdk => Facts { key: "codex-sdk", package: Some(&sdk::CODEX), steer: true, ..codex },
            Self::CodexAppServer => Facts {
                key: "codex-app-server",
                approvals: true,
                steer: true,
                caveat: "Codex calls this interface experimental",
                ..codex
            },
            Self::ClaudeCode => Facts {
                key: "claude-code",
                phase: 1,
                vendor: Vendor::Claude,
                package: None,
                oldest: "2.1.221",
                approvals: true,
                steer: true,
                caveat: "its shell is Collie's",
            },
            Self::Pi => Facts {
                key: "pi-rpc",
                phase: 2,
                vendor: Vendor::Pi,
                package: None,
                oldest: "1.10.0",
                approvals: true,
                steer: true,
                caveat: "file tools only",
            },
        }
    }
}

impl Vendor {
    pub fn npm_package(self) -> &'static str {
        match self {
            Self::Codex => "@openai/codex",
            Self::Claude => "@anthropic-ai/claude-code",
            Self::Pi => "@earendil-works/pi-coding-agent",
        }
    }

    pub fn how_to_sign_in(self) -> &'static str {
        match self {
            Self::Codex => "Run `codex login`",
            Self::Claude => "Run `claude auth login`",
            Self::Pi => "Run `pi` and type /login",
        }
    }

    /// The variable that moves the program's own folder, and where that is otherwise, from the home folder.
    pub fn folder(self) -> (&'static str, &'static str) {
        match self {
            Self::Codex => ("CODEX_HOME", ".codex"),
            Self::Claude => ("CLAUDE_CONFIG_DIR", ".claude"),
            Self::Pi => ("PI_CODING_AGENT_DIR", ".pi/agent"),
        }
    }
}
