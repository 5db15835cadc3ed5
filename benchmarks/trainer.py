"""The trainer, reading a shard and saving each epoch, beside a bare loop over tensors in memory."""

from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
import torch
from _tools import best_seconds

from kneeoa.learning.settings import Backbone, Training
from kneeoa.learning.task import Examples
from kneeoa.learning.trainer import Job, fit
from kneeoa.runtime.shards import Shard
from kneeoa.studies.tkr.network import GRADER, KneeNetwork
from kneeoa.studies.tkr.settings import InputSettings

BATCH = 16


def compare(stages, rows, columns, count, folder):
    def build():
        view = InputSettings(rows=rows, columns=columns, contrast_jitter=0.2)
        return KneeNetwork(GRADER, Backbone(name="resnet18", stages=stages, imagenet=False), view)

    images, grades = torch.randn(count, rows, columns).half(), torch.arange(count) % 5
    shard = Shard.create(folder / "images.npy", (count, rows, columns))
    shard[np.arange(count)] = images.numpy()

    def bare():
        network = build()
        optimiser = torch.optim.AdamW(network.parameters(), fused=True)
        for chosen in torch.randperm(count).split(BATCH):
            batch = {"image": images[chosen], "kl": grades[chosen]}
            optimiser.zero_grad()
            network.measure(network(batch), batch)["loss"].backward()
            optimiser.step()

    settings = Training(
        epochs=1, batch_size=BATCH, learning_rate=1e-3, weight_decay=0.01, optimiser="adamw",
        schedule="cosine", keep_epoch="last",
    )  # fmt: skip
    parts = (Examples({"image": shard, "kl": grades.numpy()}, np.arange(n)) for n in (count, 2))
    job = Job("timed", build, *parts, settings)
    ours, peer = (
        best_seconds(lambda: fit(job, 1, Path(mkdtemp(dir=folder))), 2),
        best_seconds(bare, 2),
    )
    print(f"{columns} x {rows}: {count / ours:.0f} images a second; {peer / ours:.0%} of bare")


if __name__ == "__main__":
    torch.set_num_threads(1)  # as the trainer has
    with TemporaryDirectory() as name:
        compare(4, 96, 176, 320, Path(name))
        compare(2, 32, 64, 2400, Path(name))
