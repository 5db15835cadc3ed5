"""The local page on which a reader names the lesion under each activation map."""

import hmac
import json
import secrets
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd

from kneeoa.plots.gallery import grey, thumbnail, with_heat
from kneeoa.report.templating import render
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import read_json
from kneeoa.runtime.shards import Shard
from kneeoa.studies.pain import answers

MAPS, SLICES = Path("data/predictions/pain"), Path("data/prepared/pain/slices.npy")
MAX_BODY_BYTES, PICTURE_HEIGHT = 1024, 640


class ReviewServer(ThreadingHTTPServer):
    """It listens on loopback, and serves only whoever holds the address that it printed."""

    daemon_threads = True

    def __init__(self, journal: Path, port: int) -> None:
        if not (MAPS / "maps.parquet").exists():
            raise InputError(
                f"Expected activation maps in {MAPS}. Run `dvc repro pain_train` first."
            )
        # In order of their hashes, so that neither pain nor being a control can be guessed.
        maps = pd.read_parquet(MAPS / "maps.parquet").reset_index(names="place").sort_values("map")
        self.rows = dict(
            zip(maps["map"], zip(maps["place"], maps["row"], strict=True), strict=True)
        )
        # Held in memory, because a rerun must not change a picture under its hash.
        self.heat, self.slices = Shard(MAPS / "maps.npy")[:], Shard(SLICES)[:]
        self.is_simulated = read_json(MAPS / "status.json")["simulated"]
        given = answers.latest(journal, Path(answers.FOLDER))
        self.given = dict(zip(given["map"], given["answer"], strict=True))
        self.journal, self.token, self.lock = journal, secrets.token_urlsafe(24), threading.Lock()
        super().__init__(("127.0.0.1", port), _Handler)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/?token={self.token}"

    def picture(self, map_hash: str) -> bytes:
        place, row = self.rows[map_hash]
        slices, heat = np.hstack(list(self.slices[row])), np.hstack(list(self.heat[place]))
        picture = thumbnail(
            np.vstack([grey(slices), with_heat(slices, heat)]), height=PICTURE_HEIGHT
        )
        picture.save(file := BytesIO(), "PNG", compress_level=1)
        return file.getvalue()


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 30

    def do_GET(self) -> None:
        path, server = urlsplit(self.path).path, self.server
        if not self._is_ours():
            self.send_error(HTTPStatus.FORBIDDEN, "Open the address that `kneeoa review` printed")
        elif path == "/":
            maps = [{"map": name, "answer": server.given.get(name)} for name in server.rows]
            page = render(
                "review.html", maps=maps, answers=answers.ANSWERS, is_simulated=server.is_simulated
            )
            self._send(page.encode(), "text/html; charset=utf-8")
        elif path[1:] in server.rows:
            self._send(server.picture(path[1:]), "image/png")
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        if not self._is_ours() or self.headers["Origin"] != f"http://{self.headers['Host']}":
            self.send_error(HTTPStatus.FORBIDDEN, "Answers are taken from the review page only")
            return
        try:
            length = min(max(0, int(self.headers["Content-Length"])), MAX_BODY_BYTES)
            sent = json.loads(self.rfile.read(length))
            is_known = sent["map"] in self.server.rows and sent["answer"] in answers.ANSWERS
        except (ValueError, TypeError, KeyError):
            is_known = False
        if not is_known:
            self.send_error(HTTPStatus.BAD_REQUEST, "Expected a map and an answer from the page")
            return
        with self.server.lock:
            answers.record(self.server.journal, sent["map"], sent["answer"])
            self.server.given[sent["map"]] = sent["answer"]
        self._send(b"saved", "text/plain")

    def _is_ours(self) -> bool:
        token = parse_qs(urlsplit(self.path).query).get("token", [""])[0]
        is_local = (self.headers["Host"] or "").partition(":")[0] in ("127.0.0.1", "localhost")
        return is_local and hmac.compare_digest(token.encode(), self.server.token.encode())

    def _send(self, body: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Frame-Options", "DENY")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """The terminal is for the address and the count, not for every picture."""
