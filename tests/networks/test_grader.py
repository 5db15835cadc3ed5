"""The grader's strips, its ensemble, and its stored forms."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import timm
import torch
from pydantic import ValidationError
from safetensors.torch import save_file
from scipy.special import softmax
from support.repository import PROJECT

from kneeoa.imaging.joint import LATERAL_CORNER, MEDIAL_CORNER
from kneeoa.imaging.views import local_contrast
from kneeoa.networks.calibration import best_shares, best_temperature
from kneeoa.networks.grader import Grader, chosen_grade, load_grader, save_grader
from kneeoa.networks.strip import StripDesign, StripNetwork, cut_strips
from kneeoa.networks.train_grader import EnsembleSettings
from kneeoa.runtime.params import read_yaml
from kneeoa.tables.schema import POINTS

WINDOWS = torch.rand(2, 200, 200, generator=torch.Generator().manual_seed(0))


def design(name="resnet18", **changes):
    backbone = {"name": name, "stages": 2, "imagenet": False}
    return StripDesign(backbone=backbone, columns=64, rows=32, **changes)


def level_knees(count=2):
    """Tibias 100 pixels wide, about column 100."""
    points = np.zeros((count, POINTS), complex)
    points[:, LATERAL_CORNER], points[:, MEDIAL_CORNER] = 50 + 100j, 150 + 100j
    return points


def test_a_gap_leaves_out_the_middle_and_keeps_both_margins():
    columns = (torch.arange(200) + 0.5).expand(1, 200, 200)
    seen = cut_strips(columns, level_knees(1), design(gap=0.5))[0, 0].numpy()
    step = 61 / 64
    expected = np.r_[39:69.5:step, 130.5:161:step] + step / 2
    np.testing.assert_allclose(seen, expected, atol=1e-3)


def test_evened_contrast_shows_a_faint_edge_whatever_the_shading():
    edge = torch.zeros(1, 40, 120)
    edge[:, :, 60:] = 0.05
    shaded = edge + torch.linspace(0, 1, 120)
    plain, evened = (local_contrast(image, 9)[0, 20] for image in (edge, shaded))
    assert evened[60] - evened[59] > evened[20:50].abs().max() + 2
    assert np.corrcoef(plain[20:100], evened[20:100])[0, 1] > 0.999


def test_a_saved_ensemble_weighs_its_networks_and_ranks_surgery_by_the_first():
    designs = design(), design(gap=0.4, even_contrast=True)
    grader = Grader([StripNetwork(one) for one in designs]).eval()
    grader.shares.copy_(torch.tensor([0.25, 0.5]))
    first, second = (
        network({"strip": cut_strips(WINDOWS, level_knees(), network.design)})
        for network in grader.networks
    )
    save_grader(grader, Path("grader.safetensors"), {})
    found = load_grader(Path("grader.safetensors"))[0](WINDOWS, level_knees())
    torch.testing.assert_close(found["logits"], first["logits"] / 4 + second["logits"] / 2)
    torch.testing.assert_close(found["tkr"], first["tkr"])


@pytest.mark.parametrize("name", ["resnet18", "efficientnet_b0"])
def test_a_grader_of_format_1_gives_what_it_gave(name):
    """That format held one network, with every block that timm builds."""
    network = StripNetwork(design(name)).eval()
    network.trunk.stages = timm.create_model(name, features_only=True, out_indices=[2]).eval()
    network.temperature.fill_(1.3)
    stored = design(name).model_dump(include={"backbone", "columns", "rows"})
    header = {"format_version": 1, "kind": "KL grader", "design": stored}
    weights = {key: value.contiguous() for key, value in network.state_dict().items()}
    save_file(weights, "old.safetensors", {"kneeoa": json.dumps(header)})
    grader, facts = load_grader(Path("old.safetensors"))
    expected = network({"strip": cut_strips(WINDOWS, level_knees(), network.design)})
    for output, values in grader(WINDOWS, level_knees()).items():
        torch.testing.assert_close(values, expected[output])
    assert facts["window_size"] == 288


def test_calibration_finds_a_planted_temperature():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (5000, 5))
    grades = rng.multinomial(1, softmax(logits, axis=1)).argmax(axis=1)
    assert best_temperature(1.7 * logits, pd.Series(grades)) == pytest.approx(1.7, rel=0.05)


def test_shares_find_planted_weights_and_leave_out_a_network_of_noise():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (5000, 5, 3))
    grades = rng.multinomial(1, softmax(logits @ [0.7, 0.3, 0], axis=1)).argmax(axis=1)
    assert best_shares(logits, pd.Series(grades)) == pytest.approx([0.7, 0.3, 0], abs=0.04)


def test_the_grade_is_the_likeliest_that_agrees_with_the_chance_of_osteoarthritis():
    chances = np.array([[0.4, 0.05, 0.2, 0.3, 0.05], [0.3, 0.25, 0.45, 0, 0], [0, 0.6, 0.4, 0, 0]])
    assert chosen_grade(chances).tolist() == [3, 0, 1]


def test_two_networks_cannot_share_a_name_and_so_a_checkpoint():
    [member] = read_yaml(PROJECT / "params.yaml")["ensemble"]["networks"]
    with pytest.raises(ValidationError, match="a name of its own"):
        EnsembleSettings(networks=[member, member])
