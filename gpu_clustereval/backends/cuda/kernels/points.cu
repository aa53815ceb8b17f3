// The kernels that measure between points.

// Places that hold no pair of the upper triangle must not fail a guard.
template <class S, class T>
__device__ __forceinline__ void cover_diagonal(T (&values)[S::PAIRS], const Place& place, T cover) {
    if (!place.crosses_diagonal()) return;
    const int lead = (int)(place.first_row - place.first_column);
#pragma unroll
    for (int pair = 0; pair < S::PAIRS; ++pair) {
        if (S::row(pair) + lead >= S::column(pair) || S::column(pair) >= place.columns) values[pair] = cover;
    }
}

// Turns products into squared distances. Returns whether one of this thread's has lost too many digits,
// by lying under `trusted_share` of its two squared lengths.
template <class S, class T>
__device__ __forceinline__ bool complete_squares(T (&values)[S::PAIRS], const T (&length_parts)[2], const Place& place,
                                                 T trusted_share) {
    constexpr int LOADERS = Stages<S>::LOADERS;
    __shared__ T parts[2][LOADERS][S::SIDE];
    for (int side = 0; side < 2; ++side) parts[side][threadIdx.x % LOADERS][threadIdx.x / LOADERS] = length_parts[side];
    __syncthreads();
    T of_rows[S::SPAN], of_columns[S::SPAN];
#pragma unroll
    for (int line = 0; line < S::SPAN; ++line) {
        of_rows[line] = parts[0][0][S::row(line * S::SPAN)];
        of_columns[line] = parts[1][0][S::column(line)];
        for (int loader = 1; loader < LOADERS; ++loader) {
            of_rows[line] += parts[0][loader][S::row(line * S::SPAN)];
            of_columns[line] += parts[1][loader][S::column(line)];
        }
    }
    cover_diagonal<S>(values, place, T(-infinity()));
    bool inexact = false;
#pragma unroll
    for (int pair = 0; pair < S::PAIRS; ++pair) {
        const T lengths = of_rows[pair / S::SPAN] + of_columns[pair % S::SPAN];
        values[pair] = fma(T(-2), values[pair], lengths);
        inexact |= values[pair] < trusted_share * lengths;
    }
    return inexact;
}

// Rounding to float moved each point. Returns whether one of this thread's pairs is close beside that.
template <class S, bool SQUARED>
__device__ __forceinline__ bool has_close_pair(float (&values)[S::PAIRS], const Place& place, const float* row_limits,
                                               const float* column_limits) {
    cover_diagonal<S>(values, place, (float)infinity());
    float least = values[0], of_rows = 0, of_columns = 0;
#pragma unroll
    for (int pair = 1; pair < S::PAIRS; ++pair) least = smaller(least, values[pair]);
#pragma unroll
    for (int line = 0; line < S::SPAN; ++line) {
        of_rows = larger(of_rows, row_limits[clamped(S::row(line * S::SPAN), place.rows - 1)]);
        of_columns = larger(of_columns, column_limits[clamped(S::column(line), place.columns - 1)]);
    }
    const float limit = of_rows + of_columns;
    return least < (SQUARED ? limit * limit : limit);
}

// Applies both guards, and lists the patch if it fails one. All threads of the block get the same answer.
// The origins are the positions at which the limits begin.
template <class S, int METRIC, class T>
__device__ __forceinline__ bool is_rejected(T (&values)[S::PAIRS], const T (&length_parts)[2], const Place& place,
                                            T trusted_share, const float* row_limits, const float* column_limits,
                                            long long row_origin, long long column_origin, unsigned* rejected) {
    bool inexact = false;
    if constexpr (METRIC == PRODUCT) inexact = complete_squares<S>(values, length_parts, place, trusted_share);
    if constexpr (sizeof(T) == sizeof(float)) {
        if (row_limits)
            inexact |= has_close_pair<S, METRIC == SQEUCLIDEAN || METRIC == PRODUCT>(
                values, place, row_limits + (place.first_row - row_origin), column_limits + (place.first_column - column_origin));
    }
    if (!(METRIC == PRODUCT || row_limits) || !__syncthreads_or(inexact)) return false;
    if (threadIdx.x == 0) rejected[1 + atomicAdd(rejected, 1u)] = place.patch;
    return true;
}

// A distance that is not defined counts as 0, which is right from a row to itself. The host judges the marked rows.
template <class S>
__device__ __forceinline__ void mark_undefined(double (&values)[S::PAIRS], const Place& place, int* undefined) {
#pragma unroll
    for (int pair = 0; pair < S::PAIRS; ++pair) {
        if (values[pair] < infinity()) continue;
        values[pair] = 0;
        undefined[place.first_row + clamped(S::row(pair), place.rows - 1)] = 1;
    }
}

