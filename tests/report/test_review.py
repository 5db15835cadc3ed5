import json
import re
import signal
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

from kneeoa.studies.pain import answers

EXPORT = "data/curated/review/answers.csv"


@contextmanager
def reviewing(repository):
    command = ["python", "-m", "kneeoa", "review", "--no-browser"]
    with subprocess.Popen(
        command, cwd=repository.root, env=repository.env, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server, server.stdout.readline().split()[1]
        finally:
            server.kill()


def press(page, key, answered):
    page.wait_for_selector("body[data-ready=true]")
    page.keyboard.press(key)
    expect(page.locator("#progress")).to_contain_text(f"; {answered} answered")


def test_answers_by_keyboard_survive_a_kill_and_dvc_and_reach_the_tally(repository, page):
    with reviewing(repository) as (server, url):
        listening = [c.laddr.ip for c in psutil.Process(server.pid).net_connections()]
        assert listening == ["127.0.0.1"]
        page.goto(url)
        assert not re.search(r"(?i)womac|severe|is_control|\b1000\d\d\d\b", page.content())
        for count, key in enumerate("1257", 1):
            press(page, key, count)
        server.send_signal(signal.SIGKILL)
        server.wait()
        page.wait_for_timeout(300)
        page.keyboard.press("1")
        expect(page.locator("#progress")).to_contain_text("; 4 answered")
    with reviewing(repository) as (server, url):
        page.goto(url)
        expect(page.locator("#progress")).to_contain_text("Map 5 of")
        press(page, "5", 5)
        server.send_signal(signal.SIGTERM)
        assert "Exported 5 answers" in server.stdout.read()
    assert EXPORT not in repository.run("git", "ls-files").split()
    repository.run("dvc", "repro", "pain_evaluate")
    tally = repository.table("pain/tally").set_index("answer")[["maps", "control_maps"]].sum(axis=1)
    assert tally[tally > 0].to_dict() == {
        "Cartilage loss": 1, "Bone marrow lesions": 1, "Effusion and synovitis": 2,
        "Map inadequate": 1,
    }  # fmt: skip
    assert (repository.root / "reports/figures/pain/tally.png").exists()
    repository.run("git", "reset", "--hard")
    repository.run("dvc", "checkout", "--force")
    (repository.root / EXPORT).unlink(missing_ok=True)
    assert "Exported 5 answers" in repository.kneeoa("review", "--export")


def test_only_its_own_page_may_answer(repository):
    shown = repository.parquet("data/predictions/pain/maps.parquet")["map"][0]
    with reviewing(repository) as (_, url):
        address = urlsplit(url)

        def post(query=address.query, answer="bml", **headers):
            connection = HTTPConnection("127.0.0.1", address.port)
            connection.request(
                "POST", f"/?{query}", json.dumps({"map": shown, "answer": answer}), headers
            )
            return connection.getresponse().status

        own = f"http://{address.netloc}"
        assert (
            post(Origin="http://elsewhere.invalid") == post() == post("token=", Origin=own) == 403
        )
        assert post(Host="elsewhere.invalid", Origin="http://elsewhere.invalid") == 403
        assert post(answer="<b>", Origin=own) == 400
        assert not (repository.root / ".kneeoa/private/review.jsonl").exists()
        assert post(Origin=own) == 200


def test_the_last_answer_wins_across_a_torn_line_and_another_readers_export():
    answers.record(Path("theirs"), "a", "bml")
    answers.record(Path("theirs"), "b", "bml")
    answers.export(Path("theirs"), Path())
    answers.record(Path("ours"), "b", "meniscus")
    with Path("ours").open("a") as journal:
        journal.write('\n{"format_version": 1, "map": "c", "ans')
    answers.record(Path("ours"), "d", "inadequate")
    assert answers.export(Path("ours"), Path()) == 3
    assert answers.read_export(Path())["answer"].tolist() == ["bml", "meniscus", "inadequate"]
