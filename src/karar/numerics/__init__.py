"""Compiled building blocks and the thread pool. Nothing here knows of columns or models.

- Kernels are serial and release the GIL. One pool runs them on blocks whose size follows from the
  table alone, so the thread count changes no bit. Numba's own threads would kill forked children.
- BLAS is held to one thread during a fit, whichever thread asks for it (`threads.py`).
- A kernel reads 64 rows into the first-level cache and does all its work there (`tiles.py`).
- Registers have eight lanes with AVX-512 and four without (`simd.py`). The slots' layout is the
  same on both, and no model file depends on it. `NUMBA_CPU_NAME=generic` runs the narrow form.
- Kernels check no index. `Model.check` must refuse any loaded array that does not fit the
  blueprint.
- A kernel may call only those in its own file or in `numerics/`, since Numba's cache notices no
  other edit.
- Fitting and predicting must not run a Polars query, which hangs in a forked child.
- A new kernel must run in `windows/warm.py`, or the Windows build lacks it.
"""
