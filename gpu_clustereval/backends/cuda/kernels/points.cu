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
    bool doubtful = false;
#pragma unroll
    for (int pair = 0; pair < S::PAIRS; ++pair) {
        const T lengths = of_rows[pair / S::SPAN] + of_columns[pair % S::SPAN];
        values[pair] = fma(T(-2), values[pair], lengths);
        doubtful |= values[pair] < trusted_share * lengths;
    }
    return doubtful;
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

// Measures and reduces tiles between a band's rows (`left`) and some of its strip's columns (`right`).
// No distance is written to global memory. A tile that fails a guard adds nothing: its number joins
// `rejected`, which starts with their count, and a more exact kernel then takes that as `listed`.
// Without `listed` it takes all tiles. Only points that were rounded come with limits.
template <class T, int METRIC, int QUADS, bool CARRIES>
__global__ void __launch_bounds__(THREADS, sizeof(T) == sizeof(float) && !CARRIES ? RESIDENT_BLOCKS : 1)
    walk_points(long long first_tile, const unsigned* listed, unsigned* rejected, const T* left,
                const T* right, long long column_start, long long column_stop, int width, double power, int root,
                const T* centres, T trusted_share, const float* left_limits, const float* right_limits,
                STRIP_PARAMETERS) {
    using S = Shape<T, QUADS>;
    using Pairs = TilePairs<S, CARRIES, METRIC == PRODUCT>;
    constexpr bool SQUARED = METRIC == SQEUCLIDEAN || METRIC == PRODUCT;
    __shared__ union {
        Stages<S> stages;
        Partials<S> partials;
        Quad<S> quad;
    } scratch;
    __shared__ TileSlots<S> tile_slots;
    __shared__ Place place;  // waits here, since the fold needs all registers

    // Tiles are numbered down the band first, so that blocks which run together share their columns.
    const unsigned tile = listed ? listed[1 + first_tile + blockIdx.x] : (unsigned)first_tile + blockIdx.x;
    const unsigned down = (unsigned)((band_stop - start + S::SIDE - 1) / S::SIDE);
    const long long row = (long long)(tile % down) * S::SIDE, column = (long long)(tile / down) * S::SIDE;
    const Place here = {start + row, column_start + column, clamped(band_stop - start - row, S::SIDE),
                        clamped(column_stop - column_start - column, S::SIDE), tile};
    if (here.first_column + here.columns - 1 <= here.first_row) return;
    if (threadIdx.x == 0) place = here;
    if (threadIdx.x < 2 * S::SIDE) {
        const int side = threadIdx.x / S::SIDE, line = threadIdx.x % S::SIDE;
        tile_slots[side][line] = slots[here.first(side) + clamped(line, here.count(side) - 1)];
    }

    const long long pitch = Pairs::pitch(width);
    Pairs pairs(scratch.stages, width, pitch, left + row * pitch, here.rows, right + column * pitch, here.columns,
                METRIC == PRODUCT ? centres + tile % down * pitch : centres);
    T distances[S::PAIRS];
    measure<METRIC>(pairs, power, distances);

    bool doubtful = false;
    if constexpr (METRIC == PRODUCT) doubtful = complete_squares<S>(distances, pairs.lengths, place, trusted_share);
    if constexpr (sizeof(T) == sizeof(float)) {
        if (left_limits)
            doubtful |= has_close_pair<S, SQUARED>(distances, place, left_limits + (place.first_row - start),
                                                   right_limits + (place.first_column - column_start));
    }
    if ((METRIC == PRODUCT || left_limits) && __syncthreads_or(doubtful)) {
        if (threadIdx.x == 0) rejected[1 + atomicAdd(rejected, 1u)] = place.tile;
        return;
    }
    if (SQUARED && root) take_roots(distances);

    const Strip strip = {STRIP_FIELDS};
    const int row_slot = tile_slots[0][0], column_slot = tile_slots[1][0];
    const bool full = place.rows == S::SIDE && place.columns == S::SIDE && !place.crosses_diagonal();
    if (full && row_slot == tile_slots[0][S::SIDE - 1] && column_slot == tile_slots[1][S::SIDE - 1] && !(wanted & SQUARES))
        reduce_uniform<S>(distances, place, strip, row_slot, column_slot, scratch.partials);
    else
        reduce_mixed<S>(distances, place, strip, tile_slots, scratch.quad);
}

// The mean of each `side` rows of a band. Any point near them would do, so rounding does no harm.
template <class T>
__global__ void __launch_bounds__(THREADS) tile_centres(const T* points, long long rows, long long pitch, int side, T* centres) {
    const long long first = thread_number() / pitch * side, feature = thread_number() % pitch;
    const int count = clamped(rows - first, side);
    if (!count) return;
    T sum = 0;
    for (int row = 0; row < count; ++row) sum += points[(first + row) * pitch + feature];
    centres[thread_number()] = sum / T(count);
}

// The (rows, columns) table of distances, by direct differences; or under PRODUCT, of products.
// A block takes `depth` features of one tile. With more features than that, blocks add to a table of zeros.
template <int METRIC>
__global__ void __launch_bounds__(THREADS, 1)
    measure_table(long long first_block, const double* left, long long rows, const double* right, long long columns,
                  int width, int depth, double power, int root, double* table) {
    using S = Shape<double, 1>;
    using Pairs = TilePairs<S, false, false>;
    __shared__ Stages<S> stages;
    const long long block = first_block + blockIdx.x, pitch = Pairs::pitch(width);
    const long long down = (rows + S::SIDE - 1) / S::SIDE, across = (columns + S::SIDE - 1) / S::SIDE;
    const long long first_row = block % down * S::SIDE, first_column = block / down % across * S::SIDE;
    const long long first_feature = block / down / across * depth;
    Pairs pairs(stages, clamped(width - first_feature, depth), pitch, left + first_row * pitch + first_feature,
                clamped(rows - first_row, S::SIDE), right + first_column * pitch + first_feature,
                clamped(columns - first_column, S::SIDE), nullptr);
    double distances[S::PAIRS];
    measure<METRIC>(pairs, power, distances);
    if (METRIC == SQEUCLIDEAN && root) take_roots(distances);
#pragma unroll
    for (int pair = 0; pair < S::PAIRS; ++pair) {
        const long long row = first_row + S::row(pair), column = first_column + S::column(pair);
        if (row >= rows || column >= columns) continue;
        if (depth < width) atomicAdd(table + row * columns + column, distances[pair]);
        else table[row * columns + column] = distances[pair];
    }
}
