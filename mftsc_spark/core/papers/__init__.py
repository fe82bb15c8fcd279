"""The MFTSC and CGFTP papers, as kernels over blocks of documents."""
