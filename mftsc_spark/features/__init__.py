"""Documents as term counts and vectors."""
