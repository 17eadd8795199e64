"""The CUDA kernel that a user would write: one thread for each start, all of it in registers."""

import cupy

from .peers import MAX_STEPS, NEAR, pairwise_data

_SOURCE = """
__constant__ double linear[N], coupling[N][N];

extern "C" __global__ void near_corner(
    const double* starts, long count, double offset, long* ends) {
    long start = blockIdx.x * (long)blockDim.x + threadIdx.x;
    if (start >= count) return;
    double p[N], slope[N];
    for (int i = 0; i < N; i++) p[i] = starts[start * N + i];
    for (int step = 0; step < MAX_STEPS; step++) {
        double mean = offset;
        #pragma unroll
        for (int i = 0; i < N; i++) {
            double field = 0;
            #pragma unroll
            for (int j = 0; j < N; j++) if (j != i) field += coupling[i][j] * p[j];
            slope[i] = linear[i] + field;
            mean += p[i] * (linear[i] + 0.5 * field);
        }
        double scale = 1 / mean;
        bool near = true;
        #pragma unroll
        for (int i = 0; i < N; i++) {
            p[i] += p[i] * (1 - p[i]) * slope[i] * scale;
            near &= fabs(p[i] - 0.5) > 0.5 - NEAR;
        }
        if (near) break;
    }
    long corner = 0;
    for (int i = 0; i < N; i++) corner = 2 * corner + (p[i] > 0.5);
    ends[start] = corner;
}
"""
_THREADS = 128


def near_corner_kernel(land, starts):
    """A function that finds the corner of each start. The starts are on the device beforehand."""
    offset, linear, coupling = pairwise_data(land)
    constants = {"N": land.n_loci, "NEAR": NEAR, "MAX_STEPS": MAX_STEPS}
    options = tuple(f"-D{name}={value}" for name, value in constants.items())
    module = cupy.RawModule(code=_SOURCE, options=options)
    for name, values in (("linear", linear), ("coupling", coupling)):
        cupy.ndarray(values.shape, float, module.get_global(name)).set(values)
    kernel, count = module.get_function("near_corner"), len(starts)
    points, ends = cupy.asarray(starts), cupy.empty(count, cupy.int64)

    def run():
        kernel((-(-count // _THREADS),), (_THREADS,), (points, count, offset, ends))
        cupy.cuda.Device().synchronize()
        return ends, module  # The module owns the constants, so it must outlive the kernel.

    return run
