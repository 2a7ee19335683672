"""Real servers for the tests and benchmarks, all on loopback."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import psycopg
from support import SLICEWISE, wait_until

# The system reads it as 127.0.0.1, but the server does not know it for loopback. So no test listens on a network.
SEEMS_PUBLIC = "127.1"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self):
        self._programs = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).parent
        self._folder, self.port = tempfile.mkdtemp(prefix="slicewise-postgres-"), free_port()
        self._as_user = {"user": None if os.getuid() else "nobody", "cwd": self._folder}  # it refuses to run as root
        if not os.getuid():
            shutil.chown(self._folder, "nobody")
        initdb = [self._programs / "initdb", "-D", "data", "-U", "slicewise", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, **self._as_user)
        self.start()

    def url(self, name):
        return f"postgresql://slicewise@127.0.0.1:{self.port}/{name}"

    def _answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
            return True

    def start(self):
        command = [self._programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._as_user)
        wait_until(self._answers)

    def kill(self):
        """As a power cut would."""
        server = psutil.Process(self._process.pid)
        server.suspend()
        for process in (children := server.children()):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.kill()
        self._process.wait()
        wait_until(lambda: not any(map(alive, children)))

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self._folder)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Daemon:
    """A command that runs until it is stopped."""

    def __init__(self, *arguments, program=SLICEWISE, **environment):
        self._command, self._environment = [*program, *map(str, arguments)], os.environ | environment
        self._log = tempfile.NamedTemporaryFile("a")  # noqa: SIM115
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.PIPE, stderr=self._log, env=self._environment)

    def announcement(self):
        lines = []
        while not lines or lines[-1] != b"}\n":
            lines.append(self.process.stdout.readline())
            assert lines[-1], self.log()
        return json.loads(b"".join(lines))

    def log(self):
        return Path(self._log.name).read_text()

    def family(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def stop(self, kill=False):
        """Nothing that it started may outlive it."""
        if self.process.poll() is None:
            family = self.family()
            self.process.kill() if kill else self.process.terminate()
            self.process.wait(60)
            wait_until(lambda: not any(map(alive, family)), 30)
        self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Server(Daemon):
    def __init__(self, *arguments, verify=True, **environment):
        self._verify = verify
        super().__init__("serve", "--port", free_port(), "--json", *arguments, **environment)

    def start(self):
        super().start()
        self.url = self.announcement()["url"]
        token = self._environment.get("SLICEWISE_TOKEN")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.client = httpx.Client(
            base_url=f"{self.url}/api/v1", headers=headers, timeout=120, trust_env=False, verify=self._verify
        )

    def ask(self, path, method="GET", status=200, **more):
        response = self.client.request(method, path, **more)
        assert response.status_code == status, response.text + self.log()
        return (
            response.json()
            if "json" in response.headers.get("content-type", "") and response.content
            else response.text
        )

    def upload(self, name, files, status=201):
        parts = [("files", (path, content)) for path, content in files.items()]
        return self.ask("/problems", "POST", status, data={"name": name}, files=parts)

    def wait_for(self, name, condition):
        def met():
            response = self.client.get(f"/campaigns/{name}/progress")
            if response.status_code == 503:
                return None
            assert not response.json()["error"], response.text + self.log()
            return condition(response.json()) and response.json()

        return wait_until(met, 180, pause=0.2)


def files_of(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
