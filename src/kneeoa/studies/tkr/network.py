"""One trunk with a replacement head, a KL head, or both."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from kneeoa.learning.augment import central_crop, random_contrast, random_crop, random_flip
from kneeoa.learning.backbones import Trunk
from kneeoa.learning.settings import Backbone
from kneeoa.learning.task import Batch, Examples, Network
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.shards import Shard
from kneeoa.studies.tkr.settings import InputSettings

GRADES = 5


@dataclass(frozen=True)
class Design:
    from_imagenet: bool
    has_tkr_head: bool = True
    has_kl_head: bool = True
    starts_from_grade: bool = False


GRADER = Design(from_imagenet=True, has_tkr_head=False)
DESIGNS = {
    "dl_tl_mt": Design(from_imagenet=True),
    "dl_tl": Design(from_imagenet=True, has_kl_head=False),
    "dl": Design(from_imagenet=False, has_kl_head=False),
    "dl_kl_mt": Design(from_imagenet=False, starts_from_grade=True),
}


class KneeNetwork(Network):
    def __init__(self, design: Design, backbone: Backbone, view: InputSettings) -> None:
        super().__init__()
        self.design, self.view = design, view
        self.trunk = Trunk(backbone, design.from_imagenet)
        self.kl = nn.Linear(self.trunk.channels, GRADES) if design.has_kl_head else None
        self.tkr = nn.Linear(self.trunk.channels, 2) if design.has_tkr_head else None
        if design.starts_from_grade and self.tkr:
            nn.init.zeros_(self.tkr.weight)
            nn.init.zeros_(self.tkr.bias)

    def train(self, mode: bool = True) -> "KneeNetwork":
        super().train(mode)
        if self.design.starts_from_grade:
            # Keep the batch-norm statistics of thousands of knees; a few hundred are noisier.
            self.trunk.eval()
        return self

    def crop(self, images: Tensor) -> Tensor:
        rows, columns = self.view.rows, self.view.columns
        if not self.training:
            return central_crop(images.float(), rows, columns)
        crops = random_flip(random_crop(images.float(), rows, columns))
        return random_contrast(crops, self.view.contrast_jitter)

    def heads(self, features: Tensor) -> Batch:
        pooled = features.mean((2, 3))
        logits = {name: head(pooled) for name, head in (("kl", self.kl), ("tkr", self.tkr)) if head}
        if self.design.starts_from_grade:
            # The log odds begin as the expected grade less 2, and the zeroed head learns the rest.
            expected = (
                logits["kl"].float().softmax(1) @ torch.arange(GRADES).to(pooled.device).float()
            )
            logits["tkr"] = logits["tkr"] + functional.pad(expected[:, None] - 2, (1, 0))
        return logits

    def forward(self, batch: Batch) -> Batch:
        return self.heads(self.trunk(self.crop(batch["image"])))

    def measure(self, outputs: Batch, batch: Batch) -> Batch:
        losses = [functional.cross_entropy(outputs[name], batch[name]) for name in outputs]
        task = "tkr" if self.tkr else "kl"
        accuracy = (outputs[task].argmax(1) == batch[task]).float().mean()
        return {"loss": torch.stack(losses).sum(), "accuracy": accuracy}


class Crops:
    """The prepared knees of one snapshot that have an image."""

    def __init__(self, folder: Path, role: str, view: InputSettings) -> None:
        listed = pd.read_parquet(folder / f"{role}.parquet")
        self.knees = listed[listed["exclusion"].isna()]
        images = Shard(folder / f"{role}.npy")
        if view.rows > images.shape[1] or view.columns > images.shape[2]:
            raise InputError(
                f"Expected `tkr.input` ({view.rows} rows, {view.columns} columns) to fit inside "
                f"`tkr.prepare` ({images.shape[1]}, {images.shape[2]}). Change one in params.yaml."
            )
        labels = {"kl": listed["kl"], "tkr": listed["is_case"]}
        # -1 is no class, so a loss taken on a missing label fails instead of learning from it.
        self.arrays: dict[str, Shard | np.ndarray] = {"image": images}
        self.arrays |= {
            name: values.astype("Int64").fillna(-1).to_numpy(np.int64)
            for name, values in labels.items()
        }

    def examples(self, knees: pd.DataFrame) -> Examples:
        return Examples(self.arrays, knees["row"].to_numpy())
