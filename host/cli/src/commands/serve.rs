//! `inlab serve`.

mod answerers;

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use inlab_lab::explore;
use oxhttp::Server;
use oxhttp::model::header::{CONTENT_TYPE, HOST, ORIGIN, X_FRAME_OPTIONS};
use oxhttp::model::{Body, Method, Request, Response, StatusCode};

use crate::output;
use answerers::Answerers;

/// How long a connection may be idle. Each has a thread of its own, so none keeps another waiting.
const TIMEOUT: Duration = Duration::from_secs(60);
const TEXT: &str = "text/plain; charset=utf-8";

/// Serve the explorer, with an editor, to this computer only
///
/// Programs run with limits on size, fuel and memory, and can read no file.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inlab serve
  inlab serve --port 0")]
pub struct Options {
    /// The port to listen on; 0 takes a free one
    #[arg(long, value_name = "P", default_value_t = 8123)]
    port: u16,
    /// Answer each line of standard input instead, as the server's own processes do
    #[arg(long, hide = true)]
    answer: bool,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    if options.answer {
        for request in io::stdin().lines() {
            writeln!(io::stdout(), "{}", explore::answer(&request?))?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    let cannot_listen = || format!("cannot listen on port {}; --port chooses another", options.port);
    // The server does not tell which port it got, so a free one is found first.
    let address =
        TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).with_context(cannot_listen)?.local_addr()?;
    let answerers = Answerers::default();
    let server = Server::new(move |request| respond(request, &answerers))
        .bind(address)
        .with_global_timeout(TIMEOUT)
        .spawn()
        .with_context(cannot_listen)?;
    output::print(format!("The explorer is at http://{address}/ (Ctrl-C stops it)\n"))?;
    server.join()?;
    Ok(ExitCode::SUCCESS)
}

/// The page names each of its requests in the query, so that it can stop that one.
fn respond(request: &mut Request<Body>, answerers: &Answerers) -> Response<Body> {
    if !is_from_our_page(request) {
        return reply(StatusCode::FORBIDDEN, TEXT, "only the explorer's own page may ask");
    }
    let name = request.uri().query().unwrap_or_default().to_owned();
    match (request.method(), request.uri().path()) {
        (&Method::GET, "/") => reply(StatusCode::OK, "text/html; charset=utf-8", explore::served_page()),
        (&Method::POST, "/answer") => answer(request.body_mut(), &name, answerers),
        (&Method::POST, "/stop") => {
            answerers.stop(&name);
            reply(StatusCode::OK, TEXT, "")
        }
        _ => reply(StatusCode::NOT_FOUND, TEXT, "there is no such page"),
    }
}

fn answer(body: &mut Body, name: &str, answerers: &Answerers) -> Response<Body> {
    let mut request = String::new();
    match body.take(explore::MAX_REQUEST_BYTES + 1).read_to_string(&mut request) {
        Err(error) => reply(StatusCode::BAD_REQUEST, TEXT, error.to_string()),
        Ok(length) if length as u64 > explore::MAX_REQUEST_BYTES => {
            reply(StatusCode::PAYLOAD_TOO_LARGE, TEXT, "the request is too large")
        }
        Ok(_) => match answerers.ask(name, &request) {
            Ok(answer) => reply(StatusCode::OK, "application/json", answer),
            Err(error) => reply(StatusCode::SERVICE_UNAVAILABLE, TEXT, format!("{error:#}")),
        },
    }
}

/// Another site's page could reach a loopback port through its own name, or by posting to ours. The port in `Host`
/// says nothing, since a tunnel may have forwarded another.
fn is_from_our_page(request: &Request<Body>) -> bool {
    // A browser leaves out HTTP's usual port.
    let header = |name| {
        let value = request.headers().get(name)?.to_str().unwrap_or_default();
        Some(value.strip_suffix(":80").unwrap_or(value))
    };
    let Some(host) = header(HOST) else { return false };
    let name =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].contains(&name)
        && header(ORIGIN).is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
}

fn reply(status: StatusCode, content_type: &str, body: impl Into<Body>) -> Response<Body> {
    let response =
        Response::builder().status(status).header(CONTENT_TYPE, content_type).header(X_FRAME_OPTIONS, "DENY");
    response.body(body.into()).expect("the headers are valid")
}
