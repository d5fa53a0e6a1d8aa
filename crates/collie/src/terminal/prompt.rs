//! Asking the person at the terminal, if there is one.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use async_trait::async_trait;
use collie_protocol::{Answer, Approver, Question};

use crate::show;

pub struct Prompt;

impl Prompt {
    pub fn if_attended() -> Option<Arc<dyn Approver>> {
        is_attended().then(|| Arc::new(Self) as Arc<dyn Approver>)
    }
}

#[async_trait]
impl Approver for Prompt {
    async fn ask(&self, question: Question<'_>) -> Answer {
        collie_words::steps::question(question).iter().for_each(|line| show::progress_line(line));
        let typed = tokio::task::spawn_blocking(|| ask("Allow? [y]es, [a]lways in this run, [N]o"));
        match typed.await.unwrap_or_default().as_str() {
            "y" | "yes" => Answer::AllowOnce,
            "a" | "always" => Answer::AllowAlways,
            _ => Answer::RejectOnce,
        }
    }
}

/// False when there is nobody to ask.
pub fn confirm(question: &str) -> bool {
    is_attended() && matches!(ask(&format!("{question} [y/N]")).as_str(), "y" | "yes")
}

pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

fn ask(question: &str) -> String {
    // What was typed before the question appeared is no answer to it.
    collie_host::terminal::discard_input();
    show::ask(question);
    let mut line = String::new();
    let _ = io::stdin().read_line(&mut line);
    line.trim().to_lowercase()
}
