#!/bin/sh
# Installs what the build lacks, and builds in build/. Arguments go to cmake --build.
set -eu
cd "$(dirname "$0")/.."

tools/install-packages.sh build-essential cmake openmpi-bin libopenmpi-dev libhdf5-dev
cmake -S . -B build
cmake --build build --parallel "$(nproc)" "$@"
