import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pandas as pd
import pytest

from kneeoa.report.dashboard import PANELS, dashboard
from kneeoa.report.verdicts import verdict
from kneeoa.tables.sheets import write_csv

STUDIES = ["tkr", "t2", "shape", "phenotype", "pain", "survival"]


@pytest.mark.parametrize(
    ("changes", "paper", "caveat", "expected"),
    [
        ({}, 0.87, None, "agrees"),
        ({}, 0.95, None, "differs"),
        ({}, 0.87, "Other data.", "not comparable"),
        ({}, None, None, "not comparable"),
        ({"simulated": True}, 0.87, None, "simulated"),
        ({"status": "not run", "reason": "Off."}, 0.87, None, "not run"),
    ],
)
def test_the_verdict_follows_its_stated_rule(changes, paper, caveat, expected):
    finding = {
        "estimate": {"value": 0.86, "low": 0.83, "high": 0.89},
        "paper": paper,
        "why_not_comparable": caveat,
    }
    assert (
        verdict({"status": "run", "simulated": False, "finding": finding} | changes)[0] == expected
    )


def test_the_report_is_whole_with_the_network_off_and_shows_nobody(finished, page):
    requests = []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))
    page.goto((finished.root / "reports/index.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.locator("#findings .verdict").all_inner_texts() == ["simulated"] * len(STUDIES)
    assert f"{finished.json('reports/metrics/pain.json')['moaks']['macro_auc']:.2f}"[
        :3
    ] in page.inner_text("#findings")
    for study in STUDIES:
        figures = finished.json(f"reports/results/{study}/result.json")["figures"]
        shown = page.locator(f"#{study} img").evaluate_all("all => all.map(i => i.naturalWidth)")
        assert len(shown) == sum(not figure["shows_participants"] for figure in figures)
        assert min(shown) > 100
    assert "Grad-CAM" not in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_markup_stays_text_in_the_page_and_a_formula_in_a_csv(repository, page):
    hostile = ["<img src=x onerror=document.title=1>", "=HYPERLINK(1)"]
    path = repository.root / "reports/tables/tkr/subgroups.csv"
    write_csv(pd.DataFrame({"factor": "site", "subgroup": hostile}), path)
    assert "'=HYPERLINK(1)" in path.read_text()
    repository.stages("report")
    page.goto((repository.root / "reports/index.html").as_uri())
    assert hostile[0] in page.inner_text("#tkr")
    assert page.locator("img[src=x]").count() == 0


def test_a_knee_ticked_on_the_quality_page_leaves_every_radiograph_cohort(repository, page):
    repository.kneeoa("quality", "--no-browser")
    page.goto((repository.root / "data/quality.html").as_uri())
    assert page.locator("summary").count() >= 8
    gallery = page.locator("details", has_text="landmarks in phantom ").first
    gallery.evaluate("details => details.open = true")
    scores = list(map(float, gallery.locator("label b").all_inner_texts()))
    assert scores == sorted(scores)
    gallery.locator("label").first.click()
    listed = repository.root / "data/curated/exclusions/knees.csv"
    listed.write_text(page.input_value("textarea"))
    person, side = pd.read_csv(listed, dtype=str).loc[0, ["person_id", "side"]]
    repository.stages("tables", "shape_cohort", "tkr_cohort")
    for study in ("shape", "tkr"):
        knees = repository.parquet(f"data/cohorts/{study}/knees.parquet")
        assert not (knees["person_id"].isin([person]) & knees["side"].isin([side])).any()
        assert "Listed in the exclusion file" in set(
            repository.parquet(f"data/cohorts/{study}/attrition.parquet")["criterion"]
        )
    listed.write_text("Person ID\n123\n")
    assert "first in row 2 of knees.csv" in repository.kneeoa("stage", "tables", fails=True)


def test_the_dashboard_asks_only_for_what_is_logged(finished):
    assert len(dashboard("team", "project").sections) == len(PANELS)
    [run] = (finished.root / ".kneeoa/wandb").rglob("*.wandb")
    for study, (metrics, table, stage) in PANELS.items():
        for name in (metrics[0], table):
            assert f"{study}/{name}".encode() in run.read_bytes()
        for name in stage.split("|") if stage else []:
            assert Path(finished.root, f"reports/curves/{name}.csv").exists()


def test_a_failing_wandb_server_neither_fails_nor_stalls_a_run(repository):
    class Broken(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_error(503)

        def log_message(self, *words):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Broken) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        repository.env |= {
            "WANDB_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "WANDB_API_KEY": "0" * 40,
        }
        (repository.root / "local.toml").write_text('wandb = {mode = "online"}')
        start, printed = time.monotonic(), repository.stages("tkr_pretrain", "publish")
        server.shutdown()
    assert "failed online" in printed
    assert "saved in .kneeoa/wandb" in printed
    assert time.monotonic() - start < 600  # the client alone would retry for days
