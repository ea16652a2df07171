"""After calls, cancellations and connects, the process holds what it did before."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import FIXTURE, PATIENCE, output_of


def test_nothing_is_left_behind(pytestconfig):
    counts = [100_000, 10_000, 1000] if pytestconfig.getoption("--soak") else [1000, 100, 20]

    def growth(target):
        check = [sys.executable, Path(__file__).with_name("leak_check.py"), json.dumps([target, *counts])]
        return json.loads(output_of(check, timeout=25 * PATIENCE))

    # These servers keep no record, which would be huge.
    http = subprocess.Popen([FIXTURE, "modern", "--http"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with http, ThreadPoolExecutor() as pool:
        for grown in pool.map(growth, [[FIXTURE, "modern"], http.stdout.readline().strip()]):
            print(grown)
            assert grown["descriptors"] <= 0 and grown["threads"] == grown["children"] == 0
            assert grown["objects"] < 1000
            assert grown["bytes"] < 4 << 20
