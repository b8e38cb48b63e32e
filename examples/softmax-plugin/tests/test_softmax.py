import pytest

import banditbench
from banditbench.testing import check_plugin


@pytest.mark.parametrize("name", ["softmax", "bayes-ucb"])
def test_it_keeps_the_rules(name):
    check_plugin(name)


def test_bayes_ucb_beats_ucb1_in_the_suite():
    regret = banditbench.run("softmax-demo").final_regret.mean(["scenario", "run"])
    assert regret.sel(policy="bayes-ucb") < regret.sel(policy="ucb1")
