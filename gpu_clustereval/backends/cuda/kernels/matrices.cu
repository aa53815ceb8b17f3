// Reads the user's distance matrix where it lies: condensed or square, with any strides and dtype.

struct Matrix {
    const char* values;  // all of it, or a piece that begins at the offset `origin`
    int storage, condensed;
    long long n_rows, origin, row_stride, column_stride;
    double lowest, highest, scale;
    unsigned long long* first_refused;  // the least row * n_rows + column of an entry out of bounds

    // The entry of row < column lies at base(row) + column * column_stride.
    __device__ long long base(long long row) const {
        return (condensed ? (row * (2 * n_rows - row - 3) / 2 - 1) * column_stride : row * row_stride) - origin;
    }

    __device__ double admit(double value, long long row, long long column) const {
        if (value >= lowest && value <= highest) return value > 0 ? value * scale : 0.0;
        const unsigned long long place = row * n_rows + column;
        if (place < *(volatile unsigned long long*)first_refused) atomicMin(first_refused, place);
        return 0;
    }
};

#define MATRIX_PARAMETERS                                                                                     \
    const void *values, int storage, int condensed, long long n_rows, long long origin, long long row_stride, \
        long long column_stride, double lowest, double highest, double scale, unsigned long long *first_refused
#define MATRIX_FIELDS \
    (const char*)values, storage, condensed, n_rows, origin, row_stride, column_stride, lowest, highest, scale, \
        first_refused

// Distances from `rows` to `columns`: the table of all combinations, or matching pairs if `across` is 0.
extern "C" __global__ void __launch_bounds__(THREADS)
    gather_matrix(MATRIX_PARAMETERS, const long long* rows, const long long* columns, long long across,
                  long long count, double* distances) {
    const long long item = thread_number();
    if (item >= count) return;
    const Matrix matrix = {MATRIX_FIELDS};
    const long long first = rows[across ? item / across : item], second = columns[across ? item % across : item];
    const long long row = first < second ? first : second, column = first < second ? second : first;
    const long long offset = matrix.base(row) + column * column_stride;
    distances[item] = row == column ? 0 : matrix.admit(stored_value(matrix.values + offset, storage), row, column);
}

constexpr int HELD = 4;                        // columns that a thread reads
constexpr int CHUNK = HELD * THREADS;          // and that a block reads
constexpr int STEP = 4;                        // rows at a time
constexpr int SHARE = CHUNK * STEP / THREADS;  // sorted entries of one row that a thread adds up
constexpr int NO_ROW = 0x7fffffff;

// An entry as it is stored. A plain one is a distance as it stands, which its bits show cheaply.
// Loads of a known type can be in flight together, unlike those behind the switch on `storage`.
template <int STORAGE> struct Entry {
    double value = 0;
    __device__ void load(const char* address, int storage) {
        value = stored_value(address, STORAGE == FLOAT64 ? STORAGE : storage);
    }
    __device__ bool is_plain(const Matrix& matrix) const {
        return unsigned(__double_as_longlong(value) >> 32) < unsigned(__double_as_longlong(matrix.highest) >> 32);
    }
    __device__ double widened() const { return value; }
};

template <> struct Entry<FLOAT32> {
    float value = 0;
    __device__ void load(const char* address, int) { value = *(const float*)address; }
    __device__ bool is_plain(const Matrix&) const {  // zero, or positive, normal and finite
        return (__float_as_uint(value) == 0) | (__float_as_uint(value) - 0x00800000 < 0x7f000000);
    }
    __device__ double widened() const { return float_value(value); }
};

