// A pruned walk, as one list of tiles between slots. tiling/slots.py says what those are.

// Its rows lie in one cluster, and no column comes before the first of them.
struct SlotTile {
    long long first_row, rows, first_column, columns;
    long long feeds_rows;  // the columns are always fed
    long long stop;        // the patches of all tiles are numbered in one sequence
};

// What reduce_uniform takes. The two subclusters that it names are the sides: 1 for the rows, 0 for the columns.
struct SlotOutputs {
    static constexpr int labelings = 1;
    Place place;
    int wanted;
    bool inside, feeds_rows;
    double* sums;               // [slot]
    double *diameter, *record;  // of the rows' cluster, and of this patch

    __device__ bool only_inside(int, int) const { return inside; }

    __device__ void add_sum(long long slot, int side, double sum) const {
        if (slot < place.first(side) + place.count(side) && (side || feeds_rows)) atomicAdd(sums + slot, sum);
    }

    __device__ void note_extreme(bool greatest, int, int, double extreme, long long) const {
        if (greatest) raise_to(diameter, extreme);
        push_to(greatest, record, extreme);
    }
};

// Like walk_points, for a batch of Euclidean patches that begins with the number `first_of_batch`.
// `points`, `limits`, `weights` and `codes` are by member, and `centres` by cluster.
// A patch leaves its greatest distance inside a cluster in `greatest`, or else its least one in `least`.
template <class T, int METRIC, bool CARRIES>
__global__ void __launch_bounds__(THREADS, sizeof(T) == sizeof(float) && !CARRIES ? RESIDENT_BLOCKS : 1)
    walk_slots(long long first_patch, const unsigned* listed, unsigned* rejected, const T* points, const float* limits,
               const T* centres, T trusted_share, int width, int root, const long long* tile_fields, int n_tiles,
               const long long* members, const long long* codes, const double* weights, long long first_of_batch,
               int wanted, double* sums, double* diameters, double* least, double* greatest) {
    using S = Shape<T, 2>;
    using Pairs = PatchPairs<S, CARRIES, METRIC == PRODUCT>;
    __shared__ union {
        Stages<S> stages;
        Partials<S> partials;
    } scratch;
    __shared__ Weights<S> patch_weights;  // 0 beyond the patch, where the last point is repeated
    __shared__ float patch_limits[2][S::SIDE];
    __shared__ SlotOutputs outputs;

    const unsigned patch = listed ? listed[first_patch + blockIdx.x] : (unsigned)first_patch + blockIdx.x;
    const SlotTile* const tiles = (const SlotTile*)tile_fields;
    int low = 0;
    for (int high = n_tiles - 1; low < high;) {
        const int middle = low + (high - low) / 2;
        if (tiles[middle].stop <= first_of_batch + patch) low = middle + 1;
        else high = middle;
    }
    const SlotTile& tile = tiles[low];
    const unsigned within = (unsigned)(first_of_batch + patch - (low ? tiles[low - 1].stop : 0));
    Place here = locate<S>(within, tile.first_row, tile.rows, tile.first_column, tile.columns);
    if (here.is_below_diagonal()) return;
    here.patch = patch;

    const auto member = [&](int side, int line) { return members[here.first(side) + clamped(line, here.count(side) - 1)]; };
    const long long cluster = codes[member(0, 0)];
    if (threadIdx.x == 0) {
        const bool inside = cluster == codes[member(1, 0)];
        outputs = {here, wanted, inside, tile.feeds_rows != 0, sums, diameters + cluster, (inside ? greatest : least) + patch};
    }
    static_assert(THREADS == 2 * S::SIDE, "a thread serves each row and each column");
    const int side = threadIdx.x / S::SIDE, line = threadIdx.x % S::SIDE;
    patch_weights[side][line] = line >= here.count(side) ? T(0) : weights ? T(weights[member(side, line)]) : T(1);
    if (limits) patch_limits[side][line] = limits[member(side, line)];

    const long long pitch = Pairs::pitch(width);
    const int fetched = threadIdx.x / Pairs::LOADERS;
    Pairs pairs(scratch.stages, width, pitch, points + member(0, fetched) * pitch, 1, points + member(1, fetched) * pitch, 1,
                METRIC == PRODUCT ? centres + cluster * pitch : centres);
    T distances[S::PAIRS];
    measure<METRIC>(pairs, 2, nullptr, 0, distances);
    if (is_rejected<S, METRIC>(distances, pairs.lengths, outputs.place, trusted_share, limits ? patch_limits[0] : nullptr,
                               patch_limits[1], outputs.place.first_row, outputs.place.first_column, rejected))
        return;
    cover_diagonal<S>(distances, outputs.place, T(0));
    if (root) take_roots(distances);
    reduce_uniform<S>(distances, outputs.place, outputs, 1, 0, patch_weights, scratch.partials);
}

enum TallyStage { LEAST_MEAN, ITS_CLUSTER, SECOND_MEAN };  // each needs the one before it for all slots

// From the slots' sums to each member's own sum and its least means. `runner_up` starts at 0.
extern "C" __global__ void __launch_bounds__(THREADS)
    tally_slots(int stage, long long count, const long long* members, const long long* targets, const double* sums,
                const long long* codes, const double* masses, double* own_sums, double* least, double* second,
                long long* runner_up) {
    const long long slot = thread_number();
    if (slot >= count) return;
    const long long member = members[slot], target = targets[slot];
    const double mean = sums[slot] / masses[target];
    if (target == codes[member]) {
        if (stage == LEAST_MEAN) atomicAdd(own_sums + member, sums[slot]);
    } else if (stage == LEAST_MEAN) {
        lower_to(least + member, mean);
    } else if (stage == ITS_CLUSTER) {
        if (mean == least[member]) atomicMax((unsigned long long*)runner_up + member, (unsigned long long)target);
    } else if (target != runner_up[member]) {
        lower_to(second + member, mean);
    }
}
