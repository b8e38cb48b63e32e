"""One run of one policy in one environment: the loop, its random streams, and what it records."""
