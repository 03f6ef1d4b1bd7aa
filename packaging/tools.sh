# shellcheck shell=bash
# Installs the tools of the scripts beside it, on x86-64 Debian. Most go to a cache folder.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/tensorscope-dev
mkdir -p "$cache"

has() { command -v "$1" >/dev/null; }
die() { echo "${0##*/}: $1" >&2; exit 1; }

# once FOLDER COMMAND...: runs the command, unless it has already made that folder of the cache.
once() {
  local folder=$cache/$1
  [[ $(cat "$folder/.made-by" 2>/dev/null) != "${*:2}" ]] || return 0
  rm -rf "$folder"
  "$2" "$folder" "${@:3}" >&2
  echo "${*:2}" >"$folder/.made-by"
}

from_conda() {
  has micromamba || die "micromamba is missing: see https://mamba.readthedocs.io"
  micromamba create -qy -p "$1" -c conda-forge --no-deps "${@:2}"
}

from_pypi() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

# from_debian PROGRAM PACKAGE...: installs the packages on this system, if it lacks the program.
from_debian() {
  ! has "$1" || return 0
  [[ $EUID == 0 ]] || die "$1 is missing: run apt-get install ${*:2}"
  apt-get update -qq
  apt-get install -qy --no-install-recommends "${@:2}" >&2
}

use_mingw() { from_debian x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64-win32; }

# Puts on PATH a Rust with every target's standard library, LLVM's tools, and Zig as the linker.
use_cross_rust() {
  local packages=(rust rust-src rust-std-{x86_64,aarch64}-{unknown-linux-gnu,apple-darwin})
  from_debian cc gcc libc6-dev
  once cross-rust from_conda "${packages[@]/%/=1.94.0}"
  once zig from_pypi ziglang==0.15.2 cargo-zigbuild==0.24.1
  PATH=$cache/cross-rust/bin:$cache/zig/bin:$PATH
  PATH=$(rustc --print target-libdir)/../bin:$PATH
  # Another compiler's output would otherwise displace this machine's own.
  export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}/cross
}

# with_own_std COMMAND...: lets it use -Zbuild-std, for a target whose standard library conda-forge
# lacks. In a shared folder, that switch would have every other target rebuilt each time.
with_own_std() { CARGO_TARGET_DIR=$CARGO_TARGET_DIR/own-std RUSTC_BOOTSTRAP=1 "$@"; }

# The same, linked to the system's musl. Flags in the environment hide those of .cargo/config.toml.
for_musl() {
  local flags=${CARGO_ENCODED_RUSTFLAGS:+$CARGO_ENCODED_RUSTFLAGS$'\x1f'}-Ctarget-feature=-crt-static
  CARGO_ENCODED_RUSTFLAGS=$flags with_own_std "$@"
}
