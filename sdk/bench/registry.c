#include "sdk/bench/registry.h"

#include "sdk/bench/job.h"
#include "sdk/bench/team.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <kymo/bench.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum { MAX_COMBINATIONS = 10000 };

/* A benchmark on its way into the list. */
typedef struct {
    const char *file;
    int line;
    void (*run)(void);
    char name[KYMO_JOB_NAME_SIZE];
    size_t stem_length;
    int n_combinations;
} Family;

typedef struct {
    long long first, last, step;
    bool multiplies;
} Range;

static KymoBenchmark *first, *last;
static size_t count;
static char problem[2 * KYMO_MESSAGE_SIZE];

/* Those below return what is wrong, or NULL. */

static const char *add(Family *family)
{
    if (++family->n_combinations > MAX_COMBINATIONS)
        return "its parameters have over 10,000 combinations";
    size_t size = strlen(family->name) + 1;
    KymoBenchmark *benchmark = malloc(sizeof *benchmark + size);
    if (benchmark == NULL)
        return "no memory to register it";
    *benchmark = (KymoBenchmark){family->file, family->line, family->run,
                                 benchmark->name + family->stem_length, NULL};
    memcpy(benchmark->name, family->name, size);
    *(last != NULL ? &last->next : &first) = benchmark;
    last = benchmark;
    count++;
    long long threads = 1;
    kymo_registry_get_parameter(benchmark, "threads", &threads);
    return threads >= 1 && threads <= KYMO_MAX_THREADS ? NULL : "threads must be from 1 to 1024";
}

static bool take_number(const char **text, long long *number)
{
    const char *start = *text;
    char *end = NULL;
    errno = 0;
    *number = strtoll(start, &end, 10);
    const char *units = "KMG", *unit = *end != '\0' ? strchr(units, *end) : NULL;
    *text = end + (unit != NULL);
    return end != start && errno == 0 && !isspace((unsigned char)*start) &&
           (unit == NULL ||
            !__builtin_mul_overflow(*number, 1024LL << 10 * (unit - units), number));
}

/* "8", "8..64" by doubling, "8..512*8" or "0..100+25". */
static bool take_range(const char **text, Range *range)
{
    *range = (Range){.step = 2, .multiplies = true};
    if (!take_number(text, &range->first))
        return false;
    range->last = range->first;
    if (strncmp(*text, "..", 2) != 0)
        return true;
    *text += 2;
    if (!take_number(text, &range->last))
        return false;
    if (**text == '*' || **text == '+') {
        range->multiplies = *(*text)++ == '*';
        if (!take_number(text, &range->step))
            return false;
    }
    return range->first <= range->last && range->step > range->multiplies &&
           !(range->multiplies && range->first < 0);
}

static long long next_value(const Range *range, long long value)
{
    bool overflows =
        range->multiplies && value > 0
            ? __builtin_mul_overflow(value, range->step, &value)
            : __builtin_add_overflow(value, range->multiplies ? 1 : range->step, &value);
    return overflows || value > range->last ? range->last : value;
}

/* Adds every combination of the parameters in text to the name so far, which has that length. */
static const char *expand(Family *family, size_t length, const char *text)
{
    static const char *const misread =
        "its parameters must read like \"size=8..4K*8 level=1,3,9 threads=1..32\"";
    if (length >= sizeof family->name)
        return "its name is over 1023 bytes long";
    const char *key = text + strspn(text, " ");
    if (*key == '\0')
        return add(family);
    int key_length = (int)strspn(key, KEY_LETTERS);
    const char *values = key + key_length, *rest = key + strcspn(key, " "), *wrong = NULL;
    if (key_length == 0 || *values != '=')
        return misread;
    while (values != rest && wrong == NULL) {
        Range range;
        values++;
        if (!take_range(&values, &range) || (values != rest && *values != ','))
            return misread;
        for (long long value = range.first; wrong == NULL; value = next_value(&range, value)) {
            int added = snprintf(family->name + length, sizeof family->name - length, "/%.*s:%lld",
                                 key_length, key, value);
            wrong = expand(family, length + (size_t)added, rest);
            if (value == range.last)
                break;
        }
    }
    return wrong;
}

void kymo_benchmark_register_with(const char *name, const char *parameters, const char *file,
                                  int line, void (*run)(void))
{
    Family family = {file, line, run, .stem_length = strlen(name)};
    snprintf(family.name, sizeof family.name, "%s", name);
    const char *wrong = expand(&family, family.stem_length, parameters);
    if (wrong != NULL)
        snprintf(problem, sizeof problem, "%.200s:%d: benchmark %.100s: %s", file, line, name,
                 wrong);
}

void kymo_benchmark_register(const char *name, const char *file, int line, void (*run)(void))
{
    kymo_benchmark_register_with(name, "", file, line, run);
}

const KymoBenchmark *kymo_registry_first(void)
{
    return first;
}

bool kymo_registry_get_parameter(const KymoBenchmark *benchmark, const char *name, long long *value)
{
    size_t length = strlen(name);
    for (const char *at = benchmark->parameters; (at = strchr(at, '/')) != NULL;)
        if (strncmp(++at, name, length) == 0 && at[length] == ':') {
            *value = strtoll(at + length + 1, NULL, 10);
            return true;
        }
    return false;
}

static int order_by_name(const void *a, const void *b)
{
    return strcmp((*(const KymoBenchmark *const *)a)->name,
                  (*(const KymoBenchmark *const *)b)->name);
}

bool kymo_registry_check(void)
{
    const KymoBenchmark **sorted = calloc(count + 1, sizeof(KymoBenchmark *)), **next = sorted;
    if (sorted == NULL) {
        warn("cannot start");
        return false;
    }
    for (const KymoBenchmark *each = first; each != NULL; each = each->next)
        *next++ = each;
    qsort(sorted, count, sizeof(KymoBenchmark *), order_by_name);
    for (size_t i = 1; i < count && problem[0] == '\0'; i++) {
        const KymoBenchmark *a = sorted[i - 1], *b = sorted[i];
        if (strcmp(a->name, b->name) == 0)
            snprintf(problem, sizeof problem,
                     "two benchmarks are named %.100s: %.150s:%d and %.150s:%d", a->name, a->file,
                     a->line, b->file, b->line);
    }
    free(sorted);
    if (problem[0] != '\0')
        warnx("%s", problem);
    return problem[0] == '\0';
}
