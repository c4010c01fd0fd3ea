"""Decision stumps: the fitted stump, the search and its kernel."""
