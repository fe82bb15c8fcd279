"""The refinement that all methods share: from many initial clusters to k good ones."""
