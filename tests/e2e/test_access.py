"""Nobody gets trace data without the token, and the token stays private."""

import gzip
import hashlib
import http.client
import json
import os
import pty
import re
import socket
import ssl
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from cli_support import make_certificate
from programs import wait_until
from raw_protocol import DENIED, FAILURE, ID, LAST, PATIENCE, Client, WebSocketClient, failure_of, hello
from server_process import SLOT_COUNT, ServerProcess, mpirun

PROXY = "https://hub.example/user/me/proxy/"
OWN_NETWORK = ["unshare", "--map-root-user", "--net"]


@pytest.fixture(scope="module")
def proxied(tmp_path_factory, plain_trace):
    server = ServerProcess(tmp_path_factory.mktemp("access"), plain_trace, "--public-url", PROXY,
                           "--listen", "0")
    yield server
    server.end()


def fetch(server, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.contact["port"], timeout=PATIENCE)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    return response.status, response.headers, response.read()


def connect(server, websocket):
    client = (WebSocketClient if websocket else Client).connect(server.contact["port"])
    assert not websocket or client.upgrade() == 101
    return client


@pytest.mark.parametrize("websocket", [False, True])
def test_no_request_is_answered_without_the_token(proxied, websocket):
    token = proxied.contact["token"]
    every_request = [{ID: 1, number: {}} for number in range(4, 40)]
    for request in [hello(""), hello(token[:-1]), hello(token + "0"), *every_request]:
        client = connect(proxied, websocket)
        [reply] = client.answer(request)
        assert set(reply) == {LAST, FAILURE} and failure_of(reply)[0] == DENIED
        assert client.receive() is None
    assert connect(proxied, websocket).greet(token).slot_count() == SLOT_COUNT


def test_http_reaches_no_file(proxied, plain_trace):
    up = "/.." * 12
    detours = ["", "/", up, up.replace(".", "%2e"), f"/user/me/proxy{up}"]
    for path in [*(f"{detour}{plain_trace}" for detour in detours), "/connection.json", "/index.html%00"]:
        status, _, content = fetch(proxied, path)
        assert status == 404 and b"secret_" not in content, path


@pytest.mark.parametrize("prefix", ["/", "/user/me/proxy/"])
def test_the_page_and_all_that_it_names_are_served_strictly(proxied, prefix):
    page = fetch(proxied, prefix, Host="hub.example")[2].decode()
    names = [name for name in re.findall(r'(?:src|href)="([^"]*)"', page) if not name.startswith("data:")]
    assert names
    for name in ["", *names]:
        status, headers, content = fetch(proxied, prefix + name)
        assert status == 200 and proxied.contact["token"].encode() not in content
        policy = dict(rule.split(maxsplit=1) for rule in headers["Content-Security-Policy"].split(";"))
        assert (policy.pop("default-src"), policy.pop("img-src")) == ("'none'", "'self' data: blob:")
        assert set(policy.values()) == {"'self'", "'none'"}
        assert (headers["Referrer-Policy"], headers["X-Content-Type-Options"]) == ("no-referrer", "nosniff")


def test_scripts_are_compressed_for_those_who_accept_it(proxied):
    plain = fetch(proxied, "/viewer.js")[2]
    _, headers, packed = fetch(proxied, "/viewer.js", **{"Accept-Encoding": "gzip, deflate, br"})
    assert headers["Content-Encoding"] == "gzip" and gzip.decompress(packed) == plain
    assert fetch(proxied, "/viewer.js", **{"Accept-Encoding": "gzip;q=0"})[2] == plain


@pytest.mark.parametrize("headers, admitted", [
    ({"Origin": "http://localhost:1234", "Host": "localhost:1234"}, True),
    ({"Origin": "https://hub.example"}, True),
    ({"Origin": "https://other.example"}, False),
    ({"Origin": "null"}, False),
    ({"Host": "other.example"}, False),
    ({"Origin": "http://other.example:1", "Host": "other.example:1"}, False),
])
def test_foreign_origins_and_hosts_are_refused(proxied, headers, admitted):
    assert fetch(proxied, "/", **headers)[0] == (200 if admitted else 403)
    assert WebSocketClient.connect(proxied.contact["port"]).upgrade(**headers) == (101 if admitted else 403)


def test_the_connection_file_is_private_and_complete(launch, plain_trace):
    server = launch(plain_trace, launcher=["sh", "-c", 'umask 0; exec "$@"', "sh"],
                    env={"RANKSCOPE_TOKEN": 'a&b "c"'})
    port = server.contact["port"]
    assert server.contact == {"uid": os.geteuid(), "host": "127.0.0.1", "port": port, "token": 'a&b "c"',
                              "pid": server.process.pid,
                              "url": f"http://127.0.0.1:{port}/#token=a%26b%20%22c%22"}
    assert stat.S_IMODE(server.file.stat().st_mode) == 0o600
    listening_on_loopback = f" 0100007F:{port:04X} 00000000:0000 0A "
    assert listening_on_loopback in Path("/proc/net/tcp").read_text()


