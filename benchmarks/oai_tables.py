"""`kneeoa ingest` on made-up tables of OAI's size, beside pandas merely loading the same files."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from _tools import measure

from kneeoa.sources.oai.catalogue import MOAKS_SCORES, XRAY_SCORES

PEOPLE, COLUMNS, VISITS = 4796, 1200, 12
CELLS = ["0: No", "1: Yes", ".: Missing Form/Incomplete Workbook", "2", "13.5", " "]
PANDAS = """import sys, pathlib, pandas
paths = pathlib.Path(sys.argv[1]).iterdir()
tables = [pandas.read_csv(path, sep="|", low_memory=False) for path in paths]"""
rng = np.random.default_rng(0)
IDS = [str(1_000_001 + number) for number in range(PEOPLE)]


def write(path, keys, rows, choices):
    """`choices` gives each further column's possible cells."""
    cells = [rng.choice(np.array(values, object), len(rows)) for values in choices.values()]
    lines = ["|".join([keys, *choices]), *map("|".join, zip(rows, *cells, strict=True))]
    path.write_text("\r\n".join(lines))


def write_tables(folder):
    for visit in range(VISITS):
        v = f"V{visit:02}"
        known = {f"{v}AGE": ["61"], f"{v}BMI": ["27.5", " "], f"{v}KOOSQOL": ["62.5"]}
        known |= {f"{v}{s}{k}": ["0", "3", " "] for s in ("WOMKP", "KOOSKP") for k in "LR"}
        filler = {f"{v}Q{number}": CELLS for number in range(COLUMNS - len(known))}
        write(folder / f"AllClinical{visit:02}.txt", "ID", IDS, known | filler)
        for table, scores, visits, people, projects in (
            ("kxr_sq_bu", XRAY_SCORES, (0, 1, 3, 5, 6, 8, 10), IDS, (15, 37)),
            ("kmri_sq_moaks_bicl", MOAKS_SCORES, (0, 1, 3, 5, 6), IDS[:1500], (22,)),
        ):
            if visit in visits:
                rows = [f"{i}|{s}|{p}" for i in people for s in (1, 2) for p in projects]
                grades = {
                    v + score.names[0]: ["0: 0", "1: 1", CELLS[2]] for score in scores.values()
                }
                write(folder / f"{table}{visit:02}.txt", "ID|SIDE|READPRJ", rows, grades)
    write(folder / "Enrollees.txt", "ID", IDS, {"P02SEX": ["1: Male", "2: Female"]})


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        (download := Path(name, "download")).mkdir()
        write_tables(download)
        size = sum(path.stat().st_size for path in download.iterdir()) / 1024**2
        ours = measure("-m", "kneeoa", "ingest", download, "--out", Path(name, "out"))
        peer = measure("-c", PANDAS, download)
    print(f"{size:.0f} MiB of tables: ingest {ours[0]:.1f} s, {ours[1]:.2f} GiB")
    print(f"pandas.read_csv alone {peer[0]:.1f} s, {peer[1]:.2f} GiB; {peer[0] / ours[0]:.1f}x")
