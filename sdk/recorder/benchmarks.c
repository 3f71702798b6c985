#include "sdk/recorder/benchmarks.h"

/* The next number of a list. One that is missing or negative is unknown. */
static KymoParameter take_number(const char **list)
{
    char *end = NULL;
    gint64 number = g_ascii_strtoll(*list, &end, 10);
    gboolean known = end != *list && number >= 0;
    *list = end;
    return known ? KYMO_INT(number) : KYMO_NULL;
}

static void add_sample(KymoIntake *intake, const KymoParsedFact *fact, const char *name)
{
    const char *list = fact->strings[1];
    KymoParameter ts = take_number(&list), cpu = take_number(&list), stolen = take_number(&list),
                  instructions = take_number(&list);
    KYMO_WRITE(intake->writer,
               "INSERT INTO benchmark_samples VALUES (?, ?, ?, ?, ? - ?, ?, ?, ?, NULL)",
               KYMO_STRING(name), KYMO_INT(fact->numbers[0]), KYMO_INT(fact->numbers[1]),
               KYMO_INT(fact->numbers[2]), ts, KYMO_INT(intake->clocks[0].origin_ns), cpu, stolen,
               instructions);
}

static void add_count(KymoIntake *intake, const KymoParsedFact *fact, const char *name,
                      const char *event)
{
    const char *list = fact->strings[2];
    KymoParameter ts = take_number(&list), estimated = take_number(&list);
    KYMO_WRITE(intake->writer, "INSERT INTO benchmark_counts VALUES (?, ?, ? - ?, ?, ?, ?, ? IS 1)",
               KYMO_STRING(name), KYMO_INT(fact->numbers[0]), ts,
               KYMO_INT(intake->clocks[0].origin_ns), KYMO_INT(fact->numbers[1]),
               KYMO_STRING(event), KYMO_INT(fact->numbers[2]), estimated);
}

#define UNENDED "did not reach kymo_benchmark_end() in pid "

/* One process that went well does not undo another's failure, but it does take back its own note of
 * having begun. A failure replaces anyone's note. */
static void add_result(KymoIntake *intake, const KymoParsedFact *fact, const char *name,
                       const char *text)
{
    g_autofree char *note = g_strdup_printf(UNENDED "%" G_GINT64_FORMAT, (gint64)fact->numbers[2]);
    const char *failure = fact->numbers[1] == KYMO_OUTCOME_BEGUN  ? note
                          : fact->numbers[1] == KYMO_OUTCOME_WELL ? NULL
                                                                  : text;
    KYMO_WRITE(intake->writer,
               "INSERT INTO benchmarks (name, failure, traced_iterations) VALUES (?1, ?2, ?3)"
               " ON CONFLICT DO UPDATE SET traced_iterations = traced_iterations + ?3,"
               " failure = iif(failure IS NULL OR failure = ?4"
               " OR (?5 AND failure GLOB '" UNENDED "*'), ?2, failure)",
               KYMO_STRING(name), KYMO_STRING(failure), KYMO_INT(fact->numbers[0]),
               KYMO_STRING(note), KYMO_INT(fact->numbers[1] == KYMO_OUTCOME_FAILED));
}

void kymo_intake_add_benchmark_fact(KymoIntake *intake, const KymoParsedFact *fact,
                                    const char *name)
{
    const int64_t *numbers = fact->numbers;
    g_autofree char *text = g_utf8_make_valid(fact->strings[1], -1);
    if (fact->type == KYMO_FACT_SAMPLE)
        add_sample(intake, fact, name);
    else if (fact->type == KYMO_FACT_SAMPLE_COUNT)
        add_count(intake, fact, name, text);
    else if (fact->type == KYMO_FACT_REFERENCE)
        KYMO_WRITE(intake->writer, "INSERT INTO benchmark_references VALUES (?, ?, ?, ?)",
                   KYMO_STRING(name), KYMO_INT(numbers[0]), KYMO_STRING(text),
                   KYMO_INT(numbers[1]));
    else if (fact->type == KYMO_FACT_TRAITS)
        KYMO_WRITE(
            intake->writer,
            "INSERT INTO benchmarks (name, traced_iterations, threads, bytes, items, skipped)"
            " VALUES (?, 0, ?, nullif(?, 0), nullif(?, 0), nullif(?, ''))"
            " ON CONFLICT DO UPDATE SET threads = excluded.threads, bytes = excluded.bytes,"
            " items = excluded.items, skipped = excluded.skipped",
            KYMO_STRING(name), KYMO_INT(numbers[0]), KYMO_INT(numbers[1]), KYMO_INT(numbers[2]),
            KYMO_STRING(text));
    else
        add_result(intake, fact, name, text);
}
