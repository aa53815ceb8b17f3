// Sums and extremes of a block's rows. CuPy's add.reduceat would lose digits: it subtracts prefix sums.

constexpr int RUN = 64;    // rows that one thread adds up
constexpr int LANES = 32;  // threads that share a row

enum Merge { ADD, LEAST, GREATEST };  // extremes are of values from +0 upwards

// The block's row places[i] goes into the row lines[i] of `merged`, times weights[places[i]] if there are any.
// Lines are sorted, so an atomic is needed only where a run or a line ends.
extern "C" __global__ void __launch_bounds__(THREADS)
    merge_lines(const double* block, long long width, const long long* places, const long long* lines,
                long long count, const double* weights, int how, double* merged) {
    const long long first = thread_number() / width * RUN, column = thread_number() % width;
    const long long end = first + RUN < count ? first + RUN : count;
    const double nothing = how == LEAST ? infinity() : 0.0;
    double total = nothing;
    for (long long at = first; at < end; ++at) {
        const double value = block[places[at] * width + column] * (weights ? weights[places[at]] : 1.0);
        total = how == ADD ? total + value : more_extreme(how == GREATEST, total, value);
        if (total == nothing || (at + 1 < end && lines[at + 1] == lines[at])) continue;
        double* const target = merged + lines[at] * width + column;
        if (how == ADD) atomicAdd(target, total);
        else push_to(how == GREATEST, target, total);
        total = nothing;
    }
}

// Each row's sum or sum of squares, in an order that depends on the width alone.
extern "C" __global__ void __launch_bounds__(THREADS)
    sum_rows(const double* block, long long rows, long long width, int squared, double* sums) {
    __shared__ double parts[THREADS];
    const long long row = thread_number() / LANES;
    const int lane = threadIdx.x % LANES;
    double sum = 0;
    for (long long column = lane; row < rows && column < width; column += LANES) {
        const double value = block[row * width + column];
        sum += squared ? value * value : value;
    }
    parts[threadIdx.x] = sum;
    __syncthreads();
    if (lane != 0 || row >= rows) return;
    for (int other = 1; other < LANES && other < width; ++other) sum += parts[threadIdx.x + other];
    sums[row] = sum;
}
