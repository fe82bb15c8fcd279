"""Topics that last: a fit that starts from an earlier model keeps its ids and names."""
