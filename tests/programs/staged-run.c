/* Records a run with chosen results. Each argument is one of:
 *   time:NAME:NS:PROCESSES:SPREAD   samples, with processes from NS to SPREAD percent more
 *   machine:NS                      what every reference takes beside later samples
 *   fail:NAME:REASON
 *   pass:NAME:ITERATIONS            a traced pass with a block "step" in each iteration
 *   set-up:NAME:ITERATIONS          the same, with set-up that has a "step" and a "fill" in it
 *   fact:SECTION:KEY:VALUE
 *   block:NAME:NS                   one block of that length */
#include "sdk/bench/references.h"
#include "sdk/bench/sample.h"
#include "sdk/probe/facts.h"

#include <kymo/kymo.h>
#include <stdlib.h>
#include <string.h>

/* It is linked statically, to reach the harness's own calls, and so would look for an installed
 * one. */
__attribute__((constructor(101))) static void choose_recorder(void)
{
    setenv("KYMO_RECORDER", RECORDER, 0);
}

static long next_number(char **rest)
{
    return strtol(strsep(rest, ":"), NULL, 10);
}

static long reference_ns;

static void stage_times(const char *name, char *rest)
{
    static const char *const references[] = KYMO_REFERENCE_NAMES;
    long ns = next_number(&rest), processes = next_number(&rest), spread = next_number(&rest);
    for (int process = 0; process < processes; process++) {
        long dur_ns = ns * (1000 + 10 * spread * process / processes);
        for (int sample = 0; sample < 5; sample++) {
            /* Another program interrupts the last sample, which must change nothing. */
            long stolen_ns = sample == 4 ? 2 * dur_ns : 0;
            kymo_sample_store(name, 100 + process,
                              &(KymoSample){.iterations = 1000,
                                            .start_ns = kymo_now(),
                                            .wall_ns = dur_ns + stolen_ns,
                                            .cpu_ns = dur_ns,
                                            .stolen_ns = stolen_ns,
                                            .instructions = -1});
        }
        for (int i = 0; i < KYMO_N_REFERENCES && reference_ns > 0; i++)
            kymo_fact_send(
                &(KymoFact){KYMO_FACT_REFERENCE,
                            {100 + process, i == KYMO_REFERENCE_CROWD ? 1000 : reference_ns},
                            {name, references[i]}});
    }
}

static void stage_pass(const char *name, long iterations, KymoSite *site, bool sets_up)
{
    kymo_begin(site);
    if (sets_up) {
        KYMO_BLOCK(KYMO_UNMEASURED_NAME);
        KYMO_BLOCK("step");
        KYMO_BLOCK("fill");
    }
    for (long i = 0; i < iterations; i++) {
        KYMO_BLOCK("step");
    }
    kymo_end();
    kymo_benchmark_result(name, NULL, iterations);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *rest = argv[i];
        const char *kind = strsep(&rest, ":"), *name = strsep(&rest, ":");
        KymoSite *site = kymo_site_new(KYMO_SITE_BLOCK, name, NULL, 0, 0, false, NULL);
        if (strcmp(kind, "time") == 0) {
            stage_times(name, rest);
        } else if (strcmp(kind, "machine") == 0) {
            reference_ns = strtol(name, NULL, 10);
        } else if (strcmp(kind, "fail") == 0) {
            kymo_benchmark_result(name, rest, 0);
        } else if (strcmp(kind, "pass") == 0 || strcmp(kind, "set-up") == 0) {
            stage_pass(name, next_number(&rest), site, strcmp(kind, "set-up") == 0);
        } else if (strcmp(kind, "fact") == 0) {
            const char *key = strsep(&rest, ":");
            kymo_environment(name, key, rest);
        } else {
            int64_t now_ns = kymo_now();
            kymo_block_at(name, site, now_ns, now_ns + next_number(&rest), NULL);
        }
        kymo_site_free(site);
    }
    return 0;
}
