"""Parts that policies are built from. All of them compile."""
