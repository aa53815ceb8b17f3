// The metrics that run in float64 alone. They share one kernel, so that it is compiled once for all.
// folds.py says what their rows and weights hold.

enum class Variant {
    EUCLIDEAN, CITYBLOCK, CHEBYSHEV, MINKOWSKI, HAMMING, JACCARD, BRAYCURTIS, CANBERRA, NAN_EUCLIDEAN, MAHALANOBIS, HAVERSINE
};

template <class Step> struct Weighted : Sum {
    Step step;
    const double* __restrict__ weights;
    __device__ double add(double total, double x, double y, int pair, int feature) const {
        return fma(weights[feature], step.add(0.0, x, y, pair, feature), total);
    }
};

// The factor comes before the square, which might not fit otherwise.
struct ScaledSquaredGap : Sum {
    const double* __restrict__ factors;
    __device__ double add(double total, double x, double y, int, int feature) const {
        const double gap = (x - y) * factors[feature];
        return fma(gap, gap, total);
    }
};

struct SizeOfSum : Sum {
    __device__ double add(double total, double x, double y, int, int) const { return total + fabs(x + y); }
};

struct RelativeGap : Sum {
    __device__ double add(double total, double x, double y, int, int) const {
        return total + fabs(x - y) / (x == y ? 1.0 : fabs(x) + fabs(y));
    }
};

// NaN is a blank.
struct FilledSquaredGap : Sum {
    __device__ double add(double total, double x, double y, int, int) const {
        return fabs(x - y) >= 0 ? fma(x - y, x - y, total) : total;
    }
};

struct Filled : Sum {
    __device__ double add(double total, double x, double y, int, int) const { return total + (fabs(x - y) >= 0); }
};

// Each coordinate is a high part and then a low one.
template <int COUNT> struct SplitSquaredGap : Sum {
    mutable double high[COUNT];
    __device__ double add(double total, double x, double y, int pair, int feature) const {
        const double gap = high[pair] + (x - y);
        high[pair] = x - y;
        return feature % 2 ? fma(gap, gap, total) : total;
    }
};

constexpr double PI = 3.14159265358979323846;

// sin would take a stack, for arguments that never occur here.
__device__ inline double haversine(double angle) {
    const double sine = sinpi(angle * (0.5 / PI));
    return sine * sine;
}

// Near opposite places the arcsine would magnify the rounding, so there it gives the rest to pi.
__device__ __noinline__ double arc(double east, double cosines, double first, double second) {
    const double near = haversine(fabs(first - second)) + cosines * haversine(east);
    if (near < 0.99) return 2 * asin(sqrt(near));
    return PI - 2 * asin(sqrt(haversine(first + second) + cosines * haversine(PI - east)));
}

// The gap between longitudes, less whole turns. Those come off the larger one, where that is exact.
__device__ inline double eastwards(double first, double second) {
    constexpr double REST_OF_A_TURN = 2.4492935982947064e-16;  // that 2 * PI rounds off
    const double turns = rint((first - second) * (0.5 / PI)), whole = __dmul_rn(turns, 2 * PI);
    const double near = fabs(first) >= fabs(second) ? (first - whole) - second : first - (second + whole);
    return fabs(near - turns * REST_OF_A_TURN);
}

// The features are the longitude, the latitude's cosine and the latitude.
template <int COUNT> struct Arc : Sum {
    mutable double cosines[COUNT];
    __device__ double add(double total, double x, double y, int pair, int feature) const {
        if (feature == 1) cosines[pair] = x * y;
        return feature == 0 ? eastwards(x, y) : feature == 1 ? total : arc(total, cosines[pair], x, y);
    }
};

// A distance that is not defined comes out as NaN or infinity. Roots are left to the caller.
template <int COUNT, class Pairs>
__device__ __forceinline__ void measure_extended(Pairs& pairs, Variant variant, double power, const double* weights,
                                                 double (&out)[COUNT]) {
    double below[COUNT];
    switch (variant) {
        case Variant::EUCLIDEAN: return pairs.template fold<1>(ScaledSquaredGap{{}, weights}, out);
        case Variant::CHEBYSHEV: return pairs.template fold<1>(WidestGap(), out);
        case Variant::CANBERRA: return pairs.template fold<1>(Weighted<RelativeGap>{{}, {}, weights}, out);
        case Variant::MAHALANOBIS: return pairs.template fold<2>(SplitSquaredGap<COUNT>{}, out);
        case Variant::HAVERSINE: return pairs.template fold<1>(Arc<COUNT>{}, out);
        case Variant::MINKOWSKI: {
            Weighted<PoweredGap<double, COUNT>> powered = {{}, {{}, {}, power}, weights};
            pairs.template fold<1>(WidestGap(), powered.step.widest);
            pairs.template fold<1>(powered, out);
            return powered.step.finish(out, power);
        }
        case Variant::CITYBLOCK:
        case Variant::BRAYCURTIS:
            pairs.template fold<1>(Weighted<Gap>{{}, {}, weights}, out);
            if (variant == Variant::CITYBLOCK) return;
            pairs.template fold<1>(Weighted<SizeOfSum>{{}, {}, weights}, below);
            break;
        case Variant::HAMMING:
        case Variant::JACCARD:
            pairs.template fold<1>(Weighted<Unequal>{{}, {}, weights}, out);
            if (variant == Variant::HAMMING) return;
            pairs.template fold<1>(Weighted<Either>{{}, {}, weights}, below);
            break;
        default:
            pairs.template fold<1>(FilledSquaredGap(), out);
            pairs.template fold<1>(Filled(), below);
    }
    const double factor = variant == Variant::NAN_EUCLIDEAN ? pairs.width : 1;
#pragma unroll
    for (int pair = 0; pair < COUNT; ++pair)
        out[pair] = out[pair] / (variant == Variant::JACCARD && below[pair] == 0 ? 1.0 : below[pair]) * factor;
}

// Returns the rounded sum, and adds what that loses to `lost`.
__device__ inline double add_exactly(double first, double second, double& lost) {
    const double sum = first + second, taken = sum - first;
    lost += (first - (sum - taken)) + (second - taken);
    return sum;
}

// (rows - centre) times the matrix, with a high and a low part for each entry. In one double each,
// close rows far from the centre would lose the digits of their difference.
extern "C" __global__ void __launch_bounds__(THREADS)
    whiten(long long first_block, const double* block, long long rows, long long width, const double* centre,
           const double* matrix, double* parts) {
    const long long entry = first_block * THREADS + thread_number(), row = entry / width, column = entry % width;
    if (row >= rows) return;
    double high = 0, low = 0;
    for (long long feature = 0; feature < width; ++feature) {
        double rest = 0;
        const double shifted = add_exactly(block[row * width + feature], -centre[feature], rest);
        const double factor = matrix[feature * width + column];
        const double product = __dmul_rn(shifted, factor);  // which is never fused with an addition
        high = add_exactly(high, product, low);
        low += fma(shifted, factor, -product) + rest * factor;
    }
    parts[2 * entry] = high;
    parts[2 * entry + 1] = low;
}
