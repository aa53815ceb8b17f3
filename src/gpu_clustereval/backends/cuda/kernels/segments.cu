// Sums of a block's rows. CuPy's add.reduceat would lose digits: it subtracts prefix sums.

constexpr int RUN = 64;    // rows that one thread adds up
constexpr int LANES = 32;  // threads that share a row

// Sums by group. `order` sorts the rows by group, so an atomic is needed only where a run or group ends.
extern "C" __global__ void __launch_bounds__(THREADS)
    sum_by_group(const double* block, long long rows, long long width, const long long* groups,
                 const long long* order, double* sums) {
    const long long first = thread_number() / width * RUN, column = thread_number() % width;
    const long long end = first + RUN < rows ? first + RUN : rows;
    double sum = 0;
    for (long long at = first; at < end; ++at) {
        const long long group = groups[order[at]];
        sum += block[order[at] * width + column];
        if (at + 1 < end && groups[order[at + 1]] == group) continue;
        atomicAdd(sums + group * width + column, sum);
        sum = 0;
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