def test_the_address_behind_a_proxy_is_the_public_one(proxied):
    assert re.fullmatch(re.escape(PROXY) + "#token=[0-9a-f]{32}", proxied.contact["url"])


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_token_is_in_no_log_and_on_no_command_line(launch, plain_trace, tmp_path, ranks):
    server = launch(plain_trace, "--exit-with-stdin", launcher=mpirun(ranks), name_file=False)
    [server.file] = wait_until(lambda: list(tmp_path.glob(".cache/*/*.json")))
    contact = server.contact
    assert stat.S_IMODE(server.file.parent.stat().st_mode) == 0o700
    Client.connect(contact["port"]).answer(hello(contact["token"].encode() + b"\xff"))
    command_lines = [Path(f"/proc/{pid}/cmdline").read_text() for pid in server.pids()]
    status, out, err = server.outcome()
    assert (status, err) == (0, "")
    assert not any(contact["token"] in text for text in [out, *command_lines])
    assert f"@{server.file}" in out and "ssh -L {port}:127.0.0.1:{port} ".format(**contact) in out


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_terminal_is_shown_the_token(launch, plain_trace, ranks):
    near, far = pty.openpty()
    take_terminal = ["sh", "-c", f': <>{os.ttyname(far)}; exec "$@"', "sh"]
    server = launch(plain_trace, launcher=take_terminal + mpirun(ranks), stdout=far)
    with open(near, "rb") as terminal:
        assert terminal.readline().decode().split()[-1] == server.contact["url"]
        server.end()
    os.close(far)


def talk_in_secret(contact):
    """Returns the certificate's fingerprint, and the count of slots."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    connection = context.wrap_socket(socket.create_connection(("127.0.0.1", contact["port"]), PATIENCE))
    fingerprint = hashlib.sha256(connection.getpeercert(binary_form=True)).hexdigest()
    return [fingerprint, Client.over(connection).greet(contact["token"]).slot_count()]


def test_a_given_certificate_is_used_and_nothing_is_served_in_the_clear(launch, plain_trace, tmp_path):
    certificate, key = make_certificate(tmp_path)
    fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate.read_text())).hexdigest()
    server = launch(plain_trace, "--tls-cert", certificate.name, "--tls-key", key.name)
    assert server.contact["certificate_sha256"] == fingerprint
    assert talk_in_secret(server.contact) == [fingerprint, SLOT_COUNT]
    assert failure_of(connect(server, False).answer(hello(server.contact["token"]))[0])[0] == DENIED
    assert fetch(server, "/")[0] == 400


@pytest.fixture
def launch_everywhere(launch, plain_trace):
    """Listens on every interface of a network that has only loopback."""
    if subprocess.run([*OWN_NETWORK, "true"], capture_output=True).returncode != 0:
        pytest.skip("network namespaces are not allowed here")
    launcher = [*OWN_NETWORK, "sh", "-c", 'PATH=$PATH:/sbin; ip link set lo up && exec "$@"', "sh"]
    return lambda *options, env=(): launch(
        plain_trace, "--listen", "0.0.0.0:0", *options, launcher=launcher, env=env)


def test_beyond_loopback_a_self_made_certificate_is_pinned(launch_everywhere):
    server = launch_everywhere()
    contact = server.contact
    assert contact["tls"] is True and contact["url"].startswith(f"https://{socket.gethostname()}:")
    script = "import json, sys, test_access as t; print(json.dumps(t.talk_in_secret(json.load(sys.stdin))))"
    inside = ["nsenter", "--target", str(server.process.pid), "--user", "--net", "--preserve-credentials"]
    answer = subprocess.check_output([*inside, sys.executable, "-B", "-c", script], cwd=Path(__file__).parent,
                                     input=json.dumps(contact), text=True)
    assert json.loads(answer) == [contact["certificate_sha256"], SLOT_COUNT]


def test_tls_can_be_declined(launch_everywhere):
    contact = launch_everywhere("--no-tls").contact
    assert "tls" not in contact and contact["url"].startswith("http://")


def tunnel_hint(server):
    port = server.contact["port"]
    return re.search(r"ssh -L (.*)", server.outcome()[1])[1].replace(f"{port}:", "").replace(f":{port}", "")


@pytest.mark.parametrize("known, login", [("login1", "login1"), ("", "LOGIN_NODE")])
def test_a_tunnel_to_an_open_port_ends_on_the_login_node(launch_everywhere, known, login):
    server = launch_everywhere("--exit-with-stdin", env={"USER": "me", "SLURM_SUBMIT_HOST": known})
    assert tunnel_hint(server) == f"{socket.gethostname()} me@{login}"


def test_a_tunnel_to_a_jobs_loopback_jumps_over_the_login_node(launch, plain_trace):
    server = launch(plain_trace, "--exit-with-stdin", env={"USER": "me", "SLURM_SUBMIT_HOST": "login1"})
    assert tunnel_hint(server) == f"127.0.0.1 -J me@login1 me@{socket.gethostname()}"
