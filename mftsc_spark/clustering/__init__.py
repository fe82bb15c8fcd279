"""The refinement that all methods share: from many rough clusters to k good ones."""
