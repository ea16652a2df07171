#!/bin/sh
# Makes FOLDER/bin/node a Node.js of version 22 or later. Usage: node22.sh FOLDER
set -eu
folder=$1

rm -rf "$folder"
if node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null; then
    mkdir -p "$folder/bin"
    ln -s "$(node -p process.execPath)" "$folder/bin/node"
elif command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge nodejs=22.22.3
else
    echo "This target needs Node.js 22 or later. Put it on PATH, or install micromamba so that make can fetch it." >&2
    exit 1
fi
