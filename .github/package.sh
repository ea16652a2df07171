#!/bin/bash
# Builds this system's wheel and addon in dist/. Then installs each in an empty folder, and calls a server of each era.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'cd / && rm -rf "$scratch"' EXIT

python -m venv "$scratch/env"
export PATH="$scratch/env/bin:$scratch/env/Scripts:$PATH"
cd "$root"
python -m pip install --quiet --constraint testing/tools/requirements.txt maturin
maturin build --release --strip --out dist
node bindings/node/build.mjs --pack dist
cargo build --locked -p mcpdual-fixtures

cd "$scratch"
python -m pip install --quiet --no-index "$root"/dist/mcpdual-*.whl
echo '{"private": true}' >package.json
npm install --offline --no-audit --no-fund "$root"/dist/mcpdual-*.tgz
cp "$root/.github/try_packages.py" "$root/.github/try-package.mjs" .
python try_packages.py "$root/target/debug/mcpdual-fixture"
