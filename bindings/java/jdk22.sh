#!/bin/sh
# Makes FOLDER/bin hold java and javac of version 22 or later, for virtual threads and Panama. Usage: jdk22.sh FOLDER
set -eu
folder=$1

rm -rf "$folder"
for javac in "$(command -v javac || true)" /usr/lib/jvm/*/bin/javac; do
    version=$("$javac" -version 2>/dev/null | sed -n 's/^javac \([0-9]*\).*/\1/p')
    if [ "${version:-0}" -ge 22 ]; then
        mkdir -p "$folder/bin"
        ln -s "$javac" "${javac%c}" "$folder/bin"
        exit
    fi
done
if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge openjdk=25.0.2
else
    echo "This target needs a JDK 22 or later. Put it on PATH, or install micromamba so that make can fetch it." >&2
    exit 1
fi
