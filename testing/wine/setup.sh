#!/bin/sh
# Installs Wine and MinGW if they are missing, and makes a new Windows environment in $WINEPREFIX.
set -eu
compiler=x86_64-w64-mingw32-gcc

if ! command -v wine >/dev/null || ! command -v $compiler >/dev/null; then
    if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
        echo "This target needs wine and $compiler. Debian's packages are wine, wine64 and gcc-mingw-w64-x86-64." >&2
        exit 1
    fi
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends wine wine64 gcc-mingw-w64-x86-64
fi

rm -rf "$WINEPREFIX"
mkdir -p "$WINEPREFIX"
wine wineboot --init
# A new prefix of Wine 8 claims to be Windows 7, and Rust needs Windows 10.
wine winecfg -v win10
wineserver --wait

$compiler -Wall -Wextra -Werror -shared -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" \
    "$(dirname "$0")/missing.c" -lcrypt32 -lws2_32
