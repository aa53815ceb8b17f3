// Stored numbers of every dtype, as doubles. Strides and offsets into them count bytes.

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
    const double size = (bits & 0x007fffff) * 0x1p-149;
    return bits >> 31 ? -size : size;
}

__device__ inline double stored_value(const char* address, int storage) {
    switch (storage) {
        case FLOAT64: return *(const double*)address;
        case FLOAT32: return float_value(*(const float*)address);
        case FLOAT16: return half_value(*(const unsigned short*)address);
        case INT64: return (double)*(const long long*)address;
        case INT32: return *(const int*)address;
        case INT16: return *(const short*)address;
        case INT8: return *(const signed char*)address;
        case UINT64: return (double)*(const unsigned long long*)address;
        case UINT32: return *(const unsigned int*)address;
        case UINT16: return *(const unsigned short*)address;
        default: return *(const unsigned char*)address;
    }
}

// A block of any dtype and strides, times `scale`. With factors, a row is then taken over its
// first one, less its second and times its third.
extern "C" __global__ void __launch_bounds__(THREADS)
    widen(const void* values, int storage, long long row_stride, long long column_stride, long long rows,
          long long width, double scale, const double* factors, double* wide) {
    const long long row = thread_number() / width, column = thread_number() % width;
    if (row >= rows) return;
    const double value = stored_value((const char*)values + row * row_stride + column * column_stride, storage) * scale;
    wide[thread_number()] = factors ? (value / factors[row] - factors[rows + row]) * factors[2 * rows + row] : value;
}
