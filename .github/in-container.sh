#!/bin/bash
# Adds Rust and Node.js to a manylinux or musllinux image, and builds the packages there.
set -euo pipefail

if command -v apk >/dev/null; then
    apk add --no-cache nodejs npm
else
    dnf module install -y nodejs:22
fi
curl --proto '=https' --tlsv1.2 -fsS https://sh.rustup.rs | sh -s -- -y --profile minimal
export PATH="$HOME/.cargo/bin:/opt/python/cp310-cp310/bin:$PATH"
bash .github/package.sh