// Measures and reduces the patches of a tile between rows (`left`) and columns (`right`).
// No distance is written to global memory. A patch that fails a guard adds nothing: its number joins
// `rejected`, which starts with their count, and a more exact kernel then takes those as `listed`.
// Without `listed` it takes all patches. Only points that were rounded come with limits. `weights` is by position, or null.
template <class T, int METRIC, int QUADS, bool CARRIES>
__global__ void __launch_bounds__(THREADS, sizeof(T) == sizeof(float) && !CARRIES ? RESIDENT_BLOCKS : 1)
    walk_points(long long first_patch, const unsigned* listed, unsigned* rejected, const T* left,
                const T* right, int width, double power, const double* terms, int root, int variant,
                const T* centres, T trusted_share, const float* left_limits, const float* right_limits,
                int* undefined, const double* weights, OUTPUT_PARAMETERS) {
    using S = Shape<T, QUADS>;
    using Pairs = PatchPairs<S, CARRIES, METRIC == PRODUCT>;
    __shared__ union {
        Stages<S> stages;
        Partials<S> partials;
        Quad<S> quad;
    } scratch;
    __shared__ Subclusters<S> patch_subclusters;
    __shared__ Weights<S> patch_weights;
    __shared__ Place place;  // waits here, since the fold needs all registers

    const unsigned patch = listed ? listed[first_patch + blockIdx.x] : (unsigned)first_patch + blockIdx.x;
    const Place here = locate<S>(patch, 0, rows, column_start, column_stop - column_start);
    if (here.is_below_diagonal()) return;
    const long long row = here.first_row, column = here.first_column - column_start;
    if (threadIdx.x == 0) place = here;
    if (threadIdx.x < 2 * S::SIDE) {
        const int side = threadIdx.x / S::SIDE, line = threadIdx.x % S::SIDE;
        const long long position = here.first(side) + clamped(line, here.count(side) - 1);
        patch_subclusters[side][line] = subclusters[position];
        patch_weights[side][line] = weights ? T(weights[position]) : T(1);
    }

    const long long pitch = Pairs::pitch(width);
    Pairs pairs(scratch.stages, width, pitch, left + row * pitch, here.rows, right + column * pitch, here.columns,
                METRIC == PRODUCT ? centres + row / S::SIDE * pitch : centres);
    T distances[S::PAIRS];
    measure<METRIC>(pairs, power, terms, variant, distances);
    if constexpr (METRIC == EXTENDED) mark_undefined<S>(distances, place, undefined);

    if (is_rejected<S, METRIC>(distances, pairs.lengths, place, trusted_share, left_limits, right_limits, 0, column_start, rejected))
        return;
    if ((METRIC == SQEUCLIDEAN || METRIC == PRODUCT || METRIC == EXTENDED) && root) take_roots(distances);

    const Outputs outputs = {OUTPUT_FIELDS};
    const int row_subcluster = patch_subclusters[0][0], column_subcluster = patch_subclusters[1][0];
    const bool full = place.rows == S::SIDE && place.columns == S::SIDE && !place.crosses_diagonal();
    const bool uniform = row_subcluster == patch_subclusters[0][S::SIDE - 1] && column_subcluster == patch_subclusters[1][S::SIDE - 1];
    if (full && uniform && !(wanted & SQUARES))
        reduce_uniform<S>(distances, place, outputs, row_subcluster, column_subcluster, patch_weights, scratch.partials);
    else
        reduce_mixed<S>(distances, place, outputs, patch_subclusters, patch_weights, scratch.quad);
}

// For each run of rows, the mean of its first few. Any point near them would do, so rounding does no harm.
// A run's rows are listed in `members`, or else consecutive.
template <class T>
__global__ void __launch_bounds__(THREADS) patch_centres(const T* points, long long pitch, const long long* starts,
                                                         long long runs, const long long* members, T* centres) {
    const long long run = thread_number() / pitch, feature = thread_number() % pitch;
    if (run >= runs) return;
    const long long first = starts[run];
    const int count = clamped(starts[run + 1] - first, GROUP);
    T sum = 0;
    for (long long row = first; row < first + count; ++row) sum += points[(members ? members[row] : row) * pitch + feature];
    centres[thread_number()] = sum / T(count);
}

// The (rows, columns) table of distances, by direct differences; or under PRODUCT, of products.
// A block takes `depth` features of one patch. With more features than that, blocks add to a table of zeros.
// `left`, `right` and `table` may each be a stack, whose first axis is the slowest among the blocks too.
template <int METRIC>
__global__ void __launch_bounds__(THREADS, 1)
    measure_table(long long first_block, const double* left, long long rows, const double* right, long long columns,
                  int width, int depth, double power, const double* terms, int root, int variant, double* table) {
    using S = Shape<double, 1>;
    using Pairs = PatchPairs<S, false, false>;
    __shared__ Stages<S> stages;
    const long long block = first_block + blockIdx.x, pitch = Pairs::pitch(width);
    const long long down = (rows + S::SIDE - 1) / S::SIDE, across = (columns + S::SIDE - 1) / S::SIDE;
    const long long first_row = block % down * S::SIDE, first_column = block / down % across * S::SIDE;
    const long long layer = block / down / across, deep = ((long long)width + depth - 1) / depth;
    const long long first_feature = layer % deep * depth, stacked = layer / deep;
    table += stacked * rows * columns;
    Pairs pairs(stages, clamped(width - first_feature, depth), pitch, left + (stacked * rows + first_row) * pitch + first_feature,
                clamped(rows - first_row, S::SIDE), right + (stacked * columns + first_column) * pitch + first_feature,
                clamped(columns - first_column, S::SIDE), nullptr);
    double distances[S::PAIRS];
    measure<METRIC>(pairs, power, terms, variant, distances);
    if ((METRIC == SQEUCLIDEAN || METRIC == EXTENDED) && root) take_roots(distances);
#pragma unroll
    for (int pair = 0; pair < S::PAIRS; ++pair) {
        const long long row = first_row + S::row(pair), column = first_column + S::column(pair);
        if (row >= rows || column >= columns) continue;
        if (depth < width) atomicAdd(table + row * columns + column, distances[pair]);
        else table[row * columns + column] = distances[pair];
    }
}
