// Reduces a tile of distances in shared memory, with one atomic for a line and cluster, not for a pair.
// Rows and columns are positions in the walk's order, in which clusters (slots) are contiguous.

enum Wanted { SUMS = 1, EXTREMES = 2, SQUARES = 4 };

// One launch measures the band's rows against the positions from its start up to `stop`.
struct Strip {
    const int* slots;
    long long start, band_stop, stop;
    int first_slot, end_slot, k;  // the band's clusters, and the number of all
    int wanted;
    double* to_band;    // sums: [slot - first_slot][position - start]
    double* from_band;  // sums: [slot - end_slot][position - start], for the band's rows
    double* gaps;       // least distances: [slot - first_slot][later slot - first_slot]
    double* diameters;  // [slot]
    double* squares;    // [position][inside its cluster, to all]

    __device__ long long first_row() const { return start + (long long)blockIdx.y * TILE; }
    __device__ long long first_column() const { return start + (long long)blockIdx.x * TILE; }
    __device__ int rows() const { return places_left(first_row(), band_stop); }
    __device__ int columns() const { return places_left(first_column(), stop); }
};

// Kernels take a Strip field by field, so that each argument's type can be checked.
#define STRIP_PARAMETERS                                                                                  \
    const int *slots, long long start, long long band_stop, long long stop, int first_slot, int end_slot, \
        int k, int wanted, double *to_band, double *from_band, double *gaps, double *diameters, double *squares
#define STRIP_FIELDS \
    slots, start, band_stop, stop, first_slot, end_slot, k, wanted, to_band, from_band, gaps, diameters, squares

template <class T> using Tile = T[TILE][TILE + 1];  // the odd length spreads a column over the banks

// One row or column of the tile, as far as it lies above the matrix's diagonal.
template <class T> struct Line {
    const T* distances;
    int stride;
    const int* slots;  // of the positions it runs across
    int from, to;
    long long position;
    int slot;
};

template <class T> __device__ inline void add_sums(const Line<T>& line, const Strip& strip) {
    T sum = 0;
    for (int at = line.from; at < line.to; ++at) {
        sum += line.distances[at * line.stride];
        const int slot = line.slots[at];
        if (at + 1 < line.to && line.slots[at + 1] == slot) continue;
        double* sums = slot < strip.end_slot
                           ? strip.to_band + (slot - strip.first_slot) * (strip.stop - strip.start)
                           : strip.from_band + (slot - strip.end_slot) * (strip.band_stop - strip.start);
        atomicAdd(sums + (line.position - strip.start), (double)sum);
        sum = 0;
    }
}

// For rows only: an extreme belongs to a pair of clusters, whichever way it is read.
template <class T> __device__ inline void add_extremes(const Line<T>& line, const Strip& strip) {
    double* gaps = strip.gaps + (long long)(line.slot - strip.first_slot) * (strip.k - strip.first_slot);
    for (int at = line.from; at < line.to;) {
        const int slot = line.slots[at];
        T least = line.distances[at], greatest = least;
        for (++at; at < line.to && line.slots[at] == slot; ++at) {
            least = fmin(least, line.distances[at]);
            greatest = fmax(greatest, line.distances[at]);
        }
        if (slot == line.slot) raise_to(strip.diameters + slot, greatest);
        else lower_to(gaps + (slot - strip.first_slot), least);
    }
}

template <class T> __device__ inline void add_squares(const Line<T>& line, const Strip& strip) {
    double inside = 0, all = 0;
    for (int at = line.from; at < line.to; ++at) {
        const double distance = line.distances[at * line.stride];
        all += distance * distance;
        if (line.slots[at] == line.slot) inside += distance * distance;
    }
    if (inside > 0) atomicAdd(strip.squares + 2 * line.position, inside);
    if (all > 0) atomicAdd(strip.squares + 2 * line.position + 1, all);
}

// Every thread calls this once it has written its part of the tile.
template <class T> __device__ inline void reduce_tile(const Tile<T>& tile, const Strip& strip) {
    static_assert(THREADS == 4 * TILE, "two threads serve each row and each column");
    __shared__ int slots[2][TILE];  // of the rows, and of the columns
    const int index = threadIdx.x % TILE;
    const bool is_column = threadIdx.x / TILE % 2, sums_thread = threadIdx.x < 2 * TILE;
    const bool present = index < (is_column ? strip.columns() : strip.rows());
    const long long position = (is_column ? strip.first_column() : strip.first_row()) + index;
    if (sums_thread && present) slots[is_column][index] = strip.slots[position];
    __syncthreads();
    if (!present) return;

    Line<T> line = {is_column ? &tile[0][0] + index : &tile[index][0],
                    is_column ? TILE + 1 : 1,
                    slots[!is_column],
                    0,
                    is_column ? strip.rows() : strip.columns(),
                    position,
                    slots[is_column][index]};
    if (blockIdx.x == blockIdx.y) {
        if (!is_column) line.from = index + 1;
        else if (index < line.to) line.to = index;
    }
    if (sums_thread) {
        if (strip.wanted & SUMS) add_sums(line, strip);
    } else {
        if ((strip.wanted & EXTREMES) && !is_column) add_extremes(line, strip);
        if (strip.wanted & SQUARES) add_squares(line, strip);
    }
}
