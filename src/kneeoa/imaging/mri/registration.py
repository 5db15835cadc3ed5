"""Carrying a mask from one series of a visit to another, past the movement between them."""

from dataclasses import dataclass
from io import BytesIO

import numpy as np
import SimpleITK as sitk
from scipy.ndimage import find_objects

from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.volumes import Volume, as_image
from kneeoa.imaging.mri.placing import resample_labels

MARGIN_MM = 15
MAX_SHIFT_MM, MAX_TURN_DEGREES = 12, 10  # a knee in a coil cannot move further
SAMPLES = 30_000
FAILED = "registration failed"


@dataclass(frozen=True)
class Drawn:
    """A mask and its scan, cut down to the joint."""

    image: np.ndarray
    labels: np.ndarray
    affine: np.ndarray

    @classmethod
    def around_joint(cls, scan: Volume, labels: np.ndarray) -> "Drawn":
        [tight], margins = find_objects((labels > 0).view(np.uint8)), MARGIN_MM / scan.spacing_mm
        box = tuple(
            slice(max(0, int(axis.start - margin)), int(axis.stop + margin))
            for axis, margin in zip(tight, margins, strict=True)
        )
        affine = scan.affine.copy()
        affine[:, 3] = scan.affine @ [*(axis.start for axis in box), 1]
        return cls(scan.voxels[0][box].astype(np.float32), labels[box], affine)

    def packed(self) -> bytes:
        np.savez_compressed(file := BytesIO(), **vars(self))
        return file.getvalue()


def carry(drawn: Drawn, onto: Volume) -> tuple[np.ndarray, float]:
    """The labels on the other series' grid, and how far the joint had moved, in millimetres."""
    moving = as_image(drawn.image, drawn.affine)
    fixed = as_image(onto.voxels[0].astype(np.float32), onto.affine)
    motion = sitk.Euler3DTransform()
    motion.SetCenter((drawn.affine @ [*(np.array(drawn.image.shape) - 1) / 2, 1])[:3].tolist())
    method = sitk.ImageRegistrationMethod()
    method.SetMetricAsMattesMutualInformation(64)
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentage(min(1, SAMPLES / fixed.GetNumberOfPixels()), seed=1)
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(1, 0.02, 100, gradientMagnitudeTolerance=1e-8)
    method.SetOptimizerScales([1600] * 3 + [1] * 3)  # a radian moves the joint's edge 40 mm
    method.SetShrinkFactorsPerLevel([1, 1])
    # With less smoothing, mutual information is drawn to wherever the two grids line up.
    method.SetSmoothingSigmasPerLevel([3, 1.5])
    method.SetInitialTransform(motion, inPlace=True)
    method.SetNumberOfWorkUnits(1)  # with more, the answer varies from run to run
    try:
        method.Execute(fixed, moving)
    except RuntimeError as error:
        raise BadImage(FAILED, "expected the two series to overlap in the patient") from error
    turn, shift = np.linalg.norm(np.reshape(motion.GetParameters(), (2, 3)), axis=1)
    if shift > MAX_SHIFT_MM or np.degrees(turn) > MAX_TURN_DEGREES:
        raise BadImage(FAILED, f"the knee would have moved {shift:.0f} mm between the series")
    return resample_labels(drawn.labels, drawn.affine, onto, motion), float(shift)
