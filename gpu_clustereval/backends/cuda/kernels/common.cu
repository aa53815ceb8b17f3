// The .cu files are joined in the order that compiler.py lists, and compiled by NVRTC without headers.
// Array sizes and offsets are 64-bit throughout. Constants in capitals that no file defines come from tuning.py.

constexpr int THREADS = 256;  // in every block

enum Wanted { SUMS = 1, EXTREMES = 2, SQUARES = 4 };

// What one load instruction fetches.
template <class T> struct alignas(16) Vector {
    static constexpr int SIZE = 16 / sizeof(T);
    T at[SIZE];
};

__device__ inline long long thread_number() { return (long long)blockIdx.x * THREADS + threadIdx.x; }

__device__ inline int clamped(long long value, int highest) {
    return value < 0 ? 0 : value < highest ? (int)value : highest;
}

// fmax on doubles spends five instructions on NaN, which never gets here.
__device__ inline float larger(float first, float second) { return fmax(first, second); }
__device__ inline float smaller(float first, float second) { return fmin(first, second); }
__device__ inline double larger(double first, double second) { return first > second ? first : second; }
__device__ inline double smaller(double first, double second) { return first < second ? first : second; }

// Doubles from +0 upwards order like their bits. CuPy's own atomicMin rounds doubles to float.
// The read spares most atomics. It is volatile, since a multiprocessor's cache would keep an old value.
__device__ inline void lower_to(double* target, double value) {
    if (value < *(volatile double*)target)
        atomicMin((unsigned long long*)target, (unsigned long long)__double_as_longlong(value));
}

__device__ inline void raise_to(double* target, double value) {
    if (value > *(volatile double*)target)
        atomicMax((unsigned long long*)target, (unsigned long long)__double_as_longlong(value));
}

__device__ inline void push_to(bool greatest, double* target, double value) {
    if (greatest) raise_to(target, value);
    else lower_to(target, value);
}
