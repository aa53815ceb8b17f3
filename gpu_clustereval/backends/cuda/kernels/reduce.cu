// Reduces a tile of distances, with one atomic for a line and cell, not for a pair.
// Rows and columns are positions in the walk's order, in which cells (slots) are contiguous.

constexpr int GROUP = 2 * QUAD;      // positions that share a record; no tile is taller
constexpr double NEAR = 1 + 0x1p-13;  // beyond what float32 can err by

// A band's rows, against the positions from its start up to `stop`.
struct Strip {
    const int* slots;         // [position]
    const long long* starts;  // [slot]
    long long start, band_stop, stop;
    int first_slot, end_slot, k;  // the band's cells, and the number of all
    int wanted;
    double* to_band;    // sums: [slot - first_slot][position - start]
    double* from_band;  // sums: [slot - end_slot][position - start], for the band's rows
    double* gaps;       // least distances: [slot - first_slot][later slot - first_slot]
    double* farthest;   // the same for greatest distances; null where the cells are the clusters
    double* diameters;  // [slot]
    double* squares;    // like `to_band`, with each pair in its later position's column alone
    // Where each labeling's least gap and greatest diameter may lie, for float64 to confirm; or null.
    double* records;      // [labeling][least between clusters, greatest inside one][position / GROUP]
    const int* clusters;  // [labeling][slot], negative for noise
    int labelings, groups;

    __device__ void add_sum(long long position, int slot, double sum) const {
        double* sums = slot < end_slot ? to_band + (slot - first_slot) * (stop - start)
                                       : from_band + (slot - end_slot) * (band_stop - start);
        atomicAdd(sums + (position - start), sum);
    }

    // The pair has a row at `position`, or in the tile that begins there.
    __device__ void note_extreme(bool greatest, int row_slot, int column_slot, double extreme, long long position) const {
        const long long entry = (long long)(row_slot - first_slot) * (k - first_slot) + (column_slot - first_slot);
        double* const target = !greatest ? gaps + entry : row_slot == column_slot ? diameters + row_slot : farthest + entry;
        const double held = *(volatile double*)target;
        if (greatest ? extreme * NEAR < held : extreme > held * NEAR) return;
        push_to(greatest, target, extreme);
#pragma unroll 1
        for (long long labeling = 0; records && labeling < labelings; ++labeling) {
            const int ours = clusters[labeling * k + row_slot], theirs = clusters[labeling * k + column_slot];
            if (ours >= 0 && theirs >= 0 && (ours == theirs) == greatest)
                push_to(greatest, records + (2 * labeling + greatest) * groups + position / GROUP, extreme);
        }
    }
};

// Kernels take a Strip field by field, so that each argument's type can be checked.
#define STRIP_PARAMETERS                                                                                   \
    const int *slots, const long long *starts, long long start, long long band_stop, long long stop,       \
        int first_slot, int end_slot, int k, int wanted, double *to_band, double *from_band, double *gaps, \
        double *farthest, double *diameters, double *squares, double *records, const int *clusters,        \
        int labelings, int groups
#define STRIP_FIELDS                                                                                           \
    slots, starts, start, band_stop, stop, first_slot, end_slot, k, wanted, to_band, from_band, gaps, farthest, \
        diameters, squares, records, clusters, labelings, groups

// Where a tile lies.
struct Place {
    long long first_row, first_column;
    int rows, columns;
    unsigned tile;  // its number

    __device__ long long first(int side) const { return side ? first_column : first_row; }
    __device__ int count(int side) const { return side ? columns : rows; }
    __device__ bool crosses_diagonal() const { return first_column < first_row + rows; }
};

template <class S> using TileSlots = int[2][S::SIDE];  // of the rows, and of the columns

template <class S> struct Partials {
    Vector<typename S::T> sums[2][ACROSS][S::SIDE / S::V + 1];
    typename S::T extremes[2][THREADS];  // for the gap or diameter, and for `farthest`
};

template <class T> __device__ __forceinline__ T more_extreme(bool greatest, T first, T second) {
    return greatest ? larger(first, second) : smaller(first, second);
}

// For a full tile between two cells, or inside one: each thread first reduces its own registers.
template <class S, class T>
__device__ __forceinline__ void reduce_uniform(const T (&distances)[S::PAIRS], const Place& place, const Strip& strip,
                                               int row_slot, int column_slot, Partials<S>& partials) {
    constexpr int V = S::V, SPAN = S::SPAN;
    const int down = threadIdx.x / ACROSS, across = threadIdx.x % ACROSS;
    const bool inside = row_slot == column_slot;
    if (strip.wanted & SUMS) {
#pragma unroll
        for (int group = 0; group < SPAN / V; ++group) {
            Vector<T> of_rows, of_columns;
#pragma unroll
            for (int item = 0; item < V; ++item) {
                const int line = group * V + item;
                of_rows.at[item] = distances[line * SPAN];
                of_columns.at[item] = distances[line];
#pragma unroll
                for (int other = 1; other < SPAN; ++other) {
                    of_rows.at[item] += distances[line * SPAN + other];
                    of_columns.at[item] += distances[other * SPAN + line];
                }
            }
            partials.sums[0][across][group * ACROSS + down] = of_rows;
            partials.sums[1][down][group * ACROSS + across] = of_columns;
        }
    }
    if (strip.wanted & EXTREMES) {
        T extreme = distances[0];
#pragma unroll
        for (int pair = 1; pair < S::PAIRS; ++pair) extreme = more_extreme(inside, extreme, distances[pair]);
        partials.extremes[0][threadIdx.x] = extreme;
        if (strip.farthest) {
#pragma unroll
            for (int pair = 0; pair < S::PAIRS; ++pair) extreme = larger(extreme, distances[pair]);
            partials.extremes[1][threadIdx.x] = extreme;
        }
    }
    __syncthreads();

    if ((strip.wanted & SUMS) && threadIdx.x < 2 * S::SIDE) {
        const int side = threadIdx.x / S::SIDE, line = threadIdx.x % S::SIDE;
        T sum = 0;
#pragma unroll
        for (int lane = 0; lane < ACROSS; ++lane) sum += partials.sums[side][lane][line / V].at[line % V];
        strip.add_sum(place.first(side) + line, side ? row_slot : column_slot, sum);
    }
    if ((strip.wanted & EXTREMES) && down < (strip.farthest ? 2 : 1)) {
        const bool greatest = inside || down == 1;
        T extreme = partials.extremes[down][across];
#pragma unroll
        for (int lane = 1; lane < ACROSS; ++lane)
            extreme = more_extreme(greatest, extreme, partials.extremes[down][lane * ACROSS + across]);
        strip.note_extreme(greatest, row_slot, column_slot, extreme, place.first_row);
    }
}

