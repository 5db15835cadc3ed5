"""The one trainer. It is seeded per epoch, so a resumed run equals an uninterrupted one."""

import logging
import math
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment

from kneeoa.learning.devices import choose_device, choose_precision, gpus
from kneeoa.learning.settings import Training
from kneeoa.learning.task import Batch, Examples, Network
from kneeoa.runtime import curves
from kneeoa.runtime.errors import InputError
from kneeoa.runtime.files import atomic, write_json
from kneeoa.runtime.local import read_local
from kneeoa.runtime.parallel import parallel_map
from kneeoa.runtime.progress import console, progress

WARM_UP_SHARE = 0.05
STEP_EPOCHS, STEP_FACTOR, STEP_FLOOR = 8, 0.4, 1e-5  # the joint-shape paper's schedule
INVERSE_RATE, INVERSE_POWER = 0.0003, 0.75  # the phenotype paper's

History = list[dict[str, float]]


@dataclass(frozen=True)
class Job:
    """One network to train. Its name seeds it and names its checkpoint."""

    name: str
    build: Callable[[], Network]
    train: Examples
    validation: Examples
    settings: Training

    @property
    def steps_per_epoch(self) -> int:
        return self.train.batch_count(self.settings.batch_size)

    @property
    def steps(self) -> int:
        return self.steps_per_epoch * self.settings.epochs


def fit_all(
    jobs: Sequence[Job], seed: int, checkpoints: Path, label: str
) -> Iterator[tuple[Network, History]]:
    """Train side by side, each from its last finished epoch. Yield the kept epochs' networks.

    `checkpoints` must be particular to the parameters, data and code: use `Stage.checkpoints()`.
    """
    train = partial(_train, seed=seed, checkpoints=checkpoints.resolve())
    trained = parallel_map(train, jobs, label, is_heavy=True, gpus=gpus())
    for job, checkpoint in zip(jobs, trained, strict=True):
        state, network = _load(checkpoint), job.build()
        network.load_state_dict(state["kept"])
        yield network.eval(), state["history"]


def fit(job: Job, seed: int, checkpoints: Path) -> tuple[Network, History]:
    [trained] = fit_all([job], seed, checkpoints, "Training")
    return trained


def _load(checkpoint: Path) -> dict[str, Any]:
    return torch.load(checkpoint, map_location="cpu", weights_only=True)


def _train(job: Job, seed: int, checkpoints: Path) -> Path:
    device = choose_device()
    checkpoint = checkpoints / f"{job.name}.{device}.pt"
    state = _load(checkpoint) if checkpoint.exists() else {"history": []}
    if done := len(state["history"]):
        console.print(f"{job.name}: {done} of {job.settings.epochs} epochs were already trained")
    if _is_finished(state["history"], job.settings):
        return checkpoint
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    left = job.settings.epochs - done
    with warnings.catch_warnings(), progress(job.name, left * job.steps_per_epoch, True) as advance:
        warnings.filterwarnings("ignore", module="lightning")
        module = _Module(job, seed, checkpoint, state, advance)
        lightning.Trainer(
            accelerator=device,
            devices=1,
            precision=choose_precision(device),
            max_epochs=left,
            benchmark=device == "cuda",
            # Inside a SLURM job Lightning would otherwise expect one process per task.
            plugins=[LightningEnvironment()],
            barebones=True,
        ).fit(module, _Batches(job.train, job.settings.batch_size, module.seed_epoch))
    return checkpoint


def _is_finished(history: History, settings: Training) -> bool:
    if history and settings.patience:
        best = min(history, key=lambda row: row["validation_loss"])["epoch"]
        if len(history) - best >= settings.patience:
            return True
    return len(history) == settings.epochs


@dataclass
class _Batches:
    examples: Examples
    batch_size: int
    seed_epoch: Callable[[], None]

    def __len__(self) -> int:
        return self.examples.batch_count(self.batch_size)

    def __iter__(self) -> Iterator[Batch]:
        self.seed_epoch()
        yield from self.examples.batches(self.batch_size, is_shuffled=True)


