//! The real server on a free loopback port, and a client that sends exactly what it is given.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};
use std::time::Duration;

use collie_testkit::ModelServer;
use serde_json::{Value, json};

use crate::support::*;

pub struct Web {
    child: Option<Child>,
    pub port: u16,
    pub token: String,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: String,
}

/// Server-sent events, without the pings.
pub struct Events(BufReader<TcpStream>);

impl Web {
    pub const ARGS: &[&str] = &["web", "--no-open", "--port", "0"];

    pub fn start(project: &Project, model: &ModelServer) -> Self {
        Self::of(&mut project.with_model(model, Self::ARGS))
    }

    pub fn of(command: &mut Command) -> Self {
        let mut web = Self { child: Some(command.spawn().unwrap()), port: 0, token: String::new() };
        let mut line = String::new();
        BufReader::new(web.child.as_mut().unwrap().stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.split_once("http://127.0.0.1:").and_then(|(_, rest)| rest.split_once("/?token="));
        let (port, token) = address.unwrap_or_else(|| panic!("no address in {line:?}"));
        (web.port, web.token) = (port.parse().unwrap(), token.trim().into());
        web
    }

    pub fn terminate(mut self) -> Ran {
        signal(self.child.take().unwrap(), rustix::process::Signal::TERM)
    }

    /// HTTP/1.0, so that a response is not chunked and ends with its connection.
    pub fn connect(&self, line: &str, headers: &[(&str, &str)], body: &str) -> TcpStream {
        let (host, length) = (format!("127.0.0.1:{}", self.port), body.len().to_string());
        let usual = [("Host", host.as_str()), ("Content-Length", &length)];
        let usual = usual.iter().filter(|(name, _)| headers.iter().all(|(given, _)| given != name));
        let head: Vec<String> =
            usual.chain(headers).map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        stream.write_all(format!("{line} HTTP/1.0\r\n{}\r\n{body}", head.concat()).as_bytes()).unwrap();
        stream
    }

    /// Without the token.
    pub fn raw(&self, line: &str, headers: &[(&str, &str)], body: &str) -> Response {
        let mut text = String::new();
        // A refusal may reset the connection after its last byte.
        let _ = self.connect(line, headers, body).read_to_string(&mut text);
        let (head, body) = text.split_once("\r\n\r\n").unwrap_or_else(|| panic!("no response to {line}"));
        Response { status: head[9..12].parse().unwrap(), head: head.to_lowercase(), body: body.into() }
    }

    pub fn send(&self, line: &str, body: Value) -> Response {
        self.raw(line, &[("Authorization", &format!("Bearer {}", self.token))], &body.to_string())
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.raw(&format!("GET {path}"), &[("Authorization", &format!("Bearer {}", self.token))], "").ok()
    }

    /// Starts a run, and gives its session and its id.
    #[track_caller]
    pub fn begin(&self, request: Value) -> [String; 2] {
        let run = self.send("POST /api/runs", request).ok();
        ["session", "run"].map(|key| run[key].as_str().unwrap().to_owned())
    }

    /// Does a task, and gives its `done` event.
    pub fn finish(&self, request: Value) -> Value {
        self.listen(&format!("run={}", self.begin(request)[1])).until("done")
    }

    pub fn listen(&self, query: &str) -> Events {
        Events::of(self.connect(&format!("GET /api/stream?{query}&token={}", self.token), &[], ""))
    }

    pub fn answer(&self, question: &Value, answer: &str) -> Response {
        self.send(
            "POST /api/approve",
            json!({"session": question["session"], "id": question["id"], "answer": answer}),
        )
    }

    pub fn set(&self, key: &str, value: &str) -> Response {
        self.send(&format!("PUT /api/settings/{key}"), json!({ "value": value }))
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

impl Response {
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{self:?}");
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, status: u16, cause: &str) {
        assert_eq!(self.status, status, "{self:?}");
        assert_says(serde_json::from_str::<Value>(&self.body).unwrap()["error"].as_str().unwrap(), cause);
    }
}

impl Events {
    pub fn of(stream: TcpStream) -> Self {
        Self(BufReader::new(stream))
    }

    #[track_caller]
    pub fn until(&mut self, kind: &str) -> Value {
        self.find(|event| event["type"] == kind).unwrap_or_else(|| panic!("the stream ended with no {kind}"))
    }
}

impl Iterator for Events {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let data =
            (&mut self.0).lines().filter_map(|line| Some(line.unwrap().strip_prefix("data: ")?.to_owned()));
        data.map(|data| serde_json::from_str::<Value>(&data).unwrap()).find(|event| event["type"] != "ping")
    }
}
