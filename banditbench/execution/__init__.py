"""From a plan to its result: where and how each pair is played, and what is reused."""
