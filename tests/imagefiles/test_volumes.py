import random
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import Dataset
from support.handmade import archive, dataset, noise, save

from kneeoa.imagefiles.faults import BadImage
from kneeoa.imagefiles.volumes import read_volume

# echo, right to left, superior to inferior, anterior to posterior
TRUTH = noise(shape=(3, 5, 8, 6))
TIMES = (10.0, 20.0, 30.0)
SAGITTAL = [0, 1, 0, 0, 0, -1]
AFFINE = [[3, 0, 0, -40], [0, 0, 0.4, 10], [0, -0.5, 0, 20], [0, 0, 0, 1]]


def slices(**tags):
    return [
        dataset(
            TRUTH[echo, x],
            **{
                "Modality": "MR", "SeriesInstanceUID": "1.2.3", "EchoTime": TIMES[echo],
                "SeriesDescription": "SAG_T2_MAP_RIGHT", "PixelSpacing": [0.5, 0.4],
                "ImagePositionPatient": [-40 + 3 * x, 10, 20], "ImageOrientationPatient": SAGITTAL,
            } | tags,
        )
        for echo, x in product(range(3), range(5))
    ]  # fmt: skip


def folder(images):
    for number, image in enumerate(random.Random(0).sample(images, len(images))):
        save(image, f"series/{number:03}")
    return Path("series")


def assert_is_truth(volume):
    np.testing.assert_array_equal(volume.voxels, TRUTH)
    np.testing.assert_allclose(volume.affine, AFFINE)
    assert (volume.side, volume.echo_times_ms) == ("right", TIMES)


def test_classic_slices_in_any_order_loose_or_archived():
    path = folder(slices())
    assert_is_truth(read_volume(path))
    members = {f"./{file.name}": file.read_bytes() for file in path.iterdir()}
    assert_is_truth(read_volume(archive("a.tar.gz", members)))


def test_copies_maps_and_a_reference_image_are_set_aside():
    images = slices()
    fitted = slices(ImageType=["DERIVED", "PRIMARY", "T2 MAP"], EchoTime=0)[:5]
    reference = slices(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])[0]
    assert_is_truth(read_volume(folder([*images, images[3], *fitted, reference])))


def test_echoes_without_times_are_told_apart_by_number():
    images = slices(EchoTime=None)
    for number, image in enumerate(images):
        image.EchoNumbers = number // 5 + 1
    volume = read_volume(folder(images))
    np.testing.assert_array_equal(volume.voxels, TRUTH)
    assert volume.echo_times_ms is None


def test_enhanced_multi_frame():
    def item(**tags):
        group = Dataset()
        group.update(tags)
        return [group]

    order = random.Random(0).sample(list(product(range(3), range(5))), 15)
    image = dataset(np.array([TRUTH[index] for index in order]), Modality="MR")
    image.SharedFunctionalGroupsSequence = item(
        PixelMeasuresSequence=item(PixelSpacing=[0.5, 0.4]),
        PlaneOrientationSequence=item(ImageOrientationPatient=SAGITTAL),
        FrameAnatomySequence=item(FrameLaterality="R"),
    )
    image.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=[-40 + 3 * x, 10, 20]),
            MREchoSequence=item(EffectiveEchoTime=TIMES[echo]),
        )[0]
        for echo, x in order
    ]
    assert_is_truth(read_volume(save(image, "scan")))


def itk_image():
    image = sitk.GetImageFromArray(TRUTH[0])
    image.SetSpacing((0.4, 0.5, 3))
    image.SetOrigin((-40, 10, 20))
    image.SetDirection((0, 0, 1, 1, 0, 0, 0, -1, 0))
    return image


@pytest.mark.parametrize("suffix", ["nii.gz", "nii", "nrrd", "mha", "mhd"])
def test_every_storage_order_gives_one_orientation(suffix):
    for letters in product("LR", "AP", "SI"):
        for code in permutations(letters):
            sitk.WriteImage(sitk.DICOMOrient(itk_image(), "".join(code)), f"knee_left.{suffix}")
            volume = read_volume(Path(f"knee_left.{suffix}"))
            np.testing.assert_array_equal(volume.voxels, TRUTH[:1])
            np.testing.assert_allclose(volume.affine, AFFINE, atol=1e-4)
            assert volume.side == "left"


def test_medial_comes_first_for_either_knee():
    path = folder(slices())
    # A right knee's medial side is towards the patient's left.
    np.testing.assert_array_equal(read_volume(path).medial_first()[:, 0], TRUTH[:, -1])
    np.testing.assert_array_equal(read_volume(path, "left").medial_first()[:, 0], TRUTH[:, 0])


@pytest.mark.parametrize(
    ("images", "reason"),
    [
        (lambda: slices()[1:], "missing or repeated slices"),
        (lambda: slices()[:2] + slices()[3:5], "missing or repeated slices"),
        (lambda: slices() + slices(), "missing or repeated slices"),
        (lambda: slices() + slices(SeriesInstanceUID="1.2.4"), "several series"),
        (lambda: slices(PixelSpacing=None), "no pixel spacing"),
        (lambda: slices(ImagePositionPatient=None), "orientation unknown"),
        (lambda: slices(SeriesDescription="T2 map"), "side unknown"),
        (lambda: slices(Laterality="L"), "side unknown"),
    ],
)
def test_a_series_that_cannot_be_trusted_is_refused(images, reason):
    with pytest.raises(BadImage, match=reason):
        read_volume(folder(images()))


def test_a_volume_file_without_geometry_is_not_given_a_default():
    header = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\n\n"
    Path("left.nrrd").write_text(header + "12345678")
    with pytest.raises(BadImage, match="no pixel spacing"):
        read_volume(Path("left.nrrd"))
    sitk.WriteImage(itk_image(), "left.nii")
    data = Path("left.nii").read_bytes()
    Path("left.nii").write_bytes(data[:252] + bytes(4) + data[256:])  # qform and sform codes
    with pytest.raises(BadImage, match="orientation unknown"):
        read_volume(Path("left.nii"))


@pytest.mark.parametrize("name", ["left.nii", "left.nii.gz", "left.nrrd", "left.mha"])
def test_a_truncated_volume_file_is_refused(name):
    sitk.WriteImage(itk_image(), name)
    Path(name).write_bytes(Path(name).read_bytes()[:-60])
    with pytest.raises(BadImage, match="truncated"):
        read_volume(Path(name))


def test_real_series(real_data):
    with pytest.raises(BadImage, match="side unknown"):
        read_volume(real_data / "mri/t2-knee")
    knee = read_volume(real_data / "mri/t2-knee", "right")
    assert knee.voxels.shape == (8, 24, 256, 256)
    assert (np.diff(knee.voxels[1:].mean(axis=(1, 2, 3))) < 0).all()
    vials = read_volume(real_data / "mri/t2-vials", "right")
    assert vials.echo_times_ms == tuple(range(10, 330, 10))


def test_a_real_mask_has_its_anatomy_where_the_axes_say(real_data):
    mask = read_volume(real_data / "mri/dess-right-labels.nrrd")
    voxels = mask.medial_first()[0]
    medial, lateral, femur, tibia, patella = (
        np.argwhere(voxels == n).mean(0) for n in (2, 3, 5, 6, 7)
    )
    assert medial[0] < lateral[0]
    assert femur[1] < tibia[1]
    assert patella[2] < femur[2]
    assert mask.spacing_mm == pytest.approx([0.7, 0.365, 0.365], abs=1e-3)
