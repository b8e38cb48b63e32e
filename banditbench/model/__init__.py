"""The words that every layer shares: scenarios, variants, pairs, labels, specs and result variables."""
