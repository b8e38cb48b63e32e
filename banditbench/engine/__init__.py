"""Plays units of work: a scenario, a policy and a block of runs."""
