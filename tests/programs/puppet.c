/* A program for tests of live control. It does what each byte on stdin says, and prints a line
 * when it has. `puppet tree` records one tree and ends. */
#include <kymo/kymo.h>

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), _exit(99)))

enum { N_CHURNERS = 16, N_PASSERS = 100, MANY_BLOCKS = 20000, LABEL_BYTES = 400 };

static void tree(void)
{
    KYMO_BLOCK("outer");
    KYMO_TEXT("outer");
    {
        KYMO_BLOCK("detail", .off = true);
        KYMO_TEXT("detail");
    }
    KYMO_BEGIN("inner");
    KYMO_TEXT("inner");
    KYMO_EVENT("event");
    {
        KYMO_BLOCK("core");
        KYMO_TEXT("core");
        KYMO_ARG("size", 1);
        KYMO_BLOCK("leaf");
    }
    KYMO_END();
}

static void run_child(bool execs)
{
    int status;
    pid_t child = fork();
    if (child == 0 && execs)
        execl("/proc/self/exe", "puppet", "tree", NULL);
    if (child == 0) {
        tree();
        exit(execs);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* Each block's parent has an earlier letter, and its label is its name. */
static void nest(void)
{
    KYMO_BLOCK("nest a");
    KYMO_TEXT("nest a");
    for (int i = 0; i < 2; i++) {
        KYMO_BEGIN("nest b");
        {
            KYMO_BLOCK("nest c");
            KYMO_BEGIN("nest d");
            if (i == 0)
                usleep(1000); /* so that most changes find blocks open */
            KYMO_TEXT("nest d");
            KYMO_END();
            KYMO_TEXT("nest c");
        }
        KYMO_TEXT("nest b");
        KYMO_END();
    }
}

static pthread_t churners[N_CHURNERS];
static atomic_bool churns;

static void *churn(void *unused)
{
    while (churns)
        nest();
    KYMO_BLOCK("last");
    KYMO_TEXT("last");
    nest();
    return NULL;
}

static void set_churning(bool on)
{
    churns = on;
    for (int i = 0; i < N_CHURNERS; i++)
        CHECK((on ? pthread_create(&churners[i], NULL, churn, NULL)
                  : pthread_join(churners[i], NULL)) == 0);
}

static void *pass_by(void *unused)
{
    KYMO_THREAD("passer");
    tree();
    return NULL;
}

static void run_passers(void)
{
    for (int i = 0; i < N_PASSERS; i++) {
        pthread_t passer;
        CHECK(pthread_create(&passer, NULL, pass_by, NULL) == 0 && pthread_join(passer, NULL) == 0);
    }
}

/* Labels that do not compress, so that the trace has many pages. */
static void many(void)
{
    static unsigned state = 1;
    char label[LABEL_BYTES + 1] = "";
    for (int i = 0; i < MANY_BLOCKS; i++) {
        KYMO_BLOCK("many");
        for (int at = 0; at < LABEL_BYTES; at++)
            label[at] = (char)('0' + ((state = state * 1664525 + 1013904223) >> 26));
        KYMO_TEXT(label);
    }
}

static void jump_out(jmp_buf place)
{
    KYMO_BLOCK("skipped", .mode = KYMO_MODE_OFF_WITH_CHILDREN);
    longjmp(place, 1);
}

static void leave_hiding_early(void)
{
    static jmp_buf place;
    {
        KYMO_BLOCK("catcher");
        if (setjmp(place) == 0)
            jump_out(place);
    }
    KYMO_EVENT("after jump");
    KYMO_BEGIN("hider", .mode = KYMO_MODE_WITHOUT_CHILDREN);
    {
        KYMO_BLOCK("crosser", .mode = KYMO_MODE_FORCED);
        KYMO_END();
    }
    KYMO_EVENT("after crossing");
}

static void obey(int order)
{
    switch (order) {
    case 't':
        tree();
        break;
    case 'f':
    case 'x':
        run_child(order == 'x');
        break;
    case '(':
        KYMO_BEGIN("long");
        break;
    case ')':
        KYMO_END();
        break;
    case 'c':
    case 'C':
        set_churning(order == 'c');
        break;
    case 'm':
        many();
        break;
    case 'n':
        run_passers();
        break;
    case 'd':
        CHECK(daemon(true, true) == 0);
        break;
    case 'j':
        leave_hiding_early();
        break;
    case 'p':
    case 'P':
        kymo_set_enabled(order == 'P');
        break;
    case 'l':
        CHECK(kymo_listen() == 0 && !kymo_is_recording() && kymo_stop() == -ENOENT);
        break;
    case 'L':
        kymo_stop_listening();
        break;
    case 's':
        CHECK(kymo_start("own.kymo") == 0 && kymo_start("other.kymo") == -EALREADY);
        break;
    case 'S':
        CHECK(kymo_stop() == 0 && !kymo_is_recording());
        break;
    default:
        exit(0);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        tree();
        return 0;
    }
    KYMO_THREAD("strings");
    kymo_environment("puppet", "told", "once");
    for (char order; write(STDOUT_FILENO, "\n", 1) == 1 && read(STDIN_FILENO, &order, 1) == 1;)
        obey(order);
    return 0;
}
