// A metric is one or two folds over the features.

// The first two give squared Euclidean distances: by direct differences, and from a product and the lengths.
enum Metric { SQEUCLIDEAN, PRODUCT, CITYBLOCK, CHEBYSHEV, MINKOWSKI, HAMMING, JACCARD, GOWER, EXTENDED };

// A step adds one feature of one pair.
struct Sum {
    template <class T> __device__ void merge(T& total, T& part) const { carry(total, part); }
};

struct Product : Sum {
    template <class T> __device__ T add(T total, T x, T y, int, int) const { return fma(x, y, total); }
};

struct SquaredGap : Sum {
    template <class T> __device__ T add(T total, T x, T y, int, int) const { return fma(x - y, x - y, total); }
};

struct Gap : Sum {
    template <class T> __device__ T add(T total, T x, T y, int, int) const { return total + fabs(x - y); }
};

struct Unequal : Sum {
    template <class T> __device__ T add(T total, T x, T y, int, int) const { return total + T(x != y); }
};

struct Either : Sum {
    template <class T> __device__ T add(T total, T x, T y, int, int) const { return total + larger(x, y); }
};

struct WidestGap {
    template <class T> __device__ void merge(T& total, T& part) const { total = part; }
    template <class T> __device__ T add(T total, T x, T y, int, int) const { return larger(total, fabs(x - y)); }
};

template <class T> __device__ __noinline__ T raised(T base, T over, T power) { return pow(base / over, power); }

// Gaps are taken over the pair's widest one, so that no power overflows or vanishes.
template <class T, int COUNT> struct PoweredGap : Sum {
    T widest[COUNT];
    T power;
    __device__ T add(T total, T x, T y, int pair, int) const {
        return x == y ? total : total + raised(fabs(x - y), widest[pair], power);
    }
    __device__ void finish(T (&totals)[COUNT], double exact_power) const {
#pragma unroll
        for (int pair = 0; pair < COUNT; ++pair) totals[pair] = widest[pair] * raised(totals[pair], T(1), T(1 / exact_power));
    }
};

// Gower's terms hold a factor, a weight and whether it is asymmetric for each feature. NaN is a blank.
// Numbers span at most 1, and the codes of unequal categories differ by at least 1.
struct GowerGap : Sum {
    const double* __restrict__ terms;
    template <class T> __device__ T add(T total, T x, T y, int, int feature) const {
        const T gap = fabs(x - y);
        return fma(T(terms[3 * feature]), gap > 0 ? smaller(gap, T(1)) : T(0), total);
    }
};

struct GowerWeight : Sum {
    const double* __restrict__ terms;
    template <class T> __device__ T add(T total, T x, T y, int, int feature) const {
        const T weight = T(terms[3 * feature + 1]), least = T(terms[3 * feature + 2] ? 1 : -infinity());
        return total + (x + y >= least ? weight : T(0));
    }
};

enum class Variant;
template <int COUNT, class Pairs>
__device__ __forceinline__ void measure_extended(Pairs&, Variant, double, const double*, double (&)[COUNT]);

// Under PRODUCT this gives the products alone.
template <int METRIC, class T, int COUNT, class Pairs>
__device__ __forceinline__ void measure(Pairs& pairs, double power, const double* terms, int variant, T (&out)[COUNT]) {
    if constexpr (METRIC == EXTENDED) {
        measure_extended(pairs, Variant(variant), power, terms, out);
    } else if constexpr (METRIC == SQEUCLIDEAN) {
        pairs.fold(SquaredGap(), out);
    } else if constexpr (METRIC == PRODUCT) {
        pairs.fold(Product(), out);
    } else if constexpr (METRIC == CITYBLOCK) {
        pairs.fold(Gap(), out);
    } else if constexpr (METRIC == CHEBYSHEV) {
        pairs.fold(WidestGap(), out);
    } else if constexpr (METRIC == MINKOWSKI) {
        PoweredGap<T, COUNT> step;
        step.power = T(power);
        pairs.fold(WidestGap(), step.widest);
        pairs.fold(step, out);
        step.finish(out, power);
    } else if constexpr (METRIC == HAMMING) {
        pairs.fold(Unequal(), out);
        const T share = T(1) / T(pairs.width);
#pragma unroll
        for (int pair = 0; pair < COUNT; ++pair) out[pair] *= share;
    } else if constexpr (METRIC == GOWER) {
        T shared[COUNT];
        pairs.fold(GowerWeight{{}, terms}, shared);
        pairs.fold(GowerGap{{}, terms}, out);
#pragma unroll
        for (int pair = 0; pair < COUNT; ++pair) out[pair] /= shared[pair] > 0 ? shared[pair] : T(1);
    } else {
        T either[COUNT];
        pairs.fold(Either(), either);
        pairs.fold(Unequal(), out);
#pragma unroll
        for (int pair = 0; pair < COUNT; ++pair) out[pair] /= larger(either[pair], T(1));
    }
}

template <class T, int COUNT> __device__ __forceinline__ void take_roots(T (&squares)[COUNT]) {
#pragma unroll
    for (int pair = 0; pair < COUNT; ++pair) squares[pair] = sqrt(squares[pair]);
}
