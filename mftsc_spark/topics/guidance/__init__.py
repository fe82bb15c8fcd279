"""What people have said about topics, as a layer over the tree that a fit finds. See docs/correcting.md."""
