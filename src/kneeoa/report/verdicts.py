"""The rule that turns a study's finding into a verdict."""

from typing import Any

RULE = {
    "not run": "The study is switched off, or the data lack what it needs.",
    "simulated": "The data are simulated, so the figure says nothing about people.",
    "not comparable": "The data, model or measure are not the paper's, or it gives no such figure.",
    "agrees": "The paper's figure lies inside our 95% interval.",
    "differs": "The paper's figure lies outside it.",
}


def verdict(result: dict[str, Any]) -> tuple[str, str]:
    """The first case of RULE that applies, and any reason."""
    if result["status"] != "run":
        return "not run", result["reason"].partition("\n")[0]
    if result["simulated"]:
        return "simulated", ""
    finding = result.get("finding")
    if not finding or None in finding["estimate"].values():
        return "not comparable", "The headline figure could not be estimated."
    if finding["paper"] is None or finding["why_not_comparable"]:
        return "not comparable", finding["why_not_comparable"] or ""
    is_inside = finding["estimate"]["low"] <= finding["paper"] <= finding["estimate"]["high"]
    return "agrees" if is_inside else "differs", ""
