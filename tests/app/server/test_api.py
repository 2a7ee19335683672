import io
import os
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import replace

import psutil
import pytest
from services import SEEMS_PUBLIC, Server, files_of
from support import document, fake_problems, fake_prover, saved, slicewise, specialist_run_set, write

TOKEN = "a token of some length"


GOOD = "fof(a, conjecture, p)."


MARKUP = "=1+1<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def server(home):
    run_set = specialist_run_set(problems=60, strategies=6)
    folder = saved(replace(run_set, problems=[MARKUP + name for name in run_set.problems]), home / "runs")
    slicewise("import", folder, "--name", "mine", "--db", home / "db")
    arguments = ["--db", home / "db", "--prover", fake_prover(home, list("abcd")), "--upload-limit", 1]
    with Server(*arguments, SLICEWISE_TOKEN=TOKEN) as running:
        yield running
    assert running.process.returncode == 0 and "Traceback" not in running.log(), running.log()


def test_a_campaign_from_upload_to_deletion(server, home, tmp_path):
    files = files_of(fake_problems(tmp_path / "set", ["a", "b", "c"] * 15)) | {
        "Axioms/A.ax": "fof(x, axiom, q).",
        "bad.p": "fof(",
        "two.p": "fof(a, conjecture, p). fof(b, conjecture, q).",
    }
    uploaded = server.upload("set", files)
    assert (uploaded["problems"], [entry["path"] for entry in uploaded["skipped"]]) == (46, ["bad.p"])
    new = {"name": "n é", "problems": "set", "prover": "fake", "budget": 0.2, "train_time": 3, "eval_time": 5}
    path = f"/campaigns/{server.ask('/campaigns', 'POST', 201, json=new)['name']}"
    server.ask("/campaigns", "POST", 409, json=new)
    server.wait_for("n é", lambda now: now["runs"])
    server.ask(f"{path}/extend", "POST", json={"train_time": 2})
    server.ask(f"{path}/pause", "POST")
    assert server.wait_for("n é", lambda now: now["state"] == "paused")["train_time"] == 5
    server.ask(f"{path}/resume", "POST")
    progress = server.wait_for("n é", lambda now: now["state"] == "finished")
    assert progress["train_time"] == 5 and progress["estimates"] == []  # too few problems to cross-validate
    assert "--conjectures" in server.ask(path)["notes"][0]
    contenders = server.ask(path)["evaluation"]["contenders"]
    assert contenders["schedule"]["unconfirmed"] and contenders["schedule"]["not_rechecked"] == 0
    assert contenders["schedule"]["solved"] > contenders["default"]["solved"]

    served = server.ask(f"{path}/schedule", params={"budget": 0.37, "cores": 2})
    printed = document("schedule", "n é", "--budget", 0.37, "--cores", 2, "--db", home / "db")
    assert served["schedule"] == printed["schedule"] and not served["provisional"]
    script = write(
        tmp_path / "s.sh", server.ask(f"{path}/schedule", params={"format": "sh", "slowness": 2, "budget": 2})
    )
    assert subprocess.run(["sh", script, tmp_path / "set/p001.p"], capture_output=True).returncode == 0
    assert server.ask(f"{path}/schedule", "POST", content=f"include('Axioms/A.ax'). {GOOD}")["schedule"]["slices"]
    assert "line 2" in server.ask(f"{path}/schedule", "POST", 422, content="\nfof(")["error"]["message"]
    assert 'slicewise_prover_seconds_total{campaign="n é"}' in server.ask(f"{server.url}/metrics")
    server.ask("/problems/set", "DELETE", 409)
    server.ask(path, "DELETE", 204)
    server.ask("/problems/set", "DELETE", 204)
    assert server.ask(path, status=404)["error"]["status"] == 404


def test_runs_are_paged_and_filtered_and_names_stay_text(server):
    first = server.ask("/campaigns/mine/runs", params={"strategy": "s1", "status": "proved", "limit": 10})
    rest = server.ask("/campaigns/mine/runs", params={"strategy": "s1", "status": "proved", "start": first["next"]})
    assert (len(first["runs"]), len(rest["runs"]), rest["next"]) == (10, 6, None)
    assert f"0,'{MARKUP}p0," in server.ask("/campaigns/mine/runs", params={"format": "csv"})
    assert server.ask("/campaigns/mine/strategies", params={"start": 5})["strategies"][0]["options"]["kind"] == "5"
    assert server.ask("/campaigns/mine/insights")["options"][0]["option"] == "kind"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Host": "evil.example"}, 403),
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
    ],
)
def test_strangers_are_refused(server, headers, status):
    server.ask("/campaigns", status=status, headers=headers)


