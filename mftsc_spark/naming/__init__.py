"""What a person reads about a cluster: its name, terms, term sets and examples."""
