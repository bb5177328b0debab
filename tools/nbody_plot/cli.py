"""The command line of nbody-plot."""

import argparse
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from nbody_common.command import Parser, Refusal

from nbody_plot.snapshot import Array, Snapshot
from nbody_plot.thermo import read_thermo

Item = TypeVar("Item")

MOST_FRAMES = 1000
MOST_SPECTRA = 6


def _species(option: str) -> list[int]:
    if not re.fullmatch(r"-?\d{1,10}(,-?\d{1,10})*", option):
        raise Refusal(f"--species is {option!r}; give whole numbers, as in 1,2")
    return [int(word) for word in option.split(",")]


def _parse(words: list[str]) -> argparse.Namespace:
    parser = Parser(
        prog="nbody-plot",
        description="Draws a run: history.png (energies, drift, temperature, time by phase), "
        "step-STEP.png (its last state), animation.gif (its snapshots) and for cosmology "
        "power.png (its spectra).",
        epilog="Exit status: 0 done, 1 failed, 2 bad input or usage.",
    )
    add = parser.add_argument
    add("run", type=Path, metavar="RUN_DIR", help="or one snapshot, checkpoint or input")
    add("-o", "--output", type=Path, metavar="DIR", help="for the pictures (RUN_DIR/plots)")
    add("--step", type=int, help="draw only the snapshot of this step")
    add(
        "--frames", type=int, default=60, metavar="N", help="most in the animation; 0 for none (60)"
    )
    add("--axis", choices=tuple("xyz"), default="z", help="to look along (z)")
    add("--width", type=float, metavar="LENGTH", help="of the view; chosen if not given")
    add("--species", type=_species, metavar="A,B", help="draw only these")
    options = parser.parse_args(words)
    if not 0 <= options.frames <= MOST_FRAMES:
        parser.error(f"--frames must be from 0 to {MOST_FRAMES}")
    if options.width is not None and not 1e-100 < options.width < 1e100:
        parser.error("--width must be a positive length")
    return options


def _spaced_evenly(items: Sequence[Item], most: int) -> list[Item]:
    return [items[round(k)] for k in np.linspace(0, len(items) - 1, min(most, len(items)))]


def _states(run: Path) -> dict[int, Path]:
    """By step. The checkpoint counts too, since a run need not end on a snapshot."""
    if run.is_file():
        return {Snapshot(run).step: run}
    if not run.is_dir():
        raise Refusal(f"{run} does not exist; name a run's directory")
    matches = (re.fullmatch(r"snapshot-(\d+)\.h5", path.name) for path in run.iterdir())
    states = {int(match[1]): run / match[0] for match in matches if match}
    if (checkpoint := run / "checkpoint.h5").exists():
        states.setdefault(Snapshot(checkpoint).step, checkpoint)
    return dict(sorted(states.items()))


def _draw_states(paths: list[Path], options: argparse.Namespace, output: Path) -> None:
    # Importing matplotlib and the parts of scipy takes longer than drawing a small system.
    from nbody_plot.pictures import Painter, save_animation, save_picture

    axis = "xyz".index(options.axis)
    read = partial(Snapshot, species=options.species)
    last = read(paths[-1])
    painter: Painter
    if last.edges is None or last.is_cosmological:
        from nbody_plot.density import DensityPainter

        painter = DensityPainter([last], axis, options.width)
    else:
        from nbody_plot.atoms import AtomPainter

        painter = AtomPainter(last, last.edges, axis, options.width)
    painter.show(last)
    name = options.run.stem if options.run.is_file() else f"step-{last.step}"
    save_picture(painter.figure, output / f"{name}.png")
    frames = _spaced_evenly(paths, options.frames)
    if len(frames) > 1:
        painter = painter.for_animation(map(read, _spaced_evenly(frames, 5)))
        save_animation(painter, last, map(read, frames), output / "animation.gif")


def _draw_history(run: Path, thermo: dict[str, Array], paths: list[Path], output: Path) -> None:
    from nbody_plot.history import draw_history
    from nbody_plot.pictures import save_picture

    is_metal = bool(paths) and Snapshot(paths[-1]).is_metal
    save_picture(draw_history(run, thermo, is_metal), output / "history.png")


def _draw_spectra(spectra: list[Path], states: list[Path], output: Path) -> None:
    from nbody_plot.pictures import save_picture
    from nbody_plot.spectrum import draw_spectra

    unit = Snapshot(states[-1]).length_unit if states else ""
    save_picture(draw_spectra(_spaced_evenly(spectra, MOST_SPECTRA), unit), output / "power.png")


def main(words: list[str]) -> None:
    options = _parse(words)
    run = options.run
    states = _states(run)
    thermo = {}
    if options.step is not None:
        if options.step not in states:
            nearest = min(states, key=lambda step: abs(step - options.step), default=None)
            remedy = "run with --snapshot-every" if nearest is None else f"try --step {nearest}"
            raise Refusal(f"{run} has no snapshot of step {options.step}; {remedy}")
        states = {options.step: states[options.step]}
    elif (run / "thermo.csv").exists():
        thermo = read_thermo(run / "thermo.csv")
    has_history = len(thermo.get("time", [])) > 0
    if not states and not has_history:
        raise Refusal(f"{run} has no snapshot, checkpoint or row of thermo.csv; name a run's -o")

    output = options.output or (run if run.is_dir() else run.parent) / "plots"
    output.mkdir(parents=True, exist_ok=True)
    paths = list(states.values())
    if has_history:
        _draw_history(run, thermo, paths, output)
    if has_history and (spectra := sorted(run.glob("power-[0-9]*.csv"))):
        _draw_spectra(spectra, paths, output)
    if paths:
        _draw_states(paths, options, output)
