"""How well `fit` recovers known worlds from logs of 20,000 rounds."""

import numpy as np
import pytest
from known_worlds import ADAPTIVE, FAMILIES, log_of, world_of
from support import run

import banditbench

SEEDS = range(100, 130)


@pytest.mark.parametrize("family", FAMILIES)
def test_known_worlds(family):
    for logger in ("uniform", ADAPTIVE[family]):
        right, ratios, losses, stable = 0, [], [], []
        for seed in SEEDS:
            world = world_of(family, seed)
            suite = banditbench.fit(log_of(world, logger, seed=seed))
            right += suite["scenarios"][0]["name"] == family
            policies = [each for each in suite["policies"] if "tune" not in suite or each[:2] not in ("sw", "d-")]
            true, found = (
                run(each, policies, 20_000, 100, cache=True).final_regret.mean("run").values[0]
                for each in (world, suite["scenarios"][0])
            )
            ratios += list(np.maximum(found / true, true / found))
            if family == "autoregressive" and np.array(world["coefficients"])[:, 1:].sum(axis=1).max() < 0.96:
                stable += ratios[-len(true) :]
            losses.append(true[np.nanargmin(found)] / np.nanmin(true))
        print(
            f"\n{family}, logged by {logger}: right family {right} of {len(SEEDS)}; "
            f"regrets within 1.5×: {np.mean(np.array(ratios) < 1.5):.0%} (median {np.nanmedian(ratios):.2f}×); "
            f"choice within 10% of the best: {np.sum(np.array(losses) < 1.1)} (worst {max(losses):.2f}×)"
        )
        if stable:
            print(f"  where Γ ≤ 0.95: regrets within 1.5×: {np.mean(np.array(stable) < 1.5):.0%} of {len(stable)}")
        assert right >= 0.9 * len(SEEDS)
