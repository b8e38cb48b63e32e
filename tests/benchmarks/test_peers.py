"""Against the peers on PyPI. PEERS_PYTHON is the Python of an environment that has them."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from timing import FIGURES, bernoulli, per_round


@pytest.mark.skipif("PEERS_PYTHON" not in os.environ, reason="see docs/performance.md")
def test_against_the_peers(benchmark):
    scenario = bernoulli()
    command = [
        os.environ["PEERS_PYTHON"],
        Path(__file__).with_name("peers.py"),
        json.dumps(scenario["means"][0].tolist()),
    ]
    printed = benchmark.pedantic(subprocess.check_output, (command,))
    for policy, theirs in json.loads(printed.splitlines()[-1]).items():
        ours = per_round(scenario, policy)
        FIGURES[f"peer ÷ ours: {policy} ({theirs:,.0f} ns ÷ {ours:.1f} ns)"] = theirs / ours
