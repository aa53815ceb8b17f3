// Distances between points by direct differences. A thread holds SPAN x SPAN pairs in registers.

constexpr int SPAN = 4;
constexpr int THREADS_ACROSS = TILE / SPAN;
static_assert(THREADS == THREADS_ACROSS * THREADS_ACROSS, "the threads cover the tile");

template <class T> struct alignas(16) Span { T values[SPAN]; };

__device__ inline int row_in_tile(int pair) { return threadIdx.x / THREADS_ACROSS * SPAN + pair / SPAN; }
__device__ inline int column_in_tile(int pair) { return threadIdx.x % THREADS_ACROSS * SPAN + pair % SPAN; }

// Some features of a tile's points on one side, transposed. The spare span spreads them over the banks.
template <class T> struct Stage {
    static constexpr int FEATURES = 64 / sizeof(T);
    Span<T> spans[FEATURES][THREADS_ACROSS + 1];

    __device__ void load(const T* points, int count, long long width, long long first_feature) {
#pragma unroll
        for (int round = 0; round < TILE * FEATURES / THREADS; ++round) {
            const int item = round * THREADS + threadIdx.x, point = item / FEATURES, feature = item % FEATURES;
            const bool present = point < count && first_feature + feature < width;
            spans[feature][point / SPAN].values[point % SPAN] =
                present ? points[point * width + first_feature + feature] : T(0);
        }
    }
};

// The pairs of one tile. All threads of the block fold together.
template <class T> struct TilePairs {
    const T *left, *right;
    int rows, columns;
    long long width;
    Stage<T>* stages;

    template <class Step> __device__ __forceinline__ void fold(const Step& step, T (&totals)[SPAN * SPAN]) const {
        constexpr int FEATURES = Stage<T>::FEATURES;
        T parts[SPAN * SPAN] = {};
#pragma unroll
        for (int pair = 0; pair < SPAN * SPAN; ++pair) totals[pair] = 0;
        for (long long first = 0; first < width; first += FEATURES) {
            stages[0].load(left, rows, width, first);
            stages[1].load(right, columns, width, first);
            __syncthreads();
            const int count = width - first < FEATURES ? (int)(width - first) : FEATURES;
#pragma unroll 4
            for (int feature = 0; feature < count; ++feature) {
                const Span<T> x = stages[0].spans[feature][threadIdx.x / THREADS_ACROSS];
                const Span<T> y = stages[1].spans[feature][threadIdx.x % THREADS_ACROSS];
#pragma unroll
                for (int pair = 0; pair < SPAN * SPAN; ++pair)
                    parts[pair] = step.add(parts[pair], x.values[pair / SPAN], y.values[pair % SPAN], pair);
            }
#pragma unroll
            for (int pair = 0; pair < SPAN * SPAN; ++pair) step.merge(totals[pair], parts[pair]);
            __syncthreads();
        }
    }
};

// One pair, folded by one thread.
struct SinglePair {
    const double *left, *right;
    long long width;

    template <class Step> __device__ __forceinline__ void fold(const Step& step, double (&total)[1]) const {
        total[0] = 0;
        for (long long feature = 0; feature < width; ++feature)
            total[0] = step.add(total[0], left[feature], right[feature], 0);
    }
};

// Rounding to float moved each point. Pairs that are close beside that are measured on the unrounded ones.
template <int METRIC>
__device__ inline void repair_close_pairs(Tile<float>& tile, const Strip& strip, const double* unrounded,
                                          const float* trusted_from, long long width, double power) {
#pragma unroll 1
    for (int pair = 0; pair < SPAN * SPAN; ++pair) {
        const int row = row_in_tile(pair), column = column_in_tile(pair);
        const long long i = strip.first_row() + row, j = strip.first_column() + column;
        if (i >= strip.band_stop || j >= strip.stop || i >= j) continue;
        const float limit = trusted_from[i] + trusted_from[j];
        if (tile[row][column] >= (METRIC == SQEUCLIDEAN ? limit * limit : limit)) continue;
        double distance[1];
        measure<METRIC>(SinglePair{unrounded + i * width, unrounded + j * width, width}, power, distance);
        tile[row][column] = (float)distance[0];
    }
}

// Measures and reduces a strip. No distance is written to global memory.
template <class T, int METRIC>
__global__ void __launch_bounds__(THREADS)
    walk_points(const T* points, long long width, double power, int rounded, const double* unrounded,
                const float* trusted_from, STRIP_PARAMETERS) {
    __shared__ Stage<T> stages[2];
    __shared__ Tile<T> tile;
    if (blockIdx.x < blockIdx.y) return;
    const Strip strip = {STRIP_FIELDS};
    const TilePairs<T> pairs = {points + strip.first_row() * width, points + strip.first_column() * width,
                                strip.rows(), strip.columns(), width, stages};
    T distances[SPAN * SPAN];
    measure<METRIC>(pairs, power, distances);
#pragma unroll
    for (int pair = 0; pair < SPAN * SPAN; ++pair) tile[row_in_tile(pair)][column_in_tile(pair)] = distances[pair];
    if constexpr (sizeof(T) == sizeof(float)) {
        if (rounded) repair_close_pairs<METRIC>(tile, strip, unrounded, trusted_from, width, power);
    }
    reduce_tile(tile, strip);
}

// The (rows, columns) table of distances. Tiles are numbered along x alone, since y ends at 65,535.
template <int METRIC>
__global__ void __launch_bounds__(THREADS)
    measure_table(const double* left, long long rows, const double* right, long long columns, long long width,
                  double power, double* table) {
    __shared__ Stage<double> stages[2];
    const long long across = (columns + TILE - 1) / TILE;
    const long long first_row = blockIdx.x / across * TILE, first_column = blockIdx.x % across * TILE;
    const TilePairs<double> pairs = {left + first_row * width, right + first_column * width,
                                     places_left(first_row, rows), places_left(first_column, columns), width, stages};
    double distances[SPAN * SPAN];
    measure<METRIC>(pairs, power, distances);
#pragma unroll
    for (int pair = 0; pair < SPAN * SPAN; ++pair) {
        const long long row = first_row + row_in_tile(pair), column = first_column + column_in_tile(pair);
        if (row < rows && column < columns) table[row * columns + column] = distances[pair];
    }
}
