"""A daemon that serves HTTP, a proxy to put before it, and plain clients for it."""

import contextlib
import http.client
import json
import socket
import subprocess
import urllib.request

from harness import PATIENCE_S, PERCEPT, free_ports, wait_for


class Web:
    def __init__(self, daemon, port, token=None, tls=None):
        self.daemon, self.port, self.token, self.tls = daemon, port, token, tls
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{port}"

    def as_holder_of(self, token):
        return Web(self.daemon, self.port, token, self.tls)

    def connect(self):
        if self.tls:
            return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=PATIENCE_S, context=self.tls)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)

    def begin(self, method, path, body=None, connection=None, **headers):
        """Sends a request, and returns its response with the body unread."""
        if self.token is not None:
            headers["Authorization"] = f"Bearer {self.token}"
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        connection = connection or self.connect()
        connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        return connection.getresponse()

    def send(self, method, path, body=None, **options):
        response = self.begin(method, path, body, **options)
        return response.status, json.loads(response.read(), parse_constant=not_json)

    def ask(self, op, model="default", **fields):
        if op == "list":
            return self.send("GET", "/v1/models")
        method = {"create": "PUT", "stats": "GET", "drop": "DELETE"}.get(op)
        return self.send(method or "POST", f"/v1/models/{model}" + ("" if method else f"/{op}"), fields or None)

    def call(self, op, model="default", **fields):
        status, reply = self.ask(op, model, **fields)
        assert (status, reply["ok"]) == (200, True), reply
        return reply

    def operations(self):
        """The names in the daemon's table of operations, from which its description is made."""
        paths = self.send("GET", "/openapi.json")[1]["paths"]
        return {about["operationId"] for path, methods in paths.items() if path.startswith("/v1/models")
                for method, about in methods.items() if method != "parameters"}

    def metrics(self):
        return self.begin("GET", "/metrics").read().decode()

    def socket(self, sent=b""):
        s = socket.create_connection(("127.0.0.1", self.port), PATIENCE_S)
        s = self.tls.wrap_socket(s, server_hostname="127.0.0.1") if self.tls else s
        s.sendall(sent)
        return s

    def events(self):
        """Opens the stream now, and gives each event's name and data."""
        response = self.begin("GET", "/v1/events")
        assert (response.status, response.headers["Content-Type"]) == (200, "text/event-stream")
        return read_events(response)


def not_json(word):
    raise ValueError(f"{word} is not JSON")


def read_events(response):
    for line in response:
        if line.startswith(b"event: "):
            yield line[7:].decode().strip(), json.loads(next(response).removeprefix(b"data: "))


def response_on(s):
    """The status and the reply that come on a raw socket."""
    response = http.client.HTTPResponse(s)
    response.begin()
    return response.status, json.loads(response.read())


def refusal(answer):
    status, reply = answer
    assert reply["ok"] is False
    return status, reply["error"]["code"], reply["error"]["message"]


def start_web(make_daemon, *flags, tls=None, host="127.0.0.1"):
    port = free_ports(1)
    return Web(make_daemon("--http", f"{host}:{port}", "--publish-interval", 20, *flags).start(), port, tls=tls)


def write_tokens(folder, rights):
    """Makes a token for each name, and the file `allow` with their rights."""
    digests = {name: subprocess.run([PERCEPT, "token", folder / name], check=True, capture_output=True,
                                    text=True).stdout.strip() for name in rights}
    (folder / "allow").write_text("".join(f"{digests[name]} {words}  for {name}\n" for name, words in rights.items()))
    return {name: (folder / name).read_text().strip() for name in rights}


@contextlib.contextmanager
def nginx(folder, location):
    """Runs nginx with one `location` block, and gives its address."""
    port = free_ports(1)
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi",
                                                                          "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} "
        f"http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port}; {location} }} }}")
    with subprocess.Popen(["nginx", "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            wait_for(lambda: (folder / "pid").exists() or process.poll() is not None)
            assert process.poll() is None
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def fetch(port, path="/metrics", timeout=PATIENCE_S):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return opener.open(f"http://127.0.0.1:{port}{path}", timeout=timeout).read().decode()
