/* Something for every SQL table.
 *   sql-sample           a few records with known values
 *   sql-sample BLOCKS    also seeded call trees of about that many blocks on each of three threads
 *   sql-sample fail      exits with 3 */
#include <kymo/kymo.h>

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    unsigned seed;
    long blocks_left;
} Worker;

static void grow(Worker *worker, int depth);

static void fill(Worker *worker, int depth)
{
    int choice = rand_r(&worker->seed) % 16;
    if (choice == 0)
        KYMO_TEXT("label");
    if (choice < 3)
        KYMO_ARG("left", worker->blocks_left);
    if (choice == 1)
        KYMO_ARG("word", "text");
    if (choice % 4 == 0)
        KYMO_EVENT("tick");
    if (choice == 4)
        KYMO_EVENT("leaf");
    if (choice == 5)
        KYMO_MARKER("lap");
    if (choice > 11)
        KYMO_COUNTER("depth", depth);
    for (int children = rand_r(&worker->seed) % 4; depth < 6 && children > 0; children--)
        grow(worker, depth + 1);
}

static void grow(Worker *worker, int depth)
{
    worker->blocks_left--;
    int choice = rand_r(&worker->seed) % 4;
    if (choice == 0) {
        KYMO_BLOCK("leaf");
        fill(worker, depth);
    } else if (choice == 1) {
        KYMO_BLOCK("Leaf");
        fill(worker, depth);
    } else if (choice == 2) {
        KYMO_BLOCK("5");
        fill(worker, depth);
    } else {
        KYMO_BLOCK("leaf");
        fill(worker, depth + 1);
    }
}

static void *work(void *data)
{
    Worker *worker = data;
    KYMO_THREAD(worker->name);
    KYMO_FUNCTION();
    while (worker->blocks_left > 0)
        grow(worker, 0);
    return NULL;
}

static void recurse(int levels)
{
    KYMO_FUNCTION();
    if (levels > 1)
        recurse(levels - 1);
}

static void record_known_values(void)
{
    KYMO_THREAD("main");
    KYMO_BLOCK("outer");
    KYMO_TEXT("a \"label\", \033[31m");
    KYMO_ARG("bytes", INT64_MAX);
    KYMO_ARG("ratio", 0.1);
    KYMO_ARG("path", "a.txt");
    recurse(3);
    KYMO_EVENT("miss");
    KYMO_MARKER("loaded");
    KYMO_COUNTER("queue", INT64_C(9007199254740993), .unit = "jobs");
    KYMO_COUNTER("level", 2.5);
    KYMO_COUNTER("level", INFINITY);
    KYMO_COUNTER("level", NAN);
    {
        KYMO_BLOCK("twin");
    }
    {
        KYMO_BLOCK("twin");
    }
}

int main(int argc, char **argv)
{
    record_known_values();
    if (argc < 2)
        return 0;
    if (strcmp(argv[1], "fail") == 0)
        return 3;

    long blocks = strtol(argv[1], NULL, 10);
    Worker workers[] = {{"worker", 1, blocks}, {"worker", 2, blocks}, {"Worker", 3, blocks}};
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) {
        if (pthread_create(&threads[i], NULL, work, &workers[i]) != 0)
            return 1;
    }
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
