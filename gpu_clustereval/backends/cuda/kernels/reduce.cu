// Reduces a patch of distances, with one atomic for a line and subcluster, not for a pair.
// The rows of a tile take the positions from 0, and its columns follow, unless they are the same block.
// On both sides a subcluster's rows lie together.

constexpr int GROUP = 2 * QUAD;  // rows that share a record; no patch is taller

struct Outputs {
    const int* subclusters;   // [position]
    const long long* starts;  // [subcluster]
    const int* labels;        // [labeling][subcluster]: the cluster, or negative for noise
    int labelings, k, first_of_columns;  // the subclusters of both sides, and the columns' first
    long long rows, column_start, column_stop;
    int wanted;
    double* of_rows;     // sums: [subcluster of the columns][row]
    double* of_columns;  // sums: [subcluster of the rows][column], or null
    double* squares;     // like `of_columns`, with each pair once, and not yet times the column's weight
    double* diameters;   // [cluster]
    double* records;     // [labeling][least between clusters, greatest inside one][row / GROUP]

    __device__ long long at_column(long long position, int subcluster) const {
        return subcluster * (column_stop - column_start) + (position - column_start);
    }

    __device__ void add_sum(long long position, int subcluster, double sum) const {
        if (position < rows) atomicAdd(of_rows + (subcluster - first_of_columns) * rows + position, sum);
        else if (of_columns) atomicAdd(of_columns + at_column(position, subcluster), sum);
    }

    // With one labeling, two subclusters need either their least or their greatest distance. With more, both.
    __device__ bool only_inside(int ours, int theirs) const { return labelings == 1 && labels[ours] == labels[theirs]; }

    __device__ double* record(long long labeling, bool greatest, long long first_row) const {
        return records + (2 * labeling + greatest) * ((rows + GROUP - 1) / GROUP) + first_row / GROUP;
    }

    // What an extreme of this subcluster has to beat, to count in any labeling. An old value only lets more pass.
    __device__ double to_beat(bool greatest, int subcluster, long long first_row) const {
        double limit = greatest ? infinity() : 0.0;
#pragma unroll 1
        for (long long labeling = 0; labeling < labelings; ++labeling) {
            const int cluster = labels[labeling * k + subcluster];
            if (cluster < 0) continue;
            const double held = *(volatile double*)record(labeling, greatest, first_row);
            limit = greatest ? smaller(limit, smaller(held, *(volatile double*)(diameters + cluster))) : larger(limit, held);
        }
        return limit;
    }

    __device__ void note_extreme(bool greatest, int first, int second, double extreme, long long first_row) const {
#pragma unroll 1
        for (long long labeling = 0; labeling < labelings; ++labeling) {
            const int ours = labels[labeling * k + first], theirs = labels[labeling * k + second];
            if (ours < 0 || theirs < 0 || (ours == theirs) != greatest) continue;
            if (greatest) raise_to(diameters + ours, extreme);
            push_to(greatest, record(labeling, greatest, first_row), extreme);
        }
    }
};

// Kernels take the Outputs field by field, so that each argument's type can be checked.
#define OUTPUT_PARAMETERS                                                                                       \
    const int *subclusters, const long long *starts, const int *labels, int labelings, int k,                   \
        int first_of_columns, long long rows, long long column_start, long long column_stop, int wanted,        \
        double *of_rows, double *of_columns, double *squares, double *diameters, double *records
#define OUTPUT_FIELDS                                                                                       \
    subclusters, starts, labels, labelings, k, first_of_columns, rows, column_start, column_stop, wanted, of_rows, \
        of_columns, squares, diameters, records

// Where a patch lies.
struct Place {
    long long first_row, first_column;
    int rows, columns;
    unsigned patch;  // its number

    __device__ long long first(int side) const { return side ? first_column : first_row; }
    __device__ int count(int side) const { return side ? columns : rows; }
    __device__ bool crosses_diagonal() const { return first_column < first_row + rows; }
    __device__ bool is_below_diagonal() const { return first_column + columns - 1 <= first_row; }
};

