from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from kneeoa.learning import devices
from kneeoa.learning.activation import grad_cam
from kneeoa.learning.predict import predict
from kneeoa.learning.saved import load_weights, save_network
from kneeoa.learning.settings import Training
from kneeoa.learning.task import Examples, Network
from kneeoa.learning.trainer import Job, fit, kept_epoch, learning_rate
from kneeoa.runtime.errors import InputError


class Line(Network):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(2, 16), nn.BatchNorm1d(16), nn.Dropout(0.1), nn.Linear(16, 1)
        )

    def forward(self, batch):
        return {"y": self.layers(batch["x"])[:, 0]}

    def measure(self, outputs, batch):
        return {"loss": nn.functional.mse_loss(outputs["y"], batch["y"])}


def job(validation_sign=1, **changes):
    x = np.random.default_rng(0).normal(size=(162, 2)).astype(np.float32)
    y = 2 * x[:, 0] - x[:, 1]
    y[129:] *= validation_sign
    settings = {
        "epochs": 6, "batch_size": 16, "learning_rate": 0.02, "weight_decay": 0.01,
        "optimiser": "adamw", "schedule": "cosine", "keep_epoch": "best_loss",
    } | changes  # fmt: skip
    parts = (Examples({"x": x, "y": y}, rows) for rows in np.split(np.arange(162), [129]))
    return Job("line", Line, *parts, Training(**settings))


class Killed(Exception):
    pass


def test_it_learns_a_planted_line_and_the_seed_decides_the_weights():
    found = [
        predict(fit(job(), seed, Path(f"{i}"))[0], job().validation)["y"]
        for i, seed in enumerate([1, 1, 2])
    ]
    assert np.corrcoef(found[0], job().validation.arrays["y"][129:])[0, 1] > 0.99
    assert np.array_equal(found[0], found[1])
    assert not np.array_equal(found[0], found[2])


def test_a_killed_run_resumes_from_its_last_epoch_to_the_same_weights():
    whole, history = fit(job(), 1, Path("whole"))
    per_epoch, steps = job().steps_per_epoch, []

    def counted(limit):
        def count(batch):
            steps.append(1)
            if len(steps) > limit:
                raise Killed
            return batch

        steps.clear()
        return replace(job(), train=replace(job().train, compose=count))

    with pytest.raises(Killed):
        fit(counted(3.5 * per_epoch), 1, Path("killed"))
    resumed, resumed_history = fit(counted(999), 1, Path("killed"))
    assert len(steps) == 3 * per_epoch
    assert resumed_history == history
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
    fit(counted(0), 1, Path("killed"))
    assert not steps


def test_patience_stops_a_network_that_no_longer_improves():
    assert len(fit(job(validation_sign=-1, learning_rate=0.003, patience=2), 1, Path())[1]) == 3


def test_balanced_sampling_draws_a_rare_class_half_of_the_time():
    rare = np.arange(2000) < 100
    batches = Examples({"rare": rare}, np.arange(2000), classes=rare).batches(2000, True)
    torch.manual_seed(0)
    assert next(batches)["rare"].float().mean() == pytest.approx(0.5, abs=0.04)


def test_the_inverse_schedule_compounds_as_the_phenotype_paper_writes_it():
    settings = job(epochs=100, schedule="inverse", learning_rate=1.0).settings
    assert learning_rate(settings, 0.5) == pytest.approx(0.76, abs=0.01)


def test_the_kept_epoch_is_the_one_returned():
    contrary = job(validation_sign=-1, learning_rate=0.003)
    network, history = fit(contrary, 1, Path("."))
    errors = predict(network, contrary.validation)["y"] - contrary.validation.arrays["y"][129:]
    assert kept_epoch(history, contrary.settings) == 1
    assert np.mean(errors**2) == pytest.approx(history[0]["validation_loss"], rel=1e-5)


def test_divergence_is_an_error_not_a_result():
    with pytest.raises(InputError, match="diverged in epoch 1"):
        fit(job(learning_rate=1e30), 1, Path("."))


def test_the_best_device_is_chosen_and_a_gpu_gets_mixed_precision(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert (devices.choose_device(), devices.choose_precision("mps")) == ("mps", "16-mixed")
    Path("local.toml").write_text('device = "cuda"')
    with pytest.raises(InputError, match="asks for device cuda"):
        devices.choose_device()


def test_a_saved_network_comes_back_whole():
    network = Line()
    save_network(network, Path("line.safetensors"), "line", {"simulated": True})
    weights, description = load_weights(Path("line.safetensors"), "line")
    torch.testing.assert_close(weights, dict(network.state_dict()))
    assert description == {"format_version": 2, "kind": "line", "simulated": True}
    with pytest.raises(InputError, match="Expected a finder"):
        load_weights(Path("line.safetensors"), "finder")


def test_grad_cam_lights_only_the_place_that_raises_the_score():
    features = torch.zeros(1, 2, 4, 4)
    features[0, 0, 1, 2] = features[0, 1, 3, 0] = 1
    heat = grad_cam(features, lambda f: f.mean((2, 3)) @ torch.tensor([1.0, -1.0]), (4, 4))
    assert np.argwhere(heat[0] > 0).tolist() == [[1, 2]]
