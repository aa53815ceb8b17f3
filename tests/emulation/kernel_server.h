// Runs launches that arrive on standard input. Every array gets an allocation of exactly its size,
// so that ASan sees any access beyond it. kernel_process.py is the other end.
#undef for
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <string>
#include <type_traits>
#include <utility>

struct Launcher {
    std::string name, signature;
    std::function<void(long long*)> call;  // takes each argument in a word of 8 bytes
};

template <class T> std::string type_name() {
    if constexpr (std::is_pointer_v<T>) {
        using Item = std::remove_pointer_t<T>;
        return type_name<std::remove_const_t<Item>>() + (std::is_const_v<Item> ? "*const" : "*");
    } else if constexpr (std::is_void_v<T>) {
        return "void";
    } else {
        return (std::is_floating_point_v<T> ? "float" : std::is_signed_v<T> ? "int" : "uint") + std::to_string(8 * sizeof(T));
    }
}

template <class T> T from_word(long long word) {
    T value;
    std::memcpy(&value, &word, sizeof value);
    return value;
}

template <class... Arguments, size_t... Places>
void call_with(void (*kernel)(Arguments...), long long* words, std::index_sequence<Places...>) {
    kernel(from_word<Arguments>(words[Places])...);
}

template <class... Arguments> Launcher launcher(const char* name, void (*kernel)(Arguments...)) {
    return {name, ((type_name<Arguments>() + " ") + ...),
            [kernel](long long* words) { call_with(kernel, words, std::index_sequence_for<Arguments...>()); }};
}

inline void receive(void* target, size_t bytes) {
    if (std::fread(target, 1, bytes, stdin) != bytes) std::_Exit(0);
}

inline long long receive_word() {
    long long word;
    receive(&word, sizeof word);
    return word;
}

enum Passing { SCALAR, INPUT, OUTPUT, MAPPED_FILE };

struct Buffer {
    long long passing, bytes;
    char* start;
};

inline Buffer receive_buffer(long long passing) {
    const long long bytes = receive_word();
    char* start = (char*)std::malloc(bytes);
    receive(start, bytes);
    if (passing != MAPPED_FILE) return {passing, bytes, start};
    const int file = open(start, O_RDONLY);
    const long long size = lseek(file, 0, SEEK_END);
    const Buffer mapped = {passing, size, (char*)mmap(nullptr, size, PROT_READ, MAP_SHARED, file, 0)};
    close(file);
    std::free(start);
    return mapped;
}

inline int serve(const std::vector<Launcher>& launchers) {
    for (const Launcher& launcher : launchers) std::printf("%s\n", launcher.signature.c_str());
    for (;;) {
        std::fflush(stdout);
        const Launcher& launcher = launchers[receive_word()];
        const unsigned blocks = receive_word(), size = receive_word();
        fibers::most_steps = receive_word();
        std::vector<long long> words(receive_word());
        std::vector<Buffer> buffers;
        for (long long& word : words) {
            const long long passing = receive_word();
            word = receive_word();  // a scalar, or where an array's first item lies in its buffer
            if (passing == SCALAR) continue;
            buffers.push_back(receive_buffer(passing));
            word += (long long)buffers.back().start;
        }
        fibers::kernel = [&] { launcher.call(words.data()); };
        for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) fibers::run_block(size);
        std::fputc('.', stdout);
        for (const Buffer& buffer : buffers) {
            if (buffer.passing == OUTPUT) std::fwrite(buffer.start, 1, buffer.bytes, stdout);
            if (buffer.passing == MAPPED_FILE) munmap(buffer.start, buffer.bytes);
            else std::free(buffer.start);
        }
    }
}
