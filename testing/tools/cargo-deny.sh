#!/bin/sh
# Installs FOLDER/bin/cargo-deny. Usage: cargo-deny.sh FOLDER
set -eu
folder=$1
version=0.19.0

rm -rf "$folder"
if [ "$(cargo-deny --version 2>/dev/null)" = "cargo-deny $version" ]; then
    mkdir -p "$folder/bin"
    ln -s "$(command -v cargo-deny)" "$folder/bin/cargo-deny"
elif command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "cargo-deny=$version"
else
    echo "Building cargo-deny, which takes minutes. With micromamba on PATH, make would fetch it instead." >&2
    cargo install --quiet --locked --root "$folder" --version "$version" cargo-deny
fi