// Walks the matrix along its stored rows. A block takes a task (some rows of one subcluster) and a chunk of columns.
// A column's sum to that subcluster builds up in a register. For the rows' sums, entries pass through shared
// memory in the order of their columns' subclusters. Only the tables' lines of the subclusters [first, end) are kept.
template <int STORAGE, bool BEYOND_SUMS, bool WEIGHTED>
__global__ void __launch_bounds__(THREADS, (STORAGE == FLOAT32 && !WEIGHTED) || (STORAGE == FLOAT64 && !BEYOND_SUMS) ? 2 : 1)
    walk_matrix(long long first_block, MATRIX_PARAMETERS, int first_chunk, int chunks,
                const int* tasks,         // [task][first position, rows, subcluster]
                const int* sorted_rows,   // [position]: the user's row. Positions are members in subcluster order
                const int* members,       // [the user's row, subcluster, position, rank by subcluster in its chunk][member]
                const int* ranked_codes,  // each chunk's subclusters in order, padded with k
                const double* weights,    // [position], if WEIGHTED
                long long n, int k, int first, int end, int wanted,
                const int* labels,  // [labeling][subcluster]: the cluster, or negative for noise
                int labelings,
                double* sums,       // [subcluster - first][position]
                double* gaps,       // [labeling]
                double* diameters,  // [cluster]
                double* squares) {  // like `sums`, with each pair in just one column, and not yet times its weight
    __shared__ Vector<double> staged[CHUNK / SHARE][SHARE + 1][STEP / 2];  // the spare rank spreads the banks
    __shared__ unsigned lines[CHUNK / SHARE][SHARE + 1];               // of `sums`, for each rank
    __shared__ int rows[THREADS + 2 * STEP];
    __shared__ long long bases[THREADS + 2 * STEP];
    __shared__ double row_weights[WEIGHTED ? THREADS + 2 * STEP : 1];
    __shared__ int subcluster;  // waits here, since the loop needs all registers

    const Matrix matrix = {MATRIX_FIELDS};
    const long long block = first_block + blockIdx.x, first_member = (first_chunk + block % chunks) * CHUNK;
    const int* task = tasks + block / chunks * 3;
    const int first_position = task[0], count = task[1];
    const int last_column = members[first_member + clamped(n - first_member, CHUNK) - 1];
    if (sorted_rows[first_position] >= last_column) return;

    if (threadIdx.x == 0) subcluster = task[2];
    for (int row = threadIdx.x; row < count + 2 * STEP; row += THREADS) {
        rows[row] = row < count ? sorted_rows[first_position + row] : NO_ROW;
        bases[row] = row < count ? matrix.base(rows[row]) : 0;
        if (WEIGHTED) row_weights[row] = row < count ? weights[first_position + row] : 0;
    }
    int columns[HELD];
    long long offsets[HELD];
    Vector<double>* targets[HELD];
    double column_weights[HELD];
#pragma unroll
    for (int held = 0; held < HELD; ++held) {
        const int at = held * THREADS + threadIdx.x;
        const bool present = first_member + at < n;
        columns[held] = present ? members[first_member + at] : -1;
        offsets[held] = columns[held] * column_stride;
        column_weights[held] = WEIGHTED && present ? weights[members[2 * n + first_member + at]] : 1;
        const unsigned rank = present ? members[3 * n + first_member + at] : at;
        targets[held] = staged[rank / SHARE][rank % SHARE];
        lines[at / SHARE][at % SHARE] = ranked_codes[first_member + at] - first;
    }
    __syncthreads();

    const int share = threadIdx.x / STEP, own_row = threadIdx.x % STEP;
    unsigned closing = 0;  // two bits for each entry of the share: it ends a subcluster; one whose sums are kept
    for (int at = 0; at < SHARE; ++at) {
        const bool ends = at == SHARE - 1 || lines[share][at] != lines[share][at + 1];
        closing |= unsigned(ends) << at | unsigned(ends && lines[share][at] < unsigned(end - first)) << (SHARE + at);
    }

    Entry<STORAGE> entries[HELD][STEP];
    const auto fetch = [&](int top) {
#pragma unroll
        for (int row = 0; row < STEP; ++row) {
            const char* const base = matrix.values + bases[top + row];
#pragma unroll
            for (int held = 0; held < HELD; ++held) {
                entries[held][row] = {};
                if (rows[top + row] < columns[held]) entries[held][row].load(base + offsets[held], storage);
            }
        }
    };

    double totals[HELD] = {}, squared[HELD] = {}, greatest[HELD] = {}, least[HELD];
#pragma unroll
    for (int held = 0; held < HELD; ++held) least[held] = infinity();
    fetch(0);
    for (int top = 0; top < count && rows[top] < last_column; top += STEP) {
        double distances[HELD][STEP];
        bool plain = scale == 1;
#pragma unroll
        for (int item = 0; item < HELD * STEP; ++item) {
            plain &= entries[item % HELD][item / HELD].is_plain(matrix);
            distances[item % HELD][item / HELD] = entries[item % HELD][item / HELD].value;
        }
        if (!plain) {
#pragma unroll
            for (int item = 0; item < HELD * STEP; ++item) {
                const int held = item % HELD, row = item / HELD;
                distances[held][row] = matrix.admit(entries[held][row].widened(), rows[top + row], columns[held]);
            }
        }
#pragma unroll
        for (int held = 0; held < HELD; ++held) {
#pragma unroll
            for (int row = 0; row < STEP; ++row) {
                const double distance = distances[held][row];
                const double term = WEIGHTED ? distance * row_weights[top + row] : distance, weight = column_weights[held];
                totals[held] += term;
                if (row % 2) targets[held][row / 2] = {distances[held][row / 2 * 2] * weight, distance * weight};
                if (!BEYOND_SUMS) continue;
                squared[held] += distance * term;
                greatest[held] = larger(greatest[held], distance);
                if (rows[top + row] < columns[held]) least[held] = smaller(least[held], distance);
            }
        }
        fetch(top + STEP);
        __syncthreads();
        if ((wanted & SUMS) && top + own_row < count) {
            double* const of_row = sums + first_position + top + own_row;
            double sum = 0;
#pragma unroll
            for (int at = 0; at < SHARE; ++at) {
                sum += staged[share][at][own_row / 2].at[own_row % 2];
                if (closing >> (SHARE + at) & 1) atomicAdd(of_row + (unsigned long long)lines[share][at] * (unsigned)n, sum);
                if (closing >> at & 1) sum = 0;
            }
        }
        __syncthreads();
    }

    const bool kept = subcluster >= first && subcluster < end;
#pragma unroll
    for (int held = 0; held < HELD; ++held) {
        if (rows[0] >= columns[held]) continue;
        const long long member = first_member + held * THREADS + threadIdx.x;
        const int other = members[n + member], position = members[2 * n + member];
        if ((wanted & SUMS) && kept) atomicAdd(sums + (subcluster - first) * n + position, totals[held]);
        if (!BEYOND_SUMS) continue;
        if ((wanted & SQUARES) && kept) atomicAdd(squares + (subcluster - first) * n + position, squared[held]);
#pragma unroll 1
        for (long long labeling = 0; (wanted & EXTREMES) && kept && labeling < labelings; ++labeling) {
            const int ours = labels[labeling * k + subcluster], theirs = labels[labeling * k + other];
            if (ours < 0 || theirs < 0) continue;
            if (ours == theirs) raise_to(diameters + ours, greatest[held]);
            else lower_to(gaps + labeling, least[held]);
        }
    }
}
