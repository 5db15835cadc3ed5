"""The local quality-control page. It shows and names participants, so it stays under data/."""

from pathlib import Path

from kneeoa.report.templating import embedded, render
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import atomic, read_json

PAGE = Path("data/quality.html")


def write_quality_page() -> Path:
    galleries = []
    for path in sorted(
        p for top in ("prepared", "predictions") for p in Path("data", top).rglob("gallery.json")
    ):
        gallery = read_json(path)
        for rank, item in enumerate(gallery["items"]):
            item["picture"] = embedded(path.with_name(f"{rank}.jpg"))
        status = read_json(Path(*path.parts[:3], "status.json"))
        galleries += [gallery | {"is_simulated": status["simulated"]}] if gallery["items"] else []
    if not galleries:
        raise InputError(
            "Expected prepared images under data/, and found none. Run `dvc repro` first."
        )
    figures = [
        figure | {"picture": embedded(Path(figure["path"]))}
        for path in sorted(Path("reports/results").glob("*/result.json"))
        for figure in read_json(path).get("figures", [])
        if figure["shows_participants"] and Path(figure["path"]).exists()
    ]
    with atomic(PAGE) as partial:
        partial.write_text(render("quality.html", galleries=galleries, figures=figures), "utf-8")
    return PAGE
