"""Hands a script to the scheduler, or runs it here."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import IO, NamedTuple, Optional

from .errors import FAILED, Problem
from .schedulers import scheduler_named

NO_SUCH_JOB = "Unknown Job Id|Job has finished|does not exist|Invalid job id"


def installed(command: str) -> str:
    if not shutil.which(command):
        raise Problem(f"there is no {command} on this machine; use a login node, or give --local")
    return command


def saved(script: str) -> IO[bytes]:
    file = tempfile.NamedTemporaryFile(prefix="nbody-", suffix=".sh")  # noqa: SIM115
    file.write(os.fsencode(script))
    file.flush()
    return file


def submit(scheduler: str, script: str, logs: Path) -> str:
    """Returns the job's id. Schedulers write their logs where the job was submitted."""
    command = installed(scheduler_named(scheduler).submit)
    logs.mkdir(parents=True, exist_ok=True)
    with saved(script) as file:
        # qsub believes $PWD.
        environment = {**os.environ, "PWD": str(logs.resolve())}
        answer = subprocess.run(
            [command, file.name], cwd=logs, env=environment, stdout=subprocess.PIPE
        )
    text = os.fsdecode(answer.stdout).strip()
    found = re.search(r"^(?:Submitted batch job |Request )?([0-9]\S*)", text, re.MULTILINE)
    if answer.returncode != 0 or not found:
        raise Problem(f"{command} did not take the job; --dry-run shows it. {text}".strip(), FAILED)
    return found.group(1)


def is_queued(scheduler: str, job_id: str) -> bool:
    """Waiting or running."""
    command, *options = scheduler_named(scheduler).describe.split()
    answer = subprocess.run(
        [installed(command), *options, job_id], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    text = os.fsdecode(answer.stdout)
    # A job that was taken for lost would be submitted twice.
    if answer.returncode != 0 and not re.search(NO_SUCH_JOB, text):
        raise Problem(f"{command} cannot describe job {job_id}; try again. {text.strip()}", FAILED)
    number = re.escape(job_id.split(".")[0])
    # Torque goes on listing a job for a while, in state C.
    listed = rf"^ *{number}\b(?!.* C +\S+ *$)"
    return bool(re.search(listed, text, re.MULTILINE))


class Ending(NamedTuple):
    status: int
    interrupted: bool


def run_here(script: str, log: Optional[IO[bytes]] = None) -> Ending:
    """Passes signals on and waits, so that the job can save its state."""
    received = []

    def pass_on(number: int, _: object) -> None:
        received.append(number)
        job.send_signal(number)

    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1)
    # What nohup ignores stays ignored.
    heeded = [stop for stop in stops if signal.getsignal(stop) != signal.SIG_IGN]
    with saved(script) as file:
        # In its own session, or a Ctrl-C would reach it twice.
        job = subprocess.Popen(["bash", file.name], stdout=log, stderr=log, start_new_session=True)
        before = {stop: signal.signal(stop, pass_on) for stop in heeded}
        status = job.wait()
        for stop, handler in before.items():
            signal.signal(stop, handler)
    return Ending(status if status >= 0 else 128 - status, bool(received))
