"""The only numba in the package. Kernels check no bounds and allocate nothing: their callers do.

numba's cache does not notice an edit to a callee in another file, so kernels that call each other
share a file.
"""
