"""Times stridepack beside other libraries, in one process. See bench/README.md."""
