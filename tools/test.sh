#!/bin/sh
# Builds nbody and its tests, and runs them. Arguments go to ctest.
set -eu
cd "$(dirname "$0")/.."

tools/install-packages.sh file libcmocka-dev procps python3-h5py python3-pytest-xdist
tools/build.sh
ctest --test-dir build --parallel 2 --verbose "$@"
