"""A web server on loopback that a test can make misbehave. It stands in for S3 only where MinIO cannot fail at will."""

import contextlib
import re
import ssl
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.command.support import run

# A proxy of the machine's must not come between.
NO_PROXY = {"no_proxy": "127.0.0.1"}


@dataclass
class Site:
    url: str = ""
    files: dict = field(default_factory=dict)
    ranges: list = field(default_factory=list)
    knows_ranges: bool = True
    # Called with the method and the number of requests so far. Returns a status to fail with, "drop", or nothing.
    trouble: object = None
    requests: int = 0
    tag: str | None = "first"
    modified: str | None = None
    # If set, a request without this header is refused.
    authorization: str = ""
    # Where every request is sent on to.
    moved_to: str = ""
    # The line and the headers of each request.
    heard: list = field(default_factory=list)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        usual = {"Content-Length": len(body), "ETag": self.server.site.tag, "Last-Modified": self.server.site.modified}
        for name, value in (usual | (headers or {})).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body)

    def serve(self):
        site, name = self.server.site, self.path.split("?")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.requests += 1
        site.heard.append(f"{self.requestline}\n{self.headers}")
        trouble = site.trouble and site.trouble(self.command, site.requests)
        if trouble == "drop":
            self.close_connection = True
        elif trouble:
            self.answer(trouble, f"<Error><Code>Trouble</Code><Message>{self.headers}</Message></Error>".encode())
        elif site.authorization and self.headers["Authorization"] != site.authorization:
            self.answer(401)
        elif site.moved_to:
            self.answer(307, headers={"Location": site.moved_to + name})
        elif self.command == "PUT":
            site.files[name] = body
            self.answer(200)
        elif name not in site.files:
            self.answer(404)
        elif not site.knows_ranges:
            self.answer(200, site.files[name])
        else:
            first, last = map(int, re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"]).groups())
            part = site.files[name][first : last + 1]
            site.ranges.append((first, len(part)))
            self.answer(206, part, {"Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(site.files[name])}"})

    do_GET = do_PUT = serve  # noqa: N815


def make_certificate(path):
    subject = ("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", path)
    run("openssl", "req", "-x509", *key, *subject, "-out", path)
    return path


@contextlib.contextmanager
def web_server(certificate=None):
    """With TLS if `certificate` names a file that holds its key too."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.site = Site(url=f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server.site
        finally:
            server.shutdown()
            thread.join()
