"""How a range of Gaussian rewards relates to their means."""

from banditbench import Problem

MARGIN = 4  # the deviations by which it reaches beyond them


def has_unit_means(problem: Problem) -> bool:
    """Whether the range is one of means in [0, 1]."""
    (low, high), margin = problem.reward_range, MARGIN * (problem.noise or 0)
    return -margin <= low and high <= 1 + margin