def test_it_listens_on_loopback_alone_and_elsewhere_needs_a_token(server):
    links = [link for process in server.family() for link in process.net_connections()]
    assert [link.laddr.ip for link in links if link.status == psutil.CONN_LISTEN] == ["127.0.0.1"]
    assert "needs a token" in slicewise("serve", "--host", SEEMS_PUBLIC, code=2).stderr


@pytest.mark.parametrize(
    "files",
    [
        {"../up.p": GOOD},
        {"a.p": "include('{secret}')."},
        {"a.p": f"include('../../../../secret.ax'). {GOOD}"},
        {"a.p": f"include('b.ax'). {GOOD}", "b.ax": "vampire /**/ (option, pptf, 'out')."},
        {"a.p": "fof(a, axiom, p # '\n). include(x). fof(b, axiom, q # '\n)."},
        {"a.p": f"include('secret.ax'). {GOOD}"},
        {"a.p": f"include('removed.p'). {GOOD}", "removed.p": "% no formula"},
    ],
)
def test_an_upload_cannot_reach_outside_itself(server, home, files):
    secret = write(home / "secret.ax", "fof(s, axiom, secret).")
    files = {name: text.replace("{secret}", str(secret)) for name, text in files.items()}
    server.upload("bad", files, 422)
    server.ask("/problems/bad", status=404)
    if len(files) == 1 and "include('" in (text := files.get("a.p", "")):
        server.ask("/campaigns/mine/schedule", "POST", 422, content=text)


def test_archives_are_unpacked_without_links_and_within_the_limit(server, home):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as tar:
        tar.add(write(home / "one.p", f"include('../Axioms/A.ax'). {GOOD}"), "Problems/one.p")
        tar.add(write(home / "A.ax", "fof(x, axiom, q)."), "Axioms/A.ax")
        (home / "link.p").symlink_to(write(home / "private.p", GOOD))
        tar.add(home / "link.p", "link.p")
    uploaded = server.upload("tar", {"set.tgz": packed.getvalue()})
    assert (uploaded["problems"], uploaded["skipped"][0]["path"]) == (1, "link.p")
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("big.p", " " * 2**21)
    server.upload("bomb", {"set.zip": bomb.getvalue()}, 413)
    server.upload("big", {"big.p": " " * 2**21}, 413)
    server.ask("/campaigns", "POST", 413, content=iter([b" " * 2**20] * 2))
    server.upload("broken", {"set.zip": "no archive"}, 422)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prover": "/bin/sh"}, "offers fake"),
        ({"method": "os:system"}, "choose smbo"),
        ({"binary": "sh"}, "binary"),
        ({"fix": ["output=x"]}, "not in the search space"),
    ],
)
def test_a_client_chooses_only_what_is_offered(server, change, message):
    server.client.post("/problems", data={"name": "two"}, files=[("files", ("a.p", GOOD))])
    new = {"problems": "two", "prover": "fake", "budget": 1, "train_time": 1, "holdout": 0}
    assert message in server.ask("/campaigns", "POST", 422, json=new | change)["error"]["message"]


def test_schemathesis_finds_no_server_error(server, tmp_path):
    checks = "not_a_server_error,response_schema_conformance"
    options = [
        "--checks",
        checks,
        "--max-examples",
        8,
        "--seed",
        0,
        "--phases",
        "examples,fuzzing",
        "--exclude-method",
        "DELETE",
    ]
    command = [
        os.path.join(os.path.dirname(sys.executable), "schemathesis"),
        "run",
        f"{server.url}/openapi.json",
        *options,
    ]
    done = subprocess.run(
        [*map(str, command), "-H", f"Authorization: Bearer {TOKEN}"], capture_output=True, text=True, cwd=tmp_path
    )
    assert done.returncode == 0, done.stdout + server.log()
