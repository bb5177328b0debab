"""ReFrame checks of an installed nbody; see docs/clusters.md."""

import json
import shlex
from pathlib import Path

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import (
    parameter,
    performance_function,
    run_after,
    run_before,
    sanity_function,
    variable,
)


class Check(rfm.RunOnlyRegressionTest):
    program = variable(str, value="nbody")
    device = variable(str, value="gpu")

    @run_after("init")
    def run_anywhere(self):
        self.valid_systems = ["*"]
        self.valid_prog_environs = ["*"]

    def ask_for_a_gpu_for_each_rank(self):
        if self.device == "gpu":
            self.num_tasks_per_node = self.num_tasks_per_node or self.num_tasks
            self.num_gpus_per_node = self.num_tasks_per_node


@rfm.simple_test
class NbodyVerify(Check):
    """The acceptance suite, on num_tasks GPUs together and on each of them alone."""

    gpus = parameter(["together", "alone"])
    max_slowdown = variable(float, value=0.1)

    @run_before("run")
    def verify(self):
        self.executable = shlex.quote(self.program)
        self.executable_opts = ["verify", "--device", shlex.quote(self.device), "--junit=junit.xml"]
        if self.gpus == "alone":
            self.executable_opts += ["--each-gpu", f"--max-slowdown={self.max_slowdown}"]
        self.keep_files = ["junit.xml"]
        self.ask_for_a_gpu_for_each_rank()

    @sanity_function
    def every_case_passes_on_every_rank_asked_for(self):
        failed = sn.extractall(r"^FAIL +(\S+ ?\S*)", self.stdout, 1).evaluate()
        return (
            sn.assert_false(failed, "failed: {0}")
            and sn.assert_found(r"^[1-9]\d* passed, 0 failed$", self.stdout)
            and sn.assert_ge(sn.extractsingle(r"^(\d+) ", self.stdout, 1, int), self.num_tasks)
        )


class Reporting(Check):
    """A command that leaves a report."""

    def start(self, *words):
        self.executable = shlex.quote(self.program)
        self.executable_opts = [*words, "-o", "out"]
        self.keep_files = ["out"]

    def reported(self, name):
        return json.loads((Path(self.stagedir) / "out/report.json").read_text())[name]

    def has_every_rank(self):
        return sn.assert_eq(self.reported("ranks"), self.num_tasks, "{0} rank(s), expected {1}")

    def has_finished(self):
        sn.assert_ne(self.reported("verdict"), "failed", "the verdict is {0}").evaluate()
        sn.assert_not_found("^nbody: error: ", self.stderr).evaluate()
        return sn.assert_eq(self.reported("status"), "finished").evaluate()

    def has_passed(self):
        return (
            self.has_finished()
            and sn.assert_eq(self.reported("verdict"), "passed", "the verdict is {0}")
            and self.has_every_rank()
        )


@rfm.simple_test
class NbodySoak(Reporting):
    """A burn-in of num_tasks GPUs and the links between them."""

    soak_time = variable(str, value="00:01:00")

    @run_before("run")
    def soak(self):
        time, device = shlex.quote(self.soak_time), shlex.quote(self.device)
        self.start("soak", "--walltime", time, "--device", device)
        self.ask_for_a_gpu_for_each_rank()

    @sanity_function
    def passes_on_every_rank_asked_for(self):
        return sn.assert_false(self.reported("suspects"), "suspects: {0}") and self.has_passed()


class Timed(Reporting):
    @performance_function("particle-steps/s")
    def rate(self):
        return self.reported("rate")


@rfm.simple_test
class NbodyProblem(Timed):
    """Times a named problem on num_tasks GPUs. It must end as nbody has it on record."""

    problem = variable(str, value="lj-32k")
    precision = variable(str, value="mixed")

    @run_before("run")
    def bench(self):
        words = [self.problem, "--precision", self.precision, "--device", self.device]
        self.start("bench", *map(shlex.quote, words), "--no-checkpoint")
        self.ask_for_a_gpu_for_each_rank()

    @sanity_function
    def passes_on_every_rank_asked_for(self):
        return self.has_passed()


class Bench(Timed):
    benchmark = variable(str, value="lj --cells 20 --steps 500")

    def bench(self, *options):
        self.start("bench", self.benchmark, "--no-checkpoint", *options)


@rfm.simple_test
class NbodyReference(Bench):
    """The benchmark on one CPU rank."""

    @run_before("run")
    def use_one_cpu_rank(self):
        self.num_tasks = self.num_tasks_per_node = 1
        self.bench("--device", "cpu")

    @sanity_function
    def finished(self):
        return self.has_finished()


@rfm.simple_test
class NbodyBench(Bench):
    """Times the benchmark on num_tasks GPUs. It must end on the same bits as the reference."""

    expect = variable(str, value="")  # a recorded hash, which spares the reference run

    @run_after("init")
    def follow_the_reference(self):
        if not self.expect:
            self.depends_on("NbodyReference")

    @run_before("run")
    def use_a_gpu_for_each_rank(self):
        self.expect = self.expect or self.getdep("NbodyReference").reported("hash")
        self.bench("--device", shlex.quote(self.device), "--expect", shlex.quote(self.expect))
        self.ask_for_a_gpu_for_each_rank()

    @sanity_function
    def same_bits_on_every_rank_asked_for(self):
        return (
            sn.assert_eq(self.reported("hash"), self.expect.lower(), "hash {0}, expected {1}")
            and self.has_every_rank()
            and self.has_finished()
        )
