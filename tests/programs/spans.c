/* Frames, spans and flows, in the scene that argv[1] names. It is also built as C++, and with
 * KYMO_DISABLE. */
#include <kymo/kymo.h>

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int count_bytes(void)
{
    KYMO_SPAN_ARG("request", 7, "inner", 0.5);
    return 42;
}

static void *serve(void *request)
{
    KYMO_THREAD("server");
    KYMO_BLOCK("serve");
    KYMO_FLOW_IN(request);
    KYMO_BLOCK("hidden", .off = true);
    KYMO_SPAN_ARG("request", request, "bytes", count_bytes(), .unit = "bytes");
    KYMO_SPAN_ARG("request", request, "verb", "GET");
    KYMO_SPAN_END("request", request);
    return NULL;
}

static void play_macros(void)
{
    void *request = (void *)UINT64_C(0xfedcba9876543210); /* NOLINT(performance-no-int-to-ptr) */
    KYMO_THREAD("client");
    KYMO_FRAME("main", .color = 0x3584e4);
    KYMO_BEGIN("send");
    KYMO_SPAN_BEGIN("request", request, .color = 0xff7800);
    KYMO_SPAN_TEXT("request", request, "/index");
    KYMO_SPAN_BEGIN("request", (char)7);
    KYMO_FLOW_OUT(request, .color = 0x9141ac);
    KYMO_END();
    pthread_t server;
    if (pthread_create(&server, NULL, serve, request) == 0)
        KYMO_FRAME("main");
    else
        abort();
    pthread_join(server, NULL);
    KYMO_SPAN_BEGIN("quiet", 1, .off = true);
    KYMO_SPAN_END("quiet", 1);
    KYMO_SPAN_END("stray", 1);
    KYMO_FRAME("main");
}

static void play_functions(void)
{
    KymoSite *sites[KYMO_SITE_FLOW_IN + 1];
    for (int kind = KYMO_SITE_FRAME; kind <= KYMO_SITE_FLOW_IN; kind++)
        sites[kind] = kymo_site_new((KymoSiteKind)kind, "made", NULL, 0, 0, false, NULL);
    kymo_frame(sites[KYMO_SITE_FRAME]);
    kymo_span_begin(sites[KYMO_SITE_SPAN_BEGIN], 5);
    if (kymo_span_note(sites[KYMO_SITE_SPAN_NOTE], 5))
        kymo_arg_int(sites[KYMO_SITE_SPAN_ARG], 9);
    kymo_flow_out(sites[KYMO_SITE_FLOW_OUT], 6);
    kymo_flow_in(sites[KYMO_SITE_FLOW_IN], 6);
    kymo_span_end(sites[KYMO_SITE_SPAN_END], 5);
    kymo_span_end(NULL, 5);
    kymo_frame(sites[KYMO_SITE_FRAME]);
    for (int kind = KYMO_SITE_FRAME; kind <= KYMO_SITE_FLOW_IN; kind++)
        kymo_site_free(sites[kind]);
}

/* Leaves the last three spans and the last flow open. */
static void play_frames(long count)
{
    for (long i = 0; i < count; i++) {
        KYMO_FRAME("main");
        KYMO_BLOCK("work");
        if (i > 0)
            KYMO_FLOW_IN(i - 1);
        KYMO_FLOW_OUT(i);
        if (i >= 3)
            KYMO_SPAN_END("load", i - 3);
        KYMO_SPAN_BEGIN("load", i);
        KYMO_SPAN_ARG("load", i, "twice", 2 * i);
    }
}

/* Six frames, of which the fourth lies across a pause that is far longer than those before it. */
static void play_pause(void)
{
    int64_t start_ns = kymo_now();
    for (int i = 0; i < 7; i++) {
        KYMO_FRAME("main");
        int64_t so_far_ns = kymo_now() - start_ns;
        if (i != 3)
            continue;
        kymo_set_enabled(false);
        usleep(3 * so_far_ns / 1000 + 1000);
        kymo_set_enabled(true);
    }
}

static void play_fork(void)
{
    KYMO_SPAN_BEGIN("handed", 1);
    KYMO_SPAN_BEGIN("own", 1);
    KYMO_FLOW_OUT(1);
    if (fork() == 0) {
        KYMO_FLOW_IN(1);
        KYMO_SPAN_BEGIN("own", 1);
        KYMO_SPAN_END("handed", 1);
        _exit(0);
    }
    wait(NULL);
    KYMO_SPAN_END("own", 1);
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "macros";
    if (strcmp(scene, "macros") == 0)
        play_macros();
    else if (strcmp(scene, "functions") == 0)
        play_functions();
    else if (strcmp(scene, "fork") == 0)
        play_fork();
    else if (strcmp(scene, "pause") == 0)
        play_pause();
    else if (strcmp(scene, "send") == 0)
        KYMO_FLOW_OUT(77);
    else if (strcmp(scene, "receive") == 0)
        KYMO_FLOW_IN(77);
    else
        play_frames(argc > 2 ? strtol(argv[2], NULL, 10) : 0);

    if (strcmp(scene, "killed") == 0)
        raise(SIGKILL);
    if (strcmp(scene, "saved") == 0) {
        if (kymo_snapshot("snapshot.kymo") != 0)
            return 1;
        KYMO_SPAN_END("load", strtol(argv[2], NULL, 10) - 1);
    }
    return 0;
}
