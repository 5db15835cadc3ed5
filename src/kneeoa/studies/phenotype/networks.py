"""The 3D DenseNet classifier, and its adversarial adaptation (ADDA; Tzeng et al. 2017)."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from monai.losses import FocalLoss
from monai.networks.nets import DenseNet
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from kneeoa.learning.augment import random_contrast, random_motion, random_tones
from kneeoa.learning.devices import choose_device
from kneeoa.learning.predict import predict
from kneeoa.learning.saved import load_weights
from kneeoa.learning.task import Batch, Examples, Network
from kneeoa.runtime.shards import Shard
from kneeoa.studies.phenotype.settings import ClassifierSettings

KIND = "phenotype"
TURN, SHIFT, CONTRAST = 0.08, 0.06, 0.1
STATISTICS_BATCH = 8
# Half of each class, where a third are positive as in the source.
SUREST_NEGATIVE, SUREST_POSITIVE = 1 / 3, 1 / 6


class Classifier(Network):
    def __init__(self, settings: ClassifierSettings) -> None:
        super().__init__()
        self.layers = DenseNet(3, 1, 1, settings.stem, settings.growth, settings.blocks)
        self.layers.to(memory_format=torch.channels_last_3d)
        self.loss, self.tone_jitter = FocalLoss(gamma=settings.focal_gamma), settings.tone_jitter

    @property
    def head(self) -> nn.Linear:
        return self.layers.class_layers.out

    def encode(self, images: Tensor) -> Tensor:
        volumes = images.float()[:, None].contiguous(memory_format=torch.channels_last_3d)
        return self.layers.features(volumes).relu().mean((2, 3, 4))

    def forward(self, batch: Batch) -> Batch:
        images = batch["image"].float()
        if self.training:
            images = random_contrast(random_tones(_moved(images), self.tone_jitter), CONTRAST)
        features = self.encode(images)
        return {"logit": self.head(features)[:, 0], "features": features}

    def measure(self, outputs: Batch, batch: Batch) -> Batch:
        logit, label = outputs["logit"].float(), batch["label"]
        accuracy = ((logit > 0) == label).float().mean()
        return {"loss": self.loss(logit[:, None], label[:, None]), "accuracy": accuracy}

    @torch.no_grad()
    def reestimate(self, scans: Examples) -> Self:
        """Replace the batch-norm statistics with those of these scans. No weight changes."""
        device = torch.device(choose_device())
        batches = (batch["image"].float()[:, None] for batch in scans.batches(STATISTICS_BATCH))
        torch.optim.swa_utils.update_bn(batches, self.to(device).layers.features, device)
        return self.cpu().eval()


def _moved(images: Tensor) -> Tensor:
    grid = random_motion(images, TURN, SHIFT)
    return functional.grid_sample(images[:, None], grid, "bilinear", "border", False)[:, 0]


def load_classifier(path: Path) -> tuple[Classifier, dict[str, Any]]:
    weights, description = load_weights(path, KIND)
    network = Classifier(ClassifierSettings(**description["classifier"]))
    network.load_state_dict(weights)
    return network.eval(), description


class Adaptation(Network):
    """A copy of the source encoder learns to pass its target features off as the source's.

    The discriminator is as content when the classes swap places. So the scans at either end of the
    unadapted model's ranking are anchored to the class that it guessed.
    """

    def __init__(self, source: Path, target: Examples, source_features: np.ndarray) -> None:
        super().__init__()
        self.classifier, description = load_classifier(source)
        self.settings = ClassifierSettings(**description["classifier"])
        logits = predict(self.classifier, target, STATISTICS_BATCH)["logit"]
        low, high = np.quantile(logits, [SUREST_NEGATIVE, 1 - SUREST_POSITIVE])
        self.guesses = nn.Buffer(torch.from_numpy(1.0 * (logits > high) - (logits < low)).float())
        if self.settings.batch_norm == "reestimated":
            self.classifier.reestimate(target)
        self.classifier.head.requires_grad_(False)
        features, width = self.classifier.head.in_features, self.settings.discriminator_width
        self.discriminator = nn.Sequential(
            nn.Linear(features, width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, 1),
        )
        # On a common scale the discriminator learns in a few steps, and so stays ahead.
        self.centre = nn.Buffer(torch.from_numpy(source_features.mean(axis=0)))
        self.spread = float(source_features.std(axis=0).mean()) or 1.0

    def rate_shares(self) -> list[tuple[nn.Module, float]]:
        return [(self.discriminator, 1), (self.classifier, self.settings.encoder_rate_share)]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.settings.batch_norm == "reestimated":
            self.classifier.eval()  # statistics of two scans would give the domain away
        return self

    def forward(self, batch: Batch) -> Batch:
        images = batch["image"].float()
        encoded = self.classifier.encode(_moved(images) if self.training else images)
        features = (encoded - self.centre) / self.spread
        # Each player's loss must reach its own weights only.
        frozen = {name: weight.detach() for name, weight in self.discriminator.named_parameters()}
        return {
            "source": self.discriminator((batch["source_features"] - self.centre) / self.spread),
            "target": self.discriminator(features.detach()),
            "disguised": functional_call(self.discriminator, frozen, features),
            "logit": self.classifier.head(encoded)[:, 0],
        }

    def measure(self, outputs: Batch, batch: Batch) -> Batch:
        signs = {"source": -1, "target": 1, "disguised": -1}
        losses = [
            functional.softplus(sign * outputs[name].float()).mean() for name, sign in signs.items()
        ]
        guesses = self.guesses[batch["target_place"]]  # 1, -1, or 0 for none
        anchor = (functional.softplus(-guesses * outputs["logit"].float()) * guesses.abs()).mean()
        return {"loss": torch.stack(losses).sum() + self.settings.anchor_weight * anchor}


def with_target_scans(batch: Batch, crops: Shard, rows: np.ndarray) -> Batch:
    """Beside a batch of source features, as many target scans. It has no way to a label."""
    count = len(batch["source_features"])
    drawn = torch.randperm(len(rows)).repeat(count // len(rows) + 1)[:count]
    return batch | {"image": torch.from_numpy(crops[rows[drawn.numpy()]]), "target_place": drawn}
