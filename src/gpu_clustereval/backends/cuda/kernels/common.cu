// The .cu files are joined in the order that launch.py lists, and compiled by NVRTC without headers.
// Array sizes and offsets are 64-bit throughout.

constexpr int THREADS = 256;  // in every block
constexpr int TILE = 64;      // a block works on TILE x TILE pairs

__device__ inline long long thread_number() { return (long long)blockIdx.x * THREADS + threadIdx.x; }

// How many of the TILE places from `start` on lie before `stop`.
__device__ inline int places_left(long long start, long long stop) {
    return stop - start < TILE ? (int)(stop - start) : TILE;
}

// Doubles from +0 upwards order like their bits. CuPy's own atomicMin rounds doubles to float.
// The plain read spares most atomics. If it is stale, an atomic is merely spent.
__device__ inline void lower_to(double* target, double value) {
    if (value < *target) atomicMin((unsigned long long*)target, (unsigned long long)__double_as_longlong(value));
}

__device__ inline void raise_to(double* target, double value) {
    if (value > *target) atomicMax((unsigned long long*)target, (unsigned long long)__double_as_longlong(value));
}
