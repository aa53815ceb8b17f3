// Enough of CUDA to run kernels on the CPU. Blocks run in turn, and a block's threads are fibers.
#include <sanitizer/common_interface_defs.h>
#include <ucontext.h>

#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

#define __global__
#define __device__
#define __shared__ static
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)

using std::asin, std::fabs, std::fma, std::fmax, std::fmin, std::ldexp, std::pow, std::rint, std::sqrt;

struct Index { unsigned x; };
static Index threadIdx, blockIdx;

inline double __longlong_as_double(long long bits) { return std::bit_cast<double>(bits); }
inline long long __double_as_longlong(double value) { return std::bit_cast<long long>(value); }
inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }

inline double __dmul_rn(double first, double second) { return first * second; }
#define sinpi(turns) std::sin(M_PI * (turns))

inline void atomicAdd(double* target, double value) { *target += value; }
inline unsigned atomicAdd(unsigned* target, unsigned value) { return (*target += value) - value; }
inline void atomicMin(unsigned long long* target, unsigned long long value) { if (value < *target) *target = value; }
inline void atomicMax(unsigned long long* target, unsigned long long value) { if (value > *target) *target = value; }

namespace fibers {

constexpr size_t STACK_BYTES = 1 << 15;

struct Fiber {
    ucontext_t context;
    std::vector<char> stack = std::vector<char>(STACK_BYTES);
    bool started = false;
    bool vote = false;
    int barrier = 0;  // the source line it waits at; 0 once it has returned
};

static std::vector<Fiber> threads(1024);
static ucontext_t scheduler;
static const void* scheduler_stack;
static size_t scheduler_stack_bytes;
static std::function<void()> kernel;
static bool any_vote;  // at the last barrier

// Unlike swapcontext, this pair is not intercepted by ASan, which would wipe the stack's red zones.
inline void jump(ucontext_t& from, ucontext_t& to, const void* stack, size_t bytes) {
    void* fake_stack = nullptr;
    volatile bool back = false;
    getcontext(&from);
    if (!back) {
        back = true;
        __sanitizer_start_switch_fiber(&fake_stack, stack, bytes);
        setcontext(&to);
    }
    __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

inline bool wait_at(int line, bool vote = false) {
    Fiber& self = threads[threadIdx.x];
    self.barrier = line;
    self.vote = vote;
    jump(self.context, scheduler, scheduler_stack, scheduler_stack_bytes);
    return any_vote;
}

inline void serve_blocks() {
    __sanitizer_finish_switch_fiber(nullptr, &scheduler_stack, &scheduler_stack_bytes);
    for (;;) {
        kernel();
        wait_at(0);
    }
}

inline void resume(unsigned thread) {
    Fiber& fiber = threads[threadIdx.x = thread];
    if (!fiber.started) {
        fiber.started = true;
        getcontext(&fiber.context);
        fiber.context.uc_stack = {fiber.stack.data(), 0, STACK_BYTES};
        makecontext(&fiber.context, serve_blocks, 0);
    }
    jump(scheduler, fiber.context, fiber.stack.data(), STACK_BYTES);
}

static long long steps, most_steps;  // turns of all loops in this block

// Each thread runs all the way to its next barrier before another starts, so a missing barrier gives
// wrong results. Successive blocks take the threads in opposite orders.
inline void run_block(unsigned size) {
    static bool backwards = false;
    backwards = !backwards;
    steps = 0;
    do {
        for (unsigned turn = 0; turn < size; ++turn) resume(backwards ? size - 1 - turn : turn);
        if (steps > most_steps) {
            std::fprintf(stderr, "one block took more than its share of the work\n");
            std::_Exit(1);
        }
        any_vote = false;
        for (unsigned thread = 0; thread < size; ++thread) {
            any_vote |= threads[thread].vote;
            if (threads[thread].barrier == threads[0].barrier) continue;
            std::fprintf(stderr, "a barrier was reached by only part of a block\n");
            std::_Exit(1);
        }
    } while (threads[0].barrier);
}

}  // namespace fibers

#define __syncthreads() fibers::wait_at(__LINE__)
#define __syncthreads_or(vote) fibers::wait_at(__LINE__, vote)
#define for(...) for (__VA_ARGS__) if (++fibers::steps, false) {} else
