// Stored numbers of every dtype, as doubles.

enum Storage { FLOAT64, FLOAT32, FLOAT16, INT64, INT32, INT16, INT8, UINT64, UINT32, UINT16, UINT8 };

__device__ inline double infinity() { return __longlong_as_double(0x7ff0000000000000LL); }

__device__ inline double half_value(unsigned short bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    if (exponent == 31) return infinity();  // or NaN: both are refused
    const double size = exponent ? ldexp(1024.0 + fraction, exponent - 25) : ldexp((double)fraction, -24);
    return bits >> 15 ? -size : size;
}

// CuPy compiles with -ftz=true, under which a plain conversion turns subnormal floats into 0.
__device__ inline double float_value(float value) {
    const unsigned bits = __float_as_uint(value);
    if (bits & 0x7f800000) return value;
    const double size = ldexp((double)(bits & 0x007fffff), -149);
    return bits >> 31 ? -size : size;
}

__device__ inline double stored_value(const void* values, int storage, long long offset) {
    switch (storage) {
        case FLOAT64: return ((const double*)values)[offset];
        case FLOAT32: return float_value(((const float*)values)[offset]);
        case FLOAT16: return half_value(((const unsigned short*)values)[offset]);
        case INT64: return (double)((const long long*)values)[offset];
        case INT32: return ((const int*)values)[offset];
        case INT16: return ((const short*)values)[offset];
        case INT8: return ((const signed char*)values)[offset];
        case UINT64: return (double)((const unsigned long long*)values)[offset];
        case UINT32: return ((const unsigned int*)values)[offset];
        case UINT16: return ((const unsigned short*)values)[offset];
        default: return ((const unsigned char*)values)[offset];
    }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    widen(const float* values, long long count, double scale, double* wide) {
    const long long item = thread_number();
    if (item < count) wide[item] = float_value(values[item]) * scale;
}
