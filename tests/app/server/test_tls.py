import ipaddress
import shutil
import ssl
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from playwright.sync_api import expect, sync_playwright
from services import SEEMS_PUBLIC, Server
from support import saved, slicewise, specialist_run_set, write

from slicewise.app.server.api.guard import Access
from slicewise.optimizer.errors import InputError

TOKEN = "a token of some length"


def pem(key, passphrase=None):
    cipher = serialization.BestAvailableEncryption(passphrase) if passphrase else serialization.NoEncryption()
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, cipher)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder, now = tmp_path_factory.mktemp("tls"), datetime.now(UTC)
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    write(folder / "cert.pem", certificate)
    write(folder / "key.pem", pem(key))
    write(folder / "both.pem", certificate + pem(key))
    write(folder / "locked.pem", pem(key, b"secret"))
    write(folder / "other.pem", pem(ec.generate_private_key(ec.SECP256R1())))
    write(folder / "token", TOKEN)
    return folder


@pytest.fixture(scope="module")
def trust(home):
    return ssl.create_default_context(cafile=home / "cert.pem")


@pytest.fixture(scope="module")
def server(home, trust):
    runs = saved(specialist_run_set(problems=30, strategies=6), home / "runs")
    slicewise("import", runs, "--name", "mine", "--db", home / "db")
    arguments = ["--db", home / "db", "--tls-cert", home / "cert.pem", "--tls-key", home / "key.pem"]
    with Server(*arguments, verify=trust, SLICEWISE_TOKEN=TOKEN) as running:
        yield running
    assert running.process.returncode == 0 and "Traceback" not in running.log(), running.log()


def test_it_speaks_only_https(server):
    assert server.url.startswith("https://127.0.0.1:")
    assert server.ask("/campaigns/mine")["name"] == "mine"
    with pytest.raises(httpx.TransportError):
        server.client.get(f"{server.url.replace('https', 'http')}/healthz")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Host": "evil.example"}, 403),
        ({"Origin": "https://evil.example"}, 403),
        ({"Host": "localhost", "Origin": "http://localhost"}, 403),
        ({"Host": "localhost", "Origin": "https://localhost"}, 200),
    ],
)
def test_strangers_are_refused(server, headers, status):
    server.ask("/campaigns", status=status, headers=headers)


def test_the_dashboard_reads_and_writes(server):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(ignore_https_errors=True)
        page.goto(server.url)
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("link", name="mine")).to_be_visible(timeout=90_000)
        # Unlike a read, this carries the browser's Origin header.
        pause = "token => fetch('/api/v1/campaigns/mine/pause', {method: 'POST', headers: {Authorization: token}})"
        assert page.evaluate(f"{pause}.then(answer => answer.status)", f"Bearer {TOKEN}") == 200


@pytest.mark.parametrize(("arguments", "scheme"), [("--tls-cert both.pem", "https"), ("--plain-http", "http")])
def test_either_way_out_lets_a_public_server_start(home, trust, monkeypatch, arguments, scheme):
    monkeypatch.chdir(home)
    with Server("--host", SEEMS_PUBLIC, *arguments.split(), verify=trust, SLICEWISE_TOKEN=TOKEN) as server:
        assert server.url.startswith(f"{scheme}://")
        assert server.ask(f"{server.url.replace(SEEMS_PUBLIC, '127.0.0.1')}/api/v1/server")["methods"]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "head"])
def test_only_loopback_takes_a_token_in_clear(host):
    with pytest.raises(InputError, match=r"--tls-cert.*--plain-http"):
        Access.of(host, TOKEN, [], protected=False)
    assert Access.of("::1", TOKEN, ["proxy"], protected=False).token == TOKEN


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"--host {SEEMS_PUBLIC} --token-file token", "in clear"),
        (f"--host {SEEMS_PUBLIC} --tls-cert both.pem", "needs a token"),
        ("--tls-cert absent.pem", "'absent.pem' does not exist"),
        ("--tls-cert cert.pem --tls-key absent.pem", "'absent.pem' does not exist"),
        ("--tls-cert token", "expected a PEM certificate"),
        ("--tls-cert cert.pem", "without --tls-key"),
        ("--tls-cert cert.pem --tls-key other.pem", "its own private key"),
        ("--tls-cert cert.pem --tls-key locked.pem", "no passphrase"),
        ("--tls-key key.pem", "needs --tls-cert"),
        ("--tls-cert both.pem --plain-http", "either"),
    ],
)
def test_it_does_not_start_unsafely_or_with_bad_files(home, monkeypatch, arguments, message):
    monkeypatch.chdir(home)
    done = slicewise("serve", "--port", 0, *arguments.split(), code=2)
    assert message in done.stderr and not done.stdout
