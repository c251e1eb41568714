"""What every WikiFact service shares: the domain, the store, search and the use cases."""