template <class S> struct Quad {
    typename S::T distances[QUAD][QUAD + 1];  // the odd length spreads a column over the banks
    int ends[2][S::SIDE];                     // where in the tile the cell of each row and column ends
};

// One row or column of a quad, as far as it lies above the matrix's diagonal.
template <class T> struct Line {
    const T* distances;
    int stride, from, to;
    const int *slots, *ends;  // of the places that it runs across
    int origin;               // where those begin in the tile
    long long position;
    int slot;

    __device__ T operator[](int at) const { return distances[at * stride]; }
    __device__ int end_of_cell(int at) const { return ends[at] - origin < to ? ends[at] - origin : to; }

    __device__ void add_sums(const Strip& strip) const {
        for (int at = from; at < to;) {
            const int other = slots[at], end = end_of_cell(at);
            T sum = 0;
#pragma unroll 4
            for (; at < end; ++at) sum += (*this)[at];
            strip.add_sum(position, other, sum);
        }
    }

    // An extreme belongs to a pair of cells, whichever way it is read. So columns are free to serve `farthest`.
    __device__ void add_extremes(const Strip& strip, bool is_column) const {
        for (int at = from; at < to;) {
            const int other = slots[at], end = end_of_cell(at);
            const bool greatest = is_column || other == slot;
            T extreme = (*this)[at];
#pragma unroll 4
            for (; at < end; ++at) extreme = more_extreme(greatest, extreme, (*this)[at]);
            strip.note_extreme(greatest, is_column ? other : slot, is_column ? slot : other, extreme, position);
        }
    }

    // For columns only.
    __device__ void add_squares(const Strip& strip) const {
        for (int at = from; at < to;) {
            const int other = slots[at], end = end_of_cell(at);
            double sum = 0;
#pragma unroll 1
            for (; at < end; ++at) sum += double((*this)[at]) * (*this)[at];
            atomicAdd(strip.squares + (other - strip.first_slot) * (strip.stop - strip.start) + (position - strip.start), sum);
        }
    }
};

// Two threads serve each row and each column of the quad: one for sums, and one for the rest.
template <class S>
__device__ __forceinline__ void reduce_quad(const Quad<S>& quad, int top, int left, const Place& place,
                                            const Strip& strip, const TileSlots<S>& slots) {
    const int index = threadIdx.x % QUAD, side = threadIdx.x / QUAD % 2;
    const int own = (side ? left : top) + index, origin = side ? top : left;
    if (own >= place.count(side)) return;
    const long long position = place.first(side) + own, diagonal = position - (place.first(!side) + origin);
    const int length = clamped(place.count(!side) - origin, QUAD);
    const Line<typename S::T> line = {(const typename S::T*)quad.distances + (side ? index : index * (QUAD + 1)),
                                      side ? QUAD + 1 : 1,
                                      side ? 0 : clamped(diagonal + 1, length),
                                      side ? clamped(diagonal, length) : length,
                                      slots[!side] + origin,
                                      quad.ends[!side] + origin,
                                      origin,
                                      position,
                                      slots[side][own]};
    if (threadIdx.x < 2 * QUAD) {
        if (strip.wanted & SUMS) line.add_sums(strip);
    } else {
        if ((strip.wanted & EXTREMES) && (side == 0 || strip.farthest)) line.add_extremes(strip, side);
        if (sizeof(typename S::T) == sizeof(double) && (strip.wanted & SQUARES) && side == 1) line.add_squares(strip);
    }
}

// For any other tile: it passes through shared memory a quad at a time.
template <class S, class T>
__device__ __forceinline__ void reduce_mixed(const T (&distances)[S::PAIRS], const Place& place, const Strip& strip,
                                             const TileSlots<S>& slots, Quad<S>& quad) {
    if (threadIdx.x < 2 * S::SIDE) {
        const int side = threadIdx.x / S::SIDE, line = threadIdx.x % S::SIDE;
        quad.ends[side][line] = clamped(strip.starts[slots[side][line] + 1] - place.first(side), S::SIDE);
    }
#pragma unroll 1
    for (int number = 0; number < S::QUADS * S::QUADS; ++number) {
        const int top = number / S::QUADS * QUAD, left = number % S::QUADS * QUAD;
        if (top >= place.rows || left >= place.columns) continue;
#pragma unroll
        for (int pair = 0; pair < S::PAIRS; ++pair) {
            if (pair / S::SPAN / 4 * S::QUADS + pair % S::SPAN / 4 == number)
                quad.distances[S::row(pair) % QUAD][S::column(pair) % QUAD] = distances[pair];
        }
        __syncthreads();
        reduce_quad(quad, top, left, place, strip, slots);
        __syncthreads();
    }
}
