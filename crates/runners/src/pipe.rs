//! A child process that speaks in lines of JSON.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use collie_host::{Child, Environment, Launch, Processes, pipe};
use collie_protocol::Confinement;
use collie_protocol::text::{one_line, plain, tail};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until, timeout};

/// Room for a few images.
const MAX_FRAME_BYTES: usize = 32 << 20;
const KEPT_STDERR_BYTES: usize = 4096;
/// How long to keep reading after the program exits, when something it started still holds the pipe.
const DRAIN: Duration = Duration::from_millis(300);

pub(crate) struct Invocation {
    pub words: Vec<OsString>,
    pub environment: Environment,
}

pub(crate) enum Line {
    Frame(Value),
    /// The start of a line that is not a JSON object.
    Malformed(String),
}

/// Why no more lines will come. Each reads as the end of a sentence about the program.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Ended {
    #[error("sent a frame of more than {} MiB, and was stopped", MAX_FRAME_BYTES >> 20)]
    Huge,
    #[error("sent nothing for {0} s, and was stopped. Raise RUNNER_TIMEOUT if it needs longer")]
    Silent(u64),
    #[error("ended in the middle of a frame")]
    Cut,
    #[error("ended before it had finished")]
    Gone,
}

pub(crate) struct Pipe {
    child: Child,
    input: Option<mpsc::UnboundedSender<Vec<u8>>>,
    output: BufReader<pipe::Receiver>,
    line: Vec<u8>,
    stderr: JoinHandle<Vec<u8>>,
    patience: Duration,
    deadline: Instant,
    /// When to stop reading, once the program has exited.
    left: Option<Instant>,
}

impl Invocation {
    pub fn new(program: &Path, environment: Environment) -> Self {
        Self { words: vec![program.into()], environment }
    }

    pub fn args<Word: Into<OsString>>(&mut self, words: impl IntoIterator<Item = Word>) -> &mut Self {
        self.words.extend(words.into_iter().map(Into::into));
        self
    }

    /// Adds `flag` with its value, if there is one.
    pub fn option(&mut self, flag: &str, value: Option<impl Into<OsString>>) -> &mut Self {
        self.args(value.into_iter().flat_map(|value| [flag.into(), value.into()]))
    }
}

impl Pipe {
    pub fn open(
        invocation: Invocation,
        cwd: &Path,
        confinement: Option<&dyn Confinement>,
        processes: &Processes,
        patience: Duration,
    ) -> io::Result<Self> {
        let ((stdin, to_child), (from_child, stdout), (complaints, stderr)) =
            (io::pipe()?, io::pipe()?, io::pipe()?);
        let child = processes.spawn(Launch {
            words: invocation.words,
            cwd,
            environment: &invocation.environment,
            confinement,
            stdin: Stdio::from(stdin),
            stdout: stdout.into(),
            stderr: stderr.into(),
            inherit: None,
        })?;
        let (input, queue) = mpsc::unbounded_channel();
        // Written from a task, so that a program which does not read cannot hold Collie up.
        tokio::spawn(feed(pipe::sender(to_child)?, queue));
        Ok(Self {
            child,
            input: Some(input),
            output: BufReader::with_capacity(64 << 10, pipe::receiver(from_child)?),
            line: Vec::new(),
            stderr: tokio::spawn(pipe::last_bytes(pipe::receiver(complaints)?, KEPT_STDERR_BYTES)),
            patience,
            deadline: Instant::now() + patience,
            left: None,
        })
    }

    pub fn send(&mut self, frame: &Value) {
        self.send_text(format!("{frame}\n"));
    }

    /// A program that has gone is found out by reading.
    pub fn send_text(&mut self, text: String) {
        self.deadline = Instant::now() + self.patience;
        if let Some(input) = &self.input {
            let _ = input.send(text.into_bytes());
        }
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Loses nothing if the future is dropped.
    pub async fn next(&mut self) -> Result<Line, Ended> {
        loop {
            let (exited, left) = (self.child.exited(), &mut self.left);
            let drained = async {
                exited.await;
                sleep_until(*left.get_or_insert_with(|| Instant::now() + DRAIN)).await;
            };
            let mut bounded = (&mut self.output).take((MAX_FRAME_BYTES + 1 - self.line.len()) as u64);
            tokio::select! {
                biased;
                () = sleep_until(self.deadline) => return Err(Ended::Silent(self.patience.as_secs())),
                _ = bounded.read_until(b'\n', &mut self.line) => {}
                () = drained => {}
            }
            if self.line.len() > MAX_FRAME_BYTES {
                return Err(Ended::Huge);
            }
            let is_whole = self.line.ends_with(b"\n");
            let text = String::from_utf8_lossy(&self.line).into_owned();
            match serde_json::from_str(&text) {
                Ok(frame @ Value::Object(_)) => {
                    self.line.clear();
                    self.deadline = Instant::now() + self.patience;
                    return Ok(Line::Frame(frame));
                }
                _ if !is_whole => return Err(if text.is_empty() { Ended::Gone } else { Ended::Cut }),
                _ => self.line.clear(),
            }
            if !text.trim().is_empty() {
                return Ok(Line::Malformed(one_line(&plain(collie_protocol::text::head(&text, 400)), 80)));
            }
        }
    }

    /// Returns once the program and all that it started have gone.
    pub async fn end(&self) {
        self.child.end().await;
    }

    /// Lets the program put its own files in order, as it does when its input ends.
    pub async fn let_finish(&mut self, limit: Duration) {
        self.close_input();
        let mut nowhere = tokio::io::sink();
        tokio::select! {
            _ = timeout(limit, self.child.exited()) => {}
            _ = tokio::io::copy(&mut self.output, &mut nowhere) => {}
        }
    }

    /// Ends the program, and says what happened to it. Call it once.
    pub async fn explain(&mut self, ended: &Ended) -> String {
        if !matches!(ended, Ended::Cut | Ended::Gone) {
            return ended.to_string();
        }
        let status =
            timeout(DRAIN, self.child.exited()).await.map(|status| format!(" (exit status {status})"));
        self.end().await;
        let stderr = timeout(DRAIN, &mut self.stderr).await.ok().and_then(Result::ok).unwrap_or_default();
        let stderr =
            plain(&String::from_utf8_lossy(&stderr)).split_whitespace().collect::<Vec<_>>().join(" ");
        let said = if stderr.is_empty() { String::new() } else { format!(": {}", tail(&stderr, 500)) };
        format!("{ended}{}{said}", status.unwrap_or_default())
    }
}

async fn feed(mut pipe: pipe::Sender, mut queue: mpsc::UnboundedReceiver<Vec<u8>>) {
    while let Some(bytes) = queue.recv().await
        && pipe.write_all(&bytes).await.is_ok()
    {}
}

/// Reads a frame's fields leniently: one that is missing, or of another type, is empty.
pub(crate) trait Fields {
    fn text(&self) -> &str;
    fn count(&self) -> u64;
    fn items(&self) -> &[Value];
    /// A string, or the `text` of each block in a list.
    fn prose(&self) -> String;
}

impl Fields for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn count(&self) -> u64 {
        self.as_u64().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn prose(&self) -> String {
        let blocks = self.items().iter().filter_map(|block| block["text"].as_str());
        self.as_str().into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
    }
}