// Patches are numbered down a stripe of rows first, so that those which run together share their points.
template <class S>
__device__ __forceinline__ Place locate(unsigned patch, long long first_row, long long rows, long long first_column,
                                        long long columns) {
    const unsigned down = ((unsigned)rows + S::SIDE - 1) / S::SIDE, across = ((unsigned)columns + S::SIDE - 1) / S::SIDE;
    const unsigned top = patch / (STRIPE_PATCHES * across) * STRIPE_PATCHES, within = patch - top * across;
    const unsigned height = clamped(down - top, STRIPE_PATCHES);
    const long long row = (long long)(top + within % height) * S::SIDE, column = (long long)(within / height) * S::SIDE;
    return {first_row + row, first_column + column, clamped(rows - row, S::SIDE), clamped(columns - column, S::SIDE), patch};
}

template <class S> using Subclusters = int[2][S::SIDE];  // of the rows, and of the columns
// Likewise. They are 1 where the rows have none, since a fused product costs what a plain addition does.
template <class S> using Weights = typename S::T[2][S::SIDE];

template <class S> struct Partials {
    Vector<typename S::T> sums[2][ACROSS][S::SIDE / S::V + 1];
    typename S::T extremes[2][THREADS];  // the one that is needed, or the least and the greatest
};

template <class T> __device__ __forceinline__ T more_extreme(bool greatest, T first, T second) {
    return greatest ? larger(first, second) : smaller(first, second);
}

// For a full patch between two subclusters, or inside one: each thread first reduces its own registers.
template <class S, class T, class Target>
__device__ __forceinline__ void reduce_uniform(const T (&distances)[S::PAIRS], const Place& place, const Target& outputs,
                                               int row_subcluster, int column_subcluster, const Weights<S>& weights,
                                               Partials<S>& partials) {
    constexpr int V = S::V, SPAN = S::SPAN;
    const int down = threadIdx.x / ACROSS, across = threadIdx.x % ACROSS;
    const bool inside = outputs.only_inside(row_subcluster, column_subcluster);
    if (outputs.wanted & SUMS) {
#pragma unroll
        for (int side = 0; side < 2; ++side) {  // in turn, since the weights of both would take too many registers
            Vector<T> sums[SPAN / V] = {};
#pragma unroll
            for (int other = 0; other < SPAN; ++other) {
                const T weight = weights[!side][side ? S::row(other * SPAN) : S::column(other)];
#pragma unroll
                for (int line = 0; line < SPAN; ++line)
                    sums[line / V].at[line % V] += distances[side ? other * SPAN + line : line * SPAN + other] * weight;
            }
#pragma unroll
            for (int group = 0; group < SPAN / V; ++group)
                partials.sums[side][side ? down : across][group * ACROSS + (side ? across : down)] = sums[group];
        }
    }
    if (outputs.wanted & EXTREMES) {
        T extreme = distances[0];
#pragma unroll
        for (int pair = 1; pair < S::PAIRS; ++pair) extreme = more_extreme(inside, extreme, distances[pair]);
        partials.extremes[0][threadIdx.x] = extreme;
        if (outputs.labelings > 1) {
#pragma unroll
            for (int pair = 0; pair < S::PAIRS; ++pair) extreme = larger(extreme, distances[pair]);
            partials.extremes[1][threadIdx.x] = extreme;
        }
    }
    __syncthreads();

    if ((outputs.wanted & SUMS) && threadIdx.x < 2 * S::SIDE) {
        const int side = threadIdx.x / S::SIDE, line = threadIdx.x % S::SIDE;
        T sum = 0;
#pragma unroll
        for (int lane = 0; lane < ACROSS; ++lane) sum += partials.sums[side][lane][line / V].at[line % V];
        outputs.add_sum(place.first(side) + line, side ? row_subcluster : column_subcluster, sum);
    }
    if ((outputs.wanted & EXTREMES) && down < (outputs.labelings > 1 ? 2 : 1)) {
        const bool greatest = inside || down == 1;
        T extreme = partials.extremes[down][across];
#pragma unroll
        for (int lane = 1; lane < ACROSS; ++lane)
            extreme = more_extreme(greatest, extreme, partials.extremes[down][lane * ACROSS + across]);
        outputs.note_extreme(greatest, row_subcluster, column_subcluster, extreme, place.first_row);
    }
}

template <class S> struct Quad {
    typename S::T distances[QUAD][QUAD + 1];  // the odd length spreads a column over the banks
    int ends[2][S::SIDE];                     // where in the patch the subcluster of each row and column ends
};