class _Module(lightning.LightningModule):
    def __init__(self, job: Job, seed: int, checkpoint: Path, state: dict, advance: Callable):
        super().__init__()
        self.job, self.seed, self.checkpoint, self.advance = job, seed, checkpoint, advance
        self.state = state
        self.losses: list[torch.Tensor] = []
        self._reseed("weights")
        self.network = job.build()
        if "network" in self.state:
            self.network.load_state_dict(self.state["network"])
        if read_local().compile:
            self.network.compile()

    def _reseed(self, purpose: str) -> None:
        torch.manual_seed(zlib.crc32(f"{self.seed} {self.job.name} {purpose}".encode()))

    def seed_epoch(self) -> None:
        self._reseed(f"epoch {len(self.state['history'])}")

    def configure_optimizers(self) -> torch.optim.Optimizer:
        groups = [
            {"params": [w for w in part.parameters() if w.requires_grad], "rate_share": share}
            for part, share in self.network.rate_shares()
        ]
        settings = self.job.settings
        options: dict[str, Any] = {"weight_decay": settings.weight_decay}
        if settings.optimiser == "adamw":
            options |= {"betas": (settings.momentum, 0.999), "eps": settings.epsilon}
            self.optimiser: Any = torch.optim.AdamW(
                groups, fused=self.device.type != "mps", **options
            )
        else:
            options |= {"momentum": settings.momentum, "nesterov": settings.optimiser == "sgd"}
            self.optimiser = torch.optim.SGD(groups, **options)
        if "optimiser" in self.state:
            self.optimiser.load_state_dict(self.state["optimiser"])
        return self.optimiser

    def on_train_epoch_start(self) -> None:
        self.network.train()

    def training_step(self, batch: Batch, index: int) -> torch.Tensor:
        step = len(self.state["history"]) * self.job.steps_per_epoch + index
        rate = learning_rate(self.job.settings, (step + 0.5) / self.job.steps)
        for group in self.optimiser.param_groups:
            group["lr"] = rate * group["rate_share"]
        loss = self.network.measure(self.network(batch), batch)["loss"]
        self.losses.append(loss.detach())
        self.advance(1)
        return loss

    def on_train_epoch_end(self) -> None:
        history, settings = self.state["history"], self.job.settings
        scores = {"train_loss": torch.stack(self.losses).mean().item(), **self._validate()}
        self.losses.clear()
        if not all(map(math.isfinite, scores.values())):
            raise InputError(
                f"Expected a finite loss, and {self.job.name} diverged in epoch "
                f"{len(history) + 1}. Lower its learning_rate in params.yaml."
            )
        history.append({"epoch": len(history) + 1, **scores})
        weights = {name: value.cpu().clone() for name, value in self.network.state_dict().items()}
        if kept_epoch(history, settings) == len(history):
            self.state["kept"] = weights
        self.state = {"history": history, "kept": self.state["kept"]}
        if _is_finished(history, settings):
            self.trainer.should_stop = True
        else:
            self.state |= {"network": weights, "optimiser": self.optimiser.state_dict()}
        write_json(self.checkpoint.with_name(self.job.name + curves.SUFFIX), history)
        # Through a file object, a full disk is an ordinary OSError.
        with atomic(self.checkpoint) as unfinished, unfinished.open("wb") as file:
            torch.save(self.state, file)

    @torch.no_grad()
    def _validate(self) -> dict[str, float]:
        self.network.eval()
        totals: dict[str, float] = defaultdict(float)
        self._reseed("validation")  # composed examples are then the same in every epoch
        for batch in self.job.validation.batches(self.job.settings.batch_size):
            batch = {name: value.to(self.device) for name, value in batch.items()}
            share = len(next(iter(batch.values()))) / len(self.job.validation)
            for name, value in self.network.measure(self.network(batch), batch).items():
                totals[f"validation_{name}"] += value.item() * share
        return totals


def learning_rate(settings: Training, share_done: float) -> float:
    if settings.schedule == "constant":
        return settings.learning_rate
    if settings.schedule == "step":
        steps = int(share_done * settings.epochs) // STEP_EPOCHS
        return max(STEP_FLOOR, settings.learning_rate * STEP_FACTOR**steps)
    if settings.schedule == "inverse":
        finished = range(1, int(share_done * settings.epochs) + 1)
        slowing = math.prod(1 + INVERSE_RATE * epoch for epoch in finished) ** INVERSE_POWER
        return settings.learning_rate / slowing
    warm_up = min(1, share_done / WARM_UP_SHARE)
    return settings.learning_rate * warm_up * (1 + math.cos(math.pi * share_done)) / 2


def kept_epoch(history: History, settings: Training) -> int:
    if settings.keep_epoch == "best_loss":
        return int(min(history, key=lambda row: row["validation_loss"])["epoch"])
    if settings.keep_epoch == "best_accuracy":
        return int(max(history, key=lambda row: row["validation_accuracy"])["epoch"])
    return len(history)
