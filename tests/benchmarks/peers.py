"""Times the peers from PyPI, in an environment of their own. Prints CPU nanoseconds per round, as JSON."""

import contextlib
import io
import json
import math
import sys
import time

import numpy as np

MEANS, HORIZON = json.loads(sys.argv[1]), 10_000
ARMS = len(MEANS)


def pymab_kernel(policy, runs=20):
    """Its Rust kernel alone: the public API around it costs many times more."""
    import pymab
    from pymab import _native

    kernel, seconds = _native.run_experiment, []

    def timed(*arguments, **keywords):
        began = time.process_time()
        result = kernel(*arguments, **keywords)
        seconds.append(time.process_time() - began)
        return result

    _native.run_experiment = timed
    for seed in range(3):
        environment = pymab.BanditEnvironment(np.array(MEANS), pymab.BernoulliReward())
        config = pymab.ExperimentConfig(horizon=HORIZON, n_replicates=runs, seed=seed, backend="rust")
        pymab.Experiment(environment=environment, policies={"it": policy}, config=config).run()
    _native.run_experiment = kernel
    return min(seconds) / (runs * HORIZON) * 1e9


def smpybandits_glr():
    with contextlib.redirect_stdout(io.StringIO()):
        from SMPyBandits import Policies

        policy = Policies.BernoulliGLR_IndexPolicy_WithDeterministicExploration(
            ARMS, horizon=HORIZON, policy=Policies.klUCB
        )
        policy.startGame()
        rewards = (np.random.default_rng(0).random((HORIZON, ARMS)) < MEANS).astype(float)
        began = time.process_time()
        for row in rewards:
            arm = policy.choice()
            policy.getReward(arm, row[arm])
    return (time.process_time() - began) / HORIZON * 1e9


if __name__ == "__main__":
    from pymab import policies

    window = round(2 * math.sqrt(HORIZON * math.log(HORIZON) / 4))
    figures = {
        "ucb1": pymab_kernel(policies.UCBPolicy(n_arms=ARMS)),
        "thompson": pymab_kernel(policies.BernoulliThompsonSamplingPolicy(n_arms=ARMS)),
        "exp3": pymab_kernel(policies.EXP3Policy(n_arms=ARMS)),
        f"sw-ucb[window={window}]": pymab_kernel(policies.SlidingWindowUCBPolicy(n_arms=ARMS, window_size=window)),
        "cusum-ucb": pymab_kernel(policies.CUSUMUCBPolicy(n_arms=ARMS)),
        "glr-ucb": smpybandits_glr(),
    }
    print(json.dumps(figures))
