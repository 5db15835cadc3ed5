"""`kneeoa grade` from a cold start and on a folder, and how right and steady its grades are."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from _tools import measure, real_data
from PIL import Image, ImageOps
from sklearn.metrics import cohen_kappa_score, roc_auc_score
from support.handmade import dataset, save

from kneeoa.api.grading import grade_files

CHANGES = {
    "mirrored": ImageOps.mirror,
    "rescaled to 224": lambda picture: picture.resize((224, 224), Image.Resampling.LANCZOS),
    "rescaled to 700": lambda picture: picture.resize((700, 700)),
    "a wider margin": lambda picture: ImageOps.expand(picture, 80),
    "MONOCHROME1": lambda picture: dataset(65535 - 257 * np.asarray(picture, "u2"), "MONOCHROME1"),
}

if __name__ == "__main__":
    data = real_data().resolve()
    with TemporaryDirectory() as name:
        os.chdir(name)
        command = "-m", "kneeoa", "grade", "--out", "grades.csv"
        print(f"One film, cold: {measure(*command, data / 'films/bilateral/01.jpg')[0]:.1f} s")
        seconds, _ = measure(*command, data / "kl-crops/val")
        plain = pd.read_csv("grades.csv")
        print(f"{len(plain)} crops: {len(plain) / seconds:.1f} a second, start-up included")
        print(plain["status"].value_counts().to_string())
        graded = plain.dropna(subset="kl")
        truth = graded["file"].map(lambda file: int(Path(file).parent.name))
        kappa = cohen_kappa_score(truth, graded["kl"].astype(int), weights="quadratic")
        auc = roc_auc_score(truth >= 2, graded["p_oa"])
        print(f"Kappa {kappa:.4f}, accuracy {np.mean(truth == graded['kl']):.4f}, AUC {auc:.4f}")
        plain = plain.drop_duplicates("file")[::4]
        for change, apply in CHANGES.items():
            paths = [
                Path(f"{number}.{'dcm' if change.isupper() else 'png'}") for number in plain.index
            ]
            for source, path in zip(plain["file"], paths, strict=True):
                changed = apply(Image.open(source).convert("L"))
                save(changed, path) if change.isupper() else changed.save(path)
            grades = grade_files(paths).drop_duplicates("file")["kl"].astype(float).to_numpy()
            print(
                f"{change}: the same grade in {np.mean(grades == plain['kl']):.1%} of {len(paths)}"
            )
