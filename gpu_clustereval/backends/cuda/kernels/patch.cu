// The patch of pairs that one block of threads takes from a tile.
// Each thread holds SPAN x SPAN of them in registers, and folds the features into those.

constexpr int ACROSS = 16;  // threads along each side
constexpr int QUAD = 64;    // a patch is QUADS x QUADS squares of this side, and a thread has 4 x 4 pairs in each
static_assert(THREADS == ACROSS * ACROSS && QUAD == 4 * ACROSS, "the threads cover the patch");

template <class Real, int QUAD_COUNT> struct Shape {
    using T = Real;
    static constexpr int QUADS = QUAD_COUNT, SIDE = QUAD * QUADS, SPAN = 4 * QUADS, PAIRS = SPAN * SPAN;
    static constexpr int V = Vector<T>::SIZE;

    // Neighbouring threads own neighbouring vectors, so reading them causes no bank conflicts.
    __device__ static int place(int lane, int item) { return item / V * (ACROSS * V) + lane * V + item % V; }
    __device__ static int row(int pair) { return place(threadIdx.x / ACROSS, pair / SPAN); }
    __device__ static int column(int pair) { return place(threadIdx.x % ACROSS, pair % SPAN); }
};

// Some features of the patch's points, transposed: [buffer][rows or columns][feature][points].
template <class S> struct Stages {
    static constexpr int LOADERS = THREADS / S::SIDE;  // threads that fetch one point
    static constexpr int FEATURES = LOADERS * STAGE_LOADS * S::V;
    Vector<typename S::T> vectors[2][2][FEATURES][S::SIDE / S::V + 1];  // the spare one spreads the banks
};

// What an addition loses stays in `part`, to go into the next one.
template <class T> __device__ __forceinline__ void carry(T& total, T& part) {
    const T merged = total + part;
    part -= merged - total;
    total = merged;
}

// Points are rows of 16-byte vectors, padded with zeros. All threads of the block fold together.
// With CARRIES, sums are merged every PLAIN_FEATURES, so that their errors do not grow with the width.
// With SHIFTS, `centre` is subtracted from all points, whose squared lengths are summed on the way.
template <class S, bool CARRIES, bool SHIFTS> struct PatchPairs {
    using T = typename S::T;
    static constexpr int V = S::V, LOADERS = Stages<S>::LOADERS, FEATURES = Stages<S>::FEATURES;
    static_assert(PLAIN_FEATURES % FEATURES == 0, "sums are merged between stages");

    Stages<S>& stages;
    const int width;
    const Vector<T>*points[2], *centre;  // the row and the column that this thread fetches
    Vector<T> fetched[2][STAGE_LOADS], fetched_centre[STAGE_LOADS];
    T lengths[2] = {}, length_parts[2] = {};  // over the features that this thread fetches

    __device__ static long long pitch(int width) { return (width + V - 1) / V * V; }

    // Places beyond `rows` or `columns` repeat the last point. Rows lie `pitch` values apart.
    __device__ PatchPairs(Stages<S>& stages, int width, long long pitch, const T* left, int rows, const T* right,
                         int columns, const T* centre)
        : stages(stages), width(width), centre((const Vector<T>*)centre) {
        points[0] = (const Vector<T>*)left + clamped(threadIdx.x / LOADERS, rows - 1) * (pitch / V);
        points[1] = (const Vector<T>*)right + clamped(threadIdx.x / LOADERS, columns - 1) * (pitch / V);
    }

    // The next features travel from global memory while the current ones are folded.
    template <int UNROLLED = FEATURES, class Step>
    __device__ __forceinline__ void fold(const Step& step, T (&totals)[S::PAIRS]) {
        T parts[S::PAIRS] = {};
#pragma unroll
        for (int pair = 0; pair < S::PAIRS; ++pair) totals[pair] = 0;
        const int last = (width - 1) / FEATURES * FEATURES;
        int first = 0, buffer = 0;
        fetch(0);
        publish(0);
        bool more;
        do {
            more = CARRIES && last - first >= PLAIN_FEATURES;
            const int stop = more ? first + PLAIN_FEATURES : last;
#pragma unroll 1
            for (; first < stop; first += FEATURES) {
                fetch(first + FEATURES);
#pragma unroll UNROLLED
                for (int feature = 0; feature < FEATURES; ++feature) add(step, buffer, first, feature, parts);
                publish(buffer ^= 1);
            }
            if (more) {
#pragma unroll
                for (int pair = 0; pair < S::PAIRS; ++pair) step.merge(totals[pair], parts[pair]);
                for (int side = 0; side < 2; ++side) carry(lengths[side], length_parts[side]);
            }
        } while (more);
#pragma unroll 1
        for (int feature = 0; feature < width - last; ++feature) add(step, buffer, last, feature, parts);
#pragma unroll
        for (int pair = 0; pair < S::PAIRS; ++pair) {
            if (CARRIES) step.merge(totals[pair], parts[pair]);
            else totals[pair] = parts[pair];
        }
        for (int side = 0; side < 2; ++side) lengths[side] += length_parts[side];
        __syncthreads();
    }

    __device__ __forceinline__ void fetch(int first) {
#pragma unroll
        for (int load = 0; load < STAGE_LOADS; ++load) {
            const int vector = first / V + load * LOADERS + threadIdx.x % LOADERS;
            const bool present = vector * V < width;
            for (int side = 0; side < 2; ++side) fetched[side][load] = present ? points[side][vector] : Vector<T>{};
            if (SHIFTS) fetched_centre[load] = present ? centre[vector] : Vector<T>{};
        }
    }

    // One barrier is enough: this buffer was last read before the previous one.
    __device__ __forceinline__ void publish(int buffer) {
        const int point = threadIdx.x / LOADERS;
#pragma unroll
        for (int item = 0; item < STAGE_LOADS * V; ++item) {
            const int load = item / V, feature = (load * LOADERS + threadIdx.x % LOADERS) * V + item % V;
#pragma unroll
            for (int side = 0; side < 2; ++side) {
                T value = fetched[side][load].at[item % V];
                if (SHIFTS) {
                    value -= fetched_centre[load].at[item % V];
                    length_parts[side] = fma(value, value, length_parts[side]);
                }
                stages.vectors[buffer][side][feature][point / V].at[point % V] = value;
            }
        }
        __syncthreads();
    }

    template <class Step>
    __device__ __forceinline__ void add(const Step& step, int buffer, int first, int feature, T (&parts)[S::PAIRS]) const {
        Vector<T> x[S::SPAN / V], y[S::SPAN / V];
#pragma unroll
        for (int group = 0; group < S::SPAN / V; ++group) {
            x[group] = stages.vectors[buffer][0][feature][group * ACROSS + threadIdx.x / ACROSS];
            y[group] = stages.vectors[buffer][1][feature][group * ACROSS + threadIdx.x % ACROSS];
        }
#pragma unroll
        for (int pair = 0; pair < S::PAIRS; ++pair) {
            const int i = pair / S::SPAN, j = pair % S::SPAN;
            parts[pair] = step.add(parts[pair], x[i / V].at[i % V], y[j / V].at[j % V], pair, first + feature);
        }
    }
};
