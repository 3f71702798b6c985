/* Writes a Chrome trace of about the given size: import-workload KIND MEGABYTES.
 *
 *   sorted    complete slices of 8 threads with arguments, as Chrome writes them
 *   shuffled  the same events in an order that is spread over the whole file
 *   halves    begins and ends without arguments, as uftrace writes them
 *   mixed     slices, flows, spans and counters, with a new name for every eighth slice */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N_THREADS = 8, N_NAMES = 500, FAMILY = 8, FAMILY_NS = 100000 };

static const uint64_t epoch_us = 1700000000000000;

static uint64_t mix(uint64_t number)
{
    number = (number ^ number >> 31) * 0x9e3779b97f4a7c15U;
    return number ^ number >> 29;
}

static int print_head(char phase, uint64_t family, uint64_t ns)
{
    ns += family / N_THREADS * FAMILY_NS;
    return printf("{\"ph\":\"%c\",\"pid\":4242,\"tid\":%" PRIu64 ",\"ts\":%" PRIu64 ".%03" PRIu64,
                  phase, 4242 + family % N_THREADS, epoch_us + ns / 1000, ns % 1000);
}

/* A family is one slice with seven inside it. */
static uint64_t start_of(uint64_t index)
{
    return index % FAMILY * 12000 + (index % FAMILY ? mix(index) % 1000 : 0);
}

static uint64_t length_of(uint64_t index)
{
    return (index % FAMILY ? 1000 : 96000) + mix(index + 1) % 3000;
}

static int print_slice(uint64_t index, uint64_t name)
{
    int size = print_head('X', index / FAMILY, start_of(index));
    return size + printf(",\"dur\":%" PRIu64 ".%03" PRIu64 ",\"cat\":\"cpu_op\",\"name\":"
                         "\"aten::operator_%" PRIu64 "\",\"args\":{\"External id\":%" PRIu64
                         ",\"shape\":\"%" PRIu64 "x64\"}},\n",
                         length_of(index) / 1000, length_of(index) % 1000, name, index,
                         mix(index) % 64);
}

static int print_half(char phase, uint64_t index)
{
    int size =
        print_head(phase, index / FAMILY, start_of(index) + (phase == 'E' ? length_of(index) : 0));
    return size + printf(",\"name\":\"function_%" PRIu64 "\"},\n", mix(index) % N_NAMES);
}

static int print_halves(uint64_t index)
{
    int size = print_half('B', index);
    size += index % FAMILY != 0 ? print_half('E', index) : 0;
    return size + (index % FAMILY == FAMILY - 1 ? print_half('E', index - (FAMILY - 1)) : 0);
}

static int print_mixed(uint64_t index)
{
    uint64_t family = index / FAMILY, member = index % FAMILY;
    int size = print_slice(index, member == 0 ? index : mix(index) % N_NAMES);
    if (member > 4)
        return size;
    size += print_head("sbfeC"[member], family + (member == 2), start_of(index));
    if (member == 4)
        return size + printf(",\"name\":\"memory\",\"args\":{\"bytes\":%" PRIu64 "}},\n", index);
    return size + printf(",\"cat\":\"io\",\"name\":\"request\",\"id\":%" PRIu64 "},\n", family);
}

int main(int argc, char **argv)
{
    enum { SLICE_BYTES = 165 };
    if (argc != 3)
        return 2;
    int64_t left = strtoll(argv[2], NULL, 10) * 1000000;
    uint64_t count = left / SLICE_BYTES, index = 0;
    int is_shuffled = strcmp(argv[1], "shuffled") == 0;
    puts("{\"traceEvents\":[");
    for (; is_shuffled ? index < count : left > 0 || index % FAMILY != 0; index++) {
        /* A prime that is larger than the count has no factor in common with it. */
        uint64_t own = is_shuffled ? index * 2654435761U % count : index;
        left -= strcmp(argv[1], "halves") == 0  ? print_halves(own)
                : strcmp(argv[1], "mixed") == 0 ? print_mixed(own)
                                                : print_slice(own, mix(own) % N_NAMES);
    }
    puts("{\"ph\":\"M\",\"pid\":4242,\"name\":\"process_name\",\"args\":{\"name\":\"train\"}}]}");
    fprintf(stderr, "%" PRIu64 "\n", index);
    return 0;
}
