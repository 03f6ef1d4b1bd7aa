# shellcheck shell=bash
# Sets up the JVMs of other platforms. Each `use_` function sets `java` to the command that starts
# one, and `drive` and `separator` to how it spells a path and a list of paths.

make_wine_prefix() {
  WINEPREFIX=$1 wine winecfg -v win10
  x86_64-w64-mingw32-gcc -shared packaging/process-prng.c -o "$1/drive_c/windows/system32/bcryptprimitives.dll"
}

use_windows() {
  from_debian wine wine wine64
  use_mingw
  # Wine would offer to download a browser engine and .NET.
  export WINEPREFIX=$cache/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
  once wine make_wine_prefix
  once windows-jdk from_conda --platform win-64 openjdk=17.0.18
  java=(wine "$cache/windows-jdk/Library/lib/jvm/bin/java.exe") drive=Z: separator=';'
}

# Unpacks Debian's arm64 packages, which are fetched by package lists of their own.
unpack_arm64() {
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
    -o Dir::State::Lists="$1/apt" -o Dir::Cache="$1/apt")
  mkdir -p "$1/apt/partial"
  "${apt[@]}" update
  (cd "$1/apt" && "${apt[@]}" download "${@:2}")
  for package in "$1"/apt/*.deb; do dpkg -x "$package" "$1"; done
  rm -r "$1/apt"
  find "$1" -type l -lname '/*' | while read -r link; do ln -sfn "$1$(readlink "$link")" "$link"; done
}

make_arm64_root() {
  unpack_arm64 "$@"
  # The tests start JVMs of their own, and the kernel cannot run these programs by itself.
  for program in "$1"/usr/lib/jvm/java-17-openjdk-arm64/{bin/java,lib/jspawnhelper}; do
    mv "$program" "$program.arm64"
    printf '#!/bin/sh\nexec qemu-aarch64 "%s" "$@"\n' "$program.arm64" >"$program"
    chmod +x "$program"
  done
}

use_arm64() {
  from_debian qemu-aarch64 qemu-user
  once arm64-root make_arm64_root openjdk-17-jre-headless libc6 libstdc++6 libgcc-s1 zlib1g liblcms2-2 libjpeg62-turbo
  # QEMU's default processor has SVE and pointer authentication, which are slow to emulate.
  export QEMU_LD_PREFIX=$cache/arm64-root QEMU_CPU=neoverse-n1
  java=("$QEMU_LD_PREFIX/usr/lib/jvm/java-17-openjdk-arm64/bin/java" -Dtensorscope.test.emulated=true)
  drive='' separator=:
}
