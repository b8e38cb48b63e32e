"""From a user's log to a suite: the environments offer models, and held-out rows choose among them."""