// One row or column of a quad, as far as it lies above the matrix's diagonal.
template <class T> struct Line {
    const T* distances;
    int stride, from, to;
    const int *subclusters, *ends;  // of the places that it runs across
    const T* weights;               // likewise
    int origin;               // where those begin in the patch
    long long position;
    int subcluster;

    __device__ T operator[](int at) const { return distances[at * stride]; }
    __device__ int end_of_subcluster(int at) const { return ends[at] - origin < to ? ends[at] - origin : to; }

    __device__ void add_sums(const Outputs& outputs) const {
        for (int at = from; at < to;) {
            const int other = subclusters[at], end = end_of_subcluster(at);
            T sum = 0;
#pragma unroll 4
            for (; at < end; ++at) sum += (*this)[at] * weights[at];
            outputs.add_sum(position, other, sum);
        }
    }

    // An extreme belongs to a pair of subclusters, whichever way it is read. So columns are free to give the greatest.
    // Where subclusters are tiny, nearly every pair is an extreme of two, and few may go on to global memory.
    __device__ void add_extremes(const Outputs& outputs, bool is_column, long long first_row) const {
        const T limit = (T)outputs.to_beat(is_column, subcluster, first_row);
        for (int at = from; at < to;) {
            const int other = subclusters[at], end = end_of_subcluster(at);
            const bool greatest = is_column || outputs.only_inside(subcluster, other);
            T extreme = (*this)[at];
#pragma unroll 4
            for (; at < end; ++at) extreme = more_extreme(greatest, extreme, (*this)[at]);
            if (is_column ? extreme >= limit : greatest || extreme <= limit)
                outputs.note_extreme(greatest, subcluster, other, extreme, first_row);
        }
    }

    // For columns only.
    __device__ void add_squares(const Outputs& outputs) const {
        for (int at = from; at < to;) {
            const int other = subclusters[at], end = end_of_subcluster(at);
            double sum = 0;
#pragma unroll 1
            for (; at < end; ++at) sum += double((*this)[at]) * (*this)[at] * weights[at];
            atomicAdd(outputs.squares + outputs.at_column(position, other), sum);
        }
    }
};

// Two threads serve each row and each column of the quad: one for sums, and one for the rest.
template <class S>
__device__ __forceinline__ void reduce_quad(const Quad<S>& quad, int top, int left, const Place& place,
                                            const Outputs& outputs, const Subclusters<S>& subclusters,
                                            const Weights<S>& weights) {
    const int index = threadIdx.x % QUAD, side = threadIdx.x / QUAD % 2;
    const int own = (side ? left : top) + index, origin = side ? top : left;
    if (own >= place.count(side)) return;
    const long long position = place.first(side) + own, diagonal = position - (place.first(!side) + origin);
    const int length = clamped(place.count(!side) - origin, QUAD);
    const Line<typename S::T> line = {(const typename S::T*)quad.distances + (side ? index : index * (QUAD + 1)),
                                      side ? QUAD + 1 : 1,
                                      side ? 0 : clamped(diagonal + 1, length),
                                      side ? clamped(diagonal, length) : length,
                                      subclusters[!side] + origin,
                                      quad.ends[!side] + origin,
                                      weights[!side] + origin,
                                      origin,
                                      position,
                                      subclusters[side][own]};
    if (threadIdx.x < 2 * QUAD) {
        if (outputs.wanted & SUMS) line.add_sums(outputs);
    } else {
        if ((outputs.wanted & EXTREMES) && (side == 0 || outputs.labelings > 1))
            line.add_extremes(outputs, side, place.first_row);
        if (sizeof(typename S::T) == sizeof(double) && (outputs.wanted & SQUARES) && side == 1) line.add_squares(outputs);
    }
}

// For any other patch: it passes through shared memory a quad at a time.
template <class S, class T>
__device__ __forceinline__ void reduce_mixed(const T (&distances)[S::PAIRS], const Place& place, const Outputs& outputs,
                                             const Subclusters<S>& subclusters, const Weights<S>& weights, Quad<S>& quad) {
    if (threadIdx.x < 2 * S::SIDE) {
        const int side = threadIdx.x / S::SIDE, line = threadIdx.x % S::SIDE;
        quad.ends[side][line] = clamped(outputs.starts[subclusters[side][line] + 1] - place.first(side), S::SIDE);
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
        reduce_quad(quad, top, left, place, outputs, subclusters, weights);
        __syncthreads();
    }
}
