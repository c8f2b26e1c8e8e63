"""All that touches Numba or LLVM: decorators, the cache, SIMD, records, vectors and threads."""
