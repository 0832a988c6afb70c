//! The server of `inlab serve`, asked over loopback. The page itself is tested in a browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::json;

use crate::Bench;

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(bench: &Bench) -> Server {
        let mut process = bench.command("serve --port 0").stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
        Server { address: line.split('/').nth(2).unwrap().into(), process }
    }

    /// The whole response to a request with these headers.
    fn post(&self, path: &str, headers: &str, body: &str) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let length = body.len();
        let request =
            format!("POST {path} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Length: {length}");
        stream.write_all(format!("{request}\r\n\r\n{body}").as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

fn request(source: &str) -> String {
    json!({ "ask": "run", "program": { "name": "a.rb", "text": source } }).to_string()
}

#[test]
fn a_run_can_be_stopped_and_the_next_is_answered() {
    let bench = Bench::new();
    let server = Server::start(&bench);
    let program = json!({ "name": "a.wat", "text": r#"(module (func (export "_start") (loop (br 0))))"# });
    let endless = json!({ "ask": "point", "program": program, "target": "z14" }).to_string();
    std::thread::scope(|scope| {
        let asker = scope.spawn(|| server.post("/answer?first", "Host: localhost", &endless));
        while !asker.is_finished() {
            server.post("/stop?first", "Host: localhost", "");
        }
        assert!(asker.join().unwrap().contains("the run was stopped"));
    });
    assert!(server.post("/answer", "Host: localhost", &request("p 6 * 7")).contains(r#""text":"42\n""#));
}

#[test]
fn the_server_answers_its_own_page_on_any_port_and_beside_idle_connections() {
    let bench = Bench::new();
    let server = Server::start(&bench);
    assert!(server.address.starts_with("127.0.0.1:"));
    let _idle: Vec<_> = (0..64).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    for (headers, status) in [
        ("Host: localhost:9000\r\nOrigin: http://localhost:9000", 200),
        ("Host: 127.0.0.1\r\nOrigin: http://127.0.0.1", 200),
        ("Host: [::1]:9000", 200),
        ("Host: elsewhere.test", 403),
        ("Host: localhost.elsewhere.test:9000", 403),
        ("Host: localhost:9000\r\nOrigin: http://elsewhere.test", 403),
        ("Host: localhost:9000\r\nOrigin: http://localhost:9001", 403),
    ] {
        let response = server.post("/answer", headers, r#"{"ask": "describe"}"#);
        assert!(response.starts_with(&format!("HTTP/1.1 {status}")), "{headers}: {response:.200}");
    }
}

#[test]
fn the_server_reads_no_file_and_outlives_any_program() {
    let bench = Bench::new();
    let server = Server::start(&bench);
    bench.write("private.rb", "puts :hidden");
    let setting = |name: &str, value: &str| {
        json!({ "ask": "run", "program": { "name": "a.rb" }, "settings": { name: value } }).to_string()
    };
    for (body, answer) in [
        (" ".repeat((6 << 20) + 1), "HTTP/1.1 413"),
        ("{".into(), "EOF while parsing"),
        (request(&"#".repeat((256 << 10) + 1)), "larger than the 256 KiB"),
        (request("require_relative 'private'"), "may read no file"),
        (setting("inline.decisions", "private.rb"), "cannot be set on this page"),
        (setting("inline.policy", "policy.wat"), "none can be read here"),
        (setting("limit.fuel", "1000000001"), "at most 1,000,000,000 fuel"),
        (request("digits = '1' * 10_000_000; loop { digits.to_f }"), "was stopped after"),
        (request("Array.new(100_000_000)"), "limit.memory"),
        (request(&format!("puts 6 * 7{}", " ".repeat((256 << 10) - 10))), r#""text":"42\n""#),
    ] {
        let response = server.post("/answer", "Host: localhost", &body);
        assert!(response.contains(answer), "{answer}: {response:.500}");
    }
}
