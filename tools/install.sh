#!/bin/sh
# Installs what is missing. Usage: tools/install.sh [build] [dotnet] [lint] [test] [release] [ecosystem] [plots]
set -eu
cd "$(dirname "$0")/.."

has() { command -v "$1" >/dev/null 2>&1; }
has_header() { echo "#include <$1>" | "${CC:-cc}" -E - >/dev/null 2>&1; }

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else has sudo && sudo "$@"; fi
}

from_apt() {
    has apt-get || return 1
    echo "installing $* with apt"
    as_root apt-get update -qq || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# Usage: from_conda FOLDER PACKAGE...
from_conda() {
    folder=$PWD/$1
    shift
    for client in micromamba mamba conda; do
        if has $client; then
            echo "installing $* from conda-forge"
            $client create -q -y -p "$folder" --override-channels -c conda-forge "$@" >/dev/null
            return
        fi
    done
    return 1
}

give_up() {
    echo "cannot install $1" >&2
    exit 1
}

install_build() {
    missing=
    has "${CC:-cc}" || missing="gcc libc6-dev"
    has python3 || missing="$missing python3"
    env time --version >/dev/null 2>&1 || missing="$missing time"
    has_header Zydis/Zydis.h || missing="$missing libzydis-dev"
    has_header cjson/cJSON.h || missing="$missing libcjson-dev"
    has_header xxhash.h || missing="$missing libxxhash-dev"
    has_header zlib.h || missing="$missing zlib1g-dev"
    has_header sha1.h || missing="$missing libmd-dev"
    has_header cmocka_pbc.h || missing="$missing libcmocka-dev"
    [ -z "$missing" ] || from_apt $missing || give_up "$missing; install these Debian packages or their equivalents"
}

# Usage: install_commands COMMAND:PACKAGE...
install_commands() {
    missing=
    for pair in "$@"; do
        has "${pair%:*}" || missing="$missing ${pair#*:}"
    done
    [ -z "$missing" ] || from_apt $missing || give_up "$missing; install them with your package manager"
}

install_test() { install_commands c++:g++ gdb:gdb pkg-config:pkg-config dpkg-shlibdeps:dpkg-dev; }
install_release() { install_commands git:git man:man-db chromium:chromium perf:linux-perf; }
install_ecosystem() { install_commands wrk:wrk; }

install_plots() {
    python3 -c 'import matplotlib' 2>/dev/null || /usr/bin/python3 -c 'import matplotlib' 2>/dev/null ||
        from_apt python3-matplotlib || give_up "matplotlib; install it for the python3 on the PATH"
}

has_sdk() { (cd tools && python3 -c 'import toolchain; toolchain.find_sdk()' 2>/dev/null); }

install_dotnet() {
    has_sdk || from_apt dotnet-sdk-10.0 2>/dev/null || from_conda build/dotnet 'dotnet-sdk=10.0' || true
    has_sdk || give_up "the .NET 10 SDK; get it from https://dot.net, then put dotnet on the PATH or set DOTNET_ROOT"
}

install_lint() {
    missing=
    has clang-format || missing=clang-format
    has clang-tidy || missing="$missing clang-tidy"
    [ -z "$missing" ] || from_apt $missing || give_up "$missing; install them with your package manager"
    PATH=$PATH:$PWD/build/python-tools/bin
    { has ruff && has mypy; } || from_conda build/python-tools ruff mypy ||
        { python3 -m venv build/python-tools && build/python-tools/bin/pip install -q ruff mypy; } ||
        give_up "ruff and mypy; put them on the PATH"
}

for part in "$@"; do
    has "install_$part" || { echo "there is no part $part; see the top of $0" >&2; exit 2; }
    "install_$part"
done
