#include "tests/programs/scenarios/scenarios.h"

void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    _exit(99);
}

void work(long count)
{
    for (long i = 0; i < count; i++) {
        KYMO_BLOCK("work");
    }
}

long number(const char *text)
{
    return strtol(text, NULL, 10);
}

void meet_test(void)
{
    char answer;
    CHECK(write(STDOUT_FILENO, "\n", 1) == 1 && read(STDIN_FILENO, &answer, 1) == 1);
}

pthread_t start_thread(void *(*run)(void *), void *data)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, data) == 0);
    return thread;
}

void run_threads(int count, void *(*run)(void *), void *data)
{
    pthread_t threads[count];
    for (int i = 0; i < count; i++)
        threads[i] = start_thread(run, data);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    const Scenario *groups[] = {rule_scenarios, process_scenarios, thread_scenarios,
                                load_scenarios};
    for (size_t i = 0; argc > 1 && i < sizeof groups / sizeof *groups; i++) {
        for (const Scenario *scenario = groups[i]; scenario->name != NULL; scenario++) {
            if (strcmp(scenario->name, argv[1]) == 0) {
                scenario->run(argv + 2);
                return 0;
            }
        }
    }
    fail(__FILE__, __LINE__, "a scenario is named");
}
