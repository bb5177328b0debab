#!/bin/sh
# Builds nbody and its tests, and runs them. Arguments go to ctest.
set -eu
cd "$(dirname "$0")/.."

tools/install-packages.sh file libcmocka-dev procps python3-pytest python3-h5py
tools/build.sh
# Some tests mostly wait, so there are more of them at once than cores.
ctest --test-dir build --parallel $(($(nproc) + 2)) --output-on-failure "$@"
