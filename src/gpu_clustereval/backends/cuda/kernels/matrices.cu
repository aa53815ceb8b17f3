// Reads the user's distance matrix where it lies: condensed or square, with any strides and dtype.

struct Matrix {
    const void* values;
    int storage, condensed;
    long long n_rows, row_stride, column_stride;  // strides count entries
    double lowest, highest, scale;
    unsigned long long* first_refused;  // the least row * n_rows + column of an entry out of bounds

    __device__ double distance(long long first, long long second) const {
        if (first == second) return 0;
        const long long row = first < second ? first : second, column = first < second ? second : first;
        const long long offset = condensed ? (row * (2 * n_rows - row - 3) / 2 + column - 1) * column_stride
                                           : row * row_stride + column * column_stride;
        const double value = stored_value(values, storage, offset);
        if (value >= lowest && value <= highest) return value > 0 ? value * scale : 0.0;
        atomicMin(first_refused, (unsigned long long)(row * n_rows + column));
        return 0;
    }
};

#define MATRIX_PARAMETERS                                                                   \
    const void *values, int storage, int condensed, long long n_rows, long long row_stride, \
        long long column_stride, double lowest, double highest, double scale, unsigned long long *first_refused
#define MATRIX_FIELDS \
    values, storage, condensed, n_rows, row_stride, column_stride, lowest, highest, scale, first_refused

// Gathers and reduces a strip. `rows` holds the user's row at each position.
extern "C" __global__ void __launch_bounds__(THREADS)
    walk_matrix(MATRIX_PARAMETERS, const long long* rows, STRIP_PARAMETERS) {
    __shared__ Tile<double> tile;
    if (blockIdx.x < blockIdx.y) return;
    const Matrix matrix = {MATRIX_FIELDS};
    const Strip strip = {STRIP_FIELDS};
    // Entries are stored along the lower row, so neighbouring threads step along the higher one.
    const bool along_columns = rows[strip.first_row()] <= rows[strip.first_column()];
    for (int item = threadIdx.x; item < TILE * TILE; item += THREADS) {
        const int row = along_columns ? item / TILE : item % TILE;
        const int column = along_columns ? item % TILE : item / TILE;
        const long long i = strip.first_row() + row, j = strip.first_column() + column;
        if (i < band_stop && j < stop && i < j) tile[row][column] = matrix.distance(rows[i], rows[j]);
    }
    reduce_tile(tile, strip);
}

// Distances from `rows` to `columns`: the table of all combinations, or matching pairs if `across` is 0.
extern "C" __global__ void __launch_bounds__(THREADS)
    gather_matrix(MATRIX_PARAMETERS, const long long* rows, const long long* columns, long long across,
                  long long count, double* distances) {
    const long long item = thread_number();
    if (item >= count) return;
    const Matrix matrix = {MATRIX_FIELDS};
    distances[item] = matrix.distance(rows[across ? item / across : item], columns[across ? item % across : item]);
}
