// A metric is one or two folds over the features. `Pairs` supplies the folding, for COUNT pairs at once.

enum Metric { EUCLIDEAN, SQEUCLIDEAN, CITYBLOCK, CHEBYSHEV, MINKOWSKI, HAMMING, JACCARD };

// A step adds one feature of one pair. Two zeros must add nothing: they pad the features.
struct Sum {
    // What the addition loses stays in `part`, to go into the next one. Errors do not grow with the width.
    template <class T> __device__ void merge(T& total, T& part) const {
        const T merged = total + part;
        part -= merged - total;
        total = merged;
    }
};

struct SquaredGap : Sum {
    template <class T> __device__ T add(T total, T x, T y, int) const { return fma(x - y, x - y, total); }
};

struct Gap : Sum {
    template <class T> __device__ T add(T total, T x, T y, int) const { return total + fabs(x - y); }
};

struct Unequal : Sum {
    template <class T> __device__ T add(T total, T x, T y, int) const { return total + T(x != y); }
};

struct Either : Sum {
    template <class T> __device__ T add(T total, T x, T y, int) const { return total + fmax(x, y); }
};

struct WidestGap {
    template <class T> __device__ void merge(T& total, T& part) const { total = part; }
    template <class T> __device__ T add(T total, T x, T y, int) const { return fmax(total, fabs(x - y)); }
};

template <class T> __device__ __noinline__ T raised(T base, T power) { return pow(base, power); }

// Gaps are taken over the pair's widest one, so that no power overflows or vanishes.
template <class T, int COUNT> struct PoweredGap : Sum {
    T widest[COUNT];
    T power;
    __device__ T add(T total, T x, T y, int pair) const {
        return x == y ? total : total + raised(fabs(x - y) / widest[pair], power);
    }
};

template <int METRIC, class T, int COUNT, class Pairs>
__device__ __forceinline__ void measure(const Pairs& pairs, double power, T (&out)[COUNT]) {
    if constexpr (METRIC == EUCLIDEAN || METRIC == SQEUCLIDEAN) {
        pairs.fold(SquaredGap(), out);
        if constexpr (METRIC == EUCLIDEAN) {
#pragma unroll
            for (int pair = 0; pair < COUNT; ++pair) out[pair] = sqrt(out[pair]);
        }
    } else if constexpr (METRIC == CITYBLOCK) {
        pairs.fold(Gap(), out);
    } else if constexpr (METRIC == CHEBYSHEV) {
        pairs.fold(WidestGap(), out);
    } else if constexpr (METRIC == MINKOWSKI) {
        PoweredGap<T, COUNT> step;
        step.power = T(power);
        pairs.fold(WidestGap(), step.widest);
        pairs.fold(step, out);
#pragma unroll
        for (int pair = 0; pair < COUNT; ++pair) out[pair] = step.widest[pair] * raised(out[pair], T(1 / power));
    } else if constexpr (METRIC == HAMMING) {
        pairs.fold(Unequal(), out);
#pragma unroll
        for (int pair = 0; pair < COUNT; ++pair) out[pair] /= T(pairs.width);
    } else {
        T either[COUNT];
        pairs.fold(Either(), either);
        pairs.fold(Unequal(), out);
#pragma unroll
        for (int pair = 0; pair < COUNT; ++pair) out[pair] /= fmax(either[pair], T(1));
    }
}
