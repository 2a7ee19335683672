"""In real Chromium."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright
from services import Server
from support import fake_problems, fake_prover, make_impatient, saved, slicewise, specialist_run_set, strategy, write

TOKEN = "a token of some length"


MARKUP = '<a href="/x"><b>bold</b></a><img src=x>'


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(90_000)
        expect.set_options(timeout=90_000)
        page.faults, page.urls = [], []
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on("request", lambda request: page.urls.append(request.url))
        yield page
        assert not page.faults


def test_from_an_empty_server_to_a_downloaded_schedule(page, tmp_path):
    problems = fake_problems(tmp_path / "set", ["a", "b", "c"] * 12)
    for number in range(4):
        write(problems / f"q{number}.smt2", f"(assert (= {number} 9))(check-sat)")
    make_impatient(tmp_path)
    with Server("--prover", fake_prover(tmp_path, list("abcd")), "--prover", "z3", SLICEWISE_TOKEN=TOKEN) as server:
        page.goto(server.url)
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text("No campaigns yet")).to_be_visible()
        page.get_by_role("link", name="Start a campaign").click()
        for label, value in {"Name": "first", "Budget for one": "1", "Train time": "0.05"}.items():
            page.get_by_label(label).fill(value)
        page.get_by_label("Prover").select_option(["fake", "z3"])
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_text("Choose the files")).to_be_visible()
        page.get_by_label("Files, or").set_input_files(sorted(problems.iterdir()))
        page.get_by_role("button", name="Start").click()
        expect(page.locator(".badge")).to_have_text("finished")
        expect(page.get_by_role("region", name="Held-out result")).to_contain_text("10 of 10")
        expect(page.get_by_role("region", name="Held-out result")).to_contain_text("even split")
        expect(page.get_by_role("region", name="Schedule")).to_contain_text("z3:")
        expect(page.locator(".js-plotly-plot")).to_have_count(5)
        page.get_by_label("Budget (s)").fill("3")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download script").click()
        assert "A schedule for 3 s" in download.value.path().read_text()

        run_set = specialist_run_set(problems=30, strategies=6)
        strategies = [
            strategy(MARKUP + s.name, **{MARKUP: MARKUP + s.options["kind"]}) for s in run_set.runs.strategies
        ]
        marked = replace(
            run_set, problems=[MARKUP + p for p in run_set.problems], runs=replace(run_set.runs, strategies=strategies)
        )
        slicewise("import", saved(marked, tmp_path / "runs"), "--name", "marked")
        page.goto(f"{server.url}/#/campaigns/marked")
        for region in ("Schedule", "Unsolved problems"):
            expect(page.get_by_role("region", name=region)).to_contain_text(MARKUP)
        expect(page.get_by_role("region", name="Options that matter")).to_contain_text(MARKUP[:20])
        assert not page.locator("main b, main img, main a").count()
        page.get_by_label("Switch between light and dark").click()
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")

        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Delete").click()
        expect(page.get_by_role("row")).to_have_count(2)
        page.goto(f"{server.url}/#/campaigns/marked")
        expect(page.get_by_text("no campaign is named")).to_be_visible()
        page.goto(server.url)
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    assert all(url.startswith((server.url, "blob:", "data:")) for url in page.urls)
