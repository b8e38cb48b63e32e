"""The policies that a fitted suite tries: the strongest of each family that suits its world, and uniform play."""

STILL = ("uniform", "epsilon-greedy", "ucb1", "kl-ucb", "thompson", "glr-ucb", "adaptive-query")
CHANGING = (*STILL, "sw-ucb", "d-ucb", "sw-thompson", "d-thompson")
AUTOREGRESSIVE = ("uniform", "epsilon-greedy", "ucb1", "thompson", "ar-ucb", "robust-ar")
