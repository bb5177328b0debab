"""The mesh's Fourier transform is numpy's, with the same bits on any ranks and any device."""

import subprocess

import numpy as np
import pytest
from harness import BINARY, MPIRUN, TIMEOUT, environment, on_one_core, skip_unless

DRIVER = BINARY.parent / "tests/fft_driver"
ALL = (9999,) * 3

# Sizes, and the highest frequencies that are kept. Each radix comes first and last, along x too.
CASES = [
    ((4, 4, 4), ALL),
    ((6, 10, 8), ALL),
    ((32, 18, 12), ALL),
    ((20, 30, 16), (7, 11, 5)),
    ((144, 6, 50), (57, 2, 19)),
    ((160, 54, 4), ALL),
    ((250, 4, 64), (0, 1, 0)),
    ((2048, 4, 6), ALL),
    ((4, 6, 2048), ALL),
    ((6, 1944, 4), ALL),
]


def values_for(size):
    return np.random.default_rng(size).normal(size=size[::-1]).astype(np.float32).astype(float)


def transformed(directory, device="cpu", rows=1, columns=1):
    """For each case, what the driver has made in double and in mixed precision."""
    skip_unless(DRIVER.exists(), DRIVER)
    paths = [directory / f"case{number}" for number in range(len(CASES))]
    for path, (size, highest) in zip(paths, CASES, strict=True):
        np.concatenate([size, highest, values_for(size).ravel()]).tofile(path)
    launcher = [*on_one_core(), MPIRUN, "-n", rows * columns] if rows * columns > 1 else []
    words = [str(word) for word in (*launcher, DRIVER, device, rows, *paths)]
    subprocess.run(words, env=environment(), check=True, timeout=TIMEOUT)
    return [
        np.fromfile(path)[6 + np.prod(size) :].reshape(2, -1)
        for path, (size, _) in zip(paths, CASES, strict=True)
    ]


@pytest.fixture(scope="module")
def on_one_rank(tmp_path_factory):
    return transformed(tmp_path_factory.mktemp("fft"))


def by_numpy(size, highest):
    """The first of the values also serve as the filter."""
    values = values_for(size)
    modes = np.fft.rfftn(values)
    frequencies = [np.rint(np.fft.fftfreq(n) * n) for n in size]
    frequencies[0] = frequencies[0][: size[0] // 2 + 1]
    kept = np.ix_(*(np.abs(frequencies[k]) <= highest[k] for k in (2, 1, 0)))
    filtered = np.zeros_like(modes)
    filtered[kept] = modes[kept] * values.ravel()[: modes[kept].size].reshape(modes[kept].shape)
    return modes[kept], np.fft.ifftn(filtered, axes=(0, 1)) * size[1] * size[2]


def back_along_x(planes, points):
    """The filter is not symmetric, so the modes that should be real are not. Half a transform of
    complex numbers turns their imaginary parts into a constant on the even and odd points."""
    values = np.fft.irfft(planes, points) * points
    first, last = planes[..., :1].imag, planes[..., -1:].imag
    values[..., 0::2] -= first + last
    values[..., 1::2] += first - last
    return values


def test_the_transform_is_numpys(on_one_rank):
    for (size, highest), results in zip(CASES, on_one_rank, strict=True):
        modes, planes = by_numpy(size, highest)
        values = back_along_x(planes, size[0]).ravel()
        for result, tolerance in zip(results, (3e-15, 1e-6), strict=True):
            found, twice = np.split(result, [2 * modes.size])
            apart, together = twice.reshape(2, -1)
            scale = np.sqrt(values.size * modes.size)
            assert np.linalg.norm(found.view(complex) - modes.ravel()) < tolerance * scale
            assert np.linalg.norm(apart - values) < 2 * tolerance * np.linalg.norm(values), size
            assert apart.tobytes() == together.tobytes()


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (1, 5), (3, 2)])
def test_any_grid_and_device_gives_the_same_bits(device, on_one_rank, tmp_path, rows, columns):
    results = transformed(tmp_path, device, rows, columns)
    assert [each.tobytes() for each in results] == [each.tobytes() for each in on_one_rank]
