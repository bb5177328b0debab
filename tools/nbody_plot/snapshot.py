"""Reads a snapshot, checkpoint or input in blocks, so that memory does not grow with its size."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from nbody_common.command import Refusal
from numpy.typing import NDArray

Array = NDArray[Any]

MEGAPARSEC = 3.085678e24  # cm

ROWS_AT_ONCE = 1_000_000
SAMPLE = 50_000
MOST_COMPRESSION = 1100  # deflate reaches 1032


@dataclass(frozen=True)
class Particles:
    position: Array
    mass: Array
    species: Array

    def __len__(self) -> int:
        return len(self.mass)

    def __getitem__(self, which: Array | slice) -> "Particles":
        return Particles(self.position[which], self.mass[which], self.species[which])

    @staticmethod
    def join(parts: list["Particles"]) -> "Particles":
        return Particles(
            np.concatenate([part.position for part in parts]),
            np.concatenate([part.mass for part in parts]),
            np.concatenate([part.species for part in parts]),
        )


@dataclass(frozen=True)
class Survey:
    """What one pass over a snapshot finds."""

    count: int
    kinds: Array  # of species
    sample: Particles  # in random order, so that its head is a sample too


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r") as file:
            yield file
    except (OSError, KeyError, ValueError, TypeError, IndexError, RuntimeError) as error:
        raise Refusal(
            f"{path} is damaged or no file of nbody's ({error}); check it with nbody info"
        ) from error


def _read(group: h5py.Group, name: str, rows: slice = slice(None)) -> Array:
    """A plain dataset, or the last frame of a time series."""
    item = group[name]
    return np.asarray(item["value"][-1, rows] if isinstance(item, h5py.Group) else item[rows])


def _check_shape(group: h5py.Group, name: str, *allowed: tuple[int, ...]) -> None:
    """A few bytes can declare any size, so this goes before any reading."""
    item = group[name]
    shape = item["value"].shape[1:] if isinstance(item, h5py.Group) else item.shape
    if shape not in allowed:
        raise ValueError(f"{name} has shape {list(shape)}, and not {list(allowed[0])}")


def _count_rows(group: h5py.Group) -> int:
    position = group["position"]
    values = position["value"] if isinstance(position, h5py.Group) else position
    rows = int(values.shape[-2])
    _check_shape(group, "position", (rows, 3))
    for name in {"mass", "species"} & set(group):
        _check_shape(group, name, (rows,))
    room = values.id.get_storage_size() * (MOST_COMPRESSION if values.compression else 1)
    if rows == 0 or room < 3 * rows * values.dtype.itemsize:
        raise ValueError(f"position declares {rows:,} rows, and the file does not hold them")
    return rows


def _read_edges(group: h5py.Group) -> Array | None:
    if "edges" not in group["box"] or "periodic" not in str(group["box"].attrs["boundary"]).lower():
        return None
    _check_shape(group, "box/edges", (3, 3), (3,))
    edges = _read(group, "box/edges").astype(float)
    edges = np.diag(edges) if edges.ndim == 1 else edges
    if not np.isfinite(edges).all() or np.linalg.matrix_rank(edges) < 3:
        raise ValueError("the box's edges span no volume")
    return edges


def _unit_of(item: h5py.Group | h5py.Dataset) -> str:
    values = item["value"] if isinstance(item, h5py.Group) else item
    unit = values.attrs.get("unit", item.attrs.get("unit", ""))
    return unit.decode(errors="replace") if isinstance(unit, bytes) else str(unit)


def _cosmic_length_unit(length: str, velocity: str, hubble: float) -> str:
    """Files have its true size, in which a reader would not know Mpc/h."""
    if velocity != "100000 cm s-1" or not length.endswith(" cm"):
        return length
    for name, megaparsecs in (("Mpc", 1), ("kpc", 1e-3)):
        if np.isclose(hubble, 100 * megaparsecs, rtol=1e-4):
            return f"{name}/h"
        if np.isclose(float(length.split()[0]), MEGAPARSEC * megaparsecs, rtol=1e-4):
            return name
    return length


class Snapshot:
    """The particles of one file, or those of some species."""

    def __init__(self, path: Path, species: list[int] | None = None) -> None:
        self.path = path
        self.species = species
        with _opened(path) as file:
            group = file["particles/all"]
            position = group["position"]
            is_series = isinstance(position, h5py.Group)
            self.rows = _count_rows(group)
            self.step = int(position["step"][-1]) if is_series else 0
            self.time = float(position["time"][-1]) if is_series else 0.0
            self.edges = _read_edges(group)
            parameters = file["parameters/nbody"].attrs if "parameters/nbody" in file else {}
            self.is_metal = "metal" in str(parameters.get("units"))
            self.length_unit = _unit_of(position)
            self.is_cosmological = "omega_matter" in parameters and self.edges is not None
            if self.is_cosmological and "velocity" in group:
                self.length_unit = _cosmic_length_unit(
                    self.length_unit, _unit_of(group["velocity"]), parameters.get("hubble", 0)
                )

    def _read_block(self, start: int) -> Particles:
        rows = slice(start, start + ROWS_AT_ONCE)
        with _opened(self.path) as file:
            group = file["particles/all"]
            position = _read(group, "position", rows).astype(float, copy=False)
            if not np.isfinite(position).all():
                raise ValueError("a position is not finite")
            count = len(position)
            block = Particles(
                position,
                _read(group, "mass", rows) if "mass" in group else np.ones(count),
                _read(group, "species", rows) if "species" in group else np.zeros(count, int),
            )
        return block[np.isin(block.species, self.species)] if self.species else block

    @cached_property
    def _only_block(self) -> Particles:
        return self._read_block(0)

    def blocks(self) -> Iterator[Particles]:
        found = False
        for start in range(0, self.rows, ROWS_AT_ONCE):
            block = self._read_block(start) if self.rows > ROWS_AT_ONCE else self._only_block
            if len(block) > 0:
                found = True
                yield block
        if not found:
            raise Refusal(f"{self.path} has no such particles; check --species")

    @cached_property
    def survey(self) -> Survey:
        """Each particle draws a number, and the sample is those with the lowest."""
        random = np.random.default_rng(0)
        kept: list[Particles] = []
        keys, count, kinds = np.empty(0), 0, []
        for block in self.blocks():
            count += len(block)
            kinds.append(np.unique(block.species))
            drawn = random.random(len(block))
            near = np.flatnonzero(drawn < 1.1 * SAMPLE / count)  # spares sorting the rest
            keys = np.concatenate([keys, drawn[near]])
            lowest = np.argsort(keys)[:SAMPLE]
            kept, keys = [Particles.join([*kept, block[near]])[lowest]], keys[lowest]
        return Survey(count, np.unique(np.concatenate(kinds)), kept[0])

    @property
    def caption(self) -> str:
        chosen = f"species {', '.join(map(str, self.species))} at " if self.species else ""
        if self.is_cosmological:
            return f"{chosen}step {self.step:,}, a = {self.time:.3g}"
        return f"{chosen}step {self.step:,}, time {self.time:.6g}{' ps' if self.is_metal else ''}"
