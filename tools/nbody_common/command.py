"""Starts a command, and turns what goes wrong into one line and an exit status."""

import argparse
import contextlib
import importlib
import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn, cast

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

LIBRARIES = {
    "nbody-import": ["numpy", "h5py", "ase"],
    "nbody-plot": ["numpy", "h5py", "scipy", "matplotlib"],
}


class Refusal(Exception):
    """Bad input or usage. The message names the cause and the remedy."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal(f"{message}; see {self.prog} --help")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a name to write to, which becomes `path` only once the file is complete."""
    unfinished = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def run(command: str, module: str) -> int:
    """Imports `module` only here, so that a missing library is reported like any other error."""
    # Names from a file are printed whatever the locale, and paths as they were given.
    cast(io.TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        importlib.import_module(module).main(sys.argv[1:])
        sys.stdout.flush()
    except Refusal as refusal:
        status, message = BAD_INPUT, str(refusal)
    except ModuleNotFoundError as error:
        libraries = LIBRARIES[command]
        status = FAILED
        message = (
            f"{sys.executable} lacks the library {error.name}; run "
            f"'{sys.executable} -m pip install {' '.join(libraries)}', or use Debian's Python with "
            f"'apt install {' '.join(f'python3-{name}' for name in libraries)}'"
        )
    except MemoryError:
        status, message = FAILED, "out of memory; use a machine with more"
    except OSError as error:
        status, message = FAILED, f"{error}; check the path, its permissions and the free space"
    except KeyboardInterrupt:
        return INTERRUPTED
    else:
        return 0
    print(f"{command}: error: {' '.join(message.splitlines())}", file=sys.stderr)
    return status
