/* Uses all of <kymo/kymo.h>. Tests compile it as C and as C++, with Kymo on and off. */
#include <kymo/kymo.h>

#include <pthread.h>
#include <stdio.h>

enum Shade { SHADE_DARK = 2 };

static int n_evaluated;

static int evaluate(void)
{
    return ++n_evaluated;
}

static void leaf(int index)
{
    const char *parity = index % 2 ? "odd" : "even";
    KYMO_FUNCTION();
    KYMO_TEXT(parity);
    KYMO_ARG("index", index);
    if (index % 10 == 0)
        KYMO_EVENT("tenth");
    else
        KYMO_COUNTER("progress", index, .unit = "items");
}

static void *run_worker(void *name)
{
    KYMO_THREAD((const char *)name);
    KYMO_BLOCK("worker", .color = 0x3584e4);
    for (int i = 0; i < 1000; i++) {
        KYMO_BEGIN("step");
        leaf(i);
        KYMO_END();
    }
    return NULL;
}

static void every_type(void)
{
    char array[] = "array";
    const char *pointer = "pointer";
    enum Shade shade = SHADE_DARK;
    struct {
        unsigned bits : 3;
    } field = {5};
    KYMO_FUNCTION(.color = 0xff0000);
    KYMO_BLOCK("off", .color = 0x00ff00, .off = true);
    KYMO_BLOCK("types");
    KYMO_ARG("bool", (bool)true);
    KYMO_ARG("char", (signed char)-3);
    KYMO_ARG("short", (unsigned short)65535);
    KYMO_ARG("unsigned", 4294967295U);
    KYMO_ARG("least", INT64_MIN);
    KYMO_ARG("most", (uint64_t)INT64_MAX);
    KYMO_ARG("huge", UINT64_MAX);
    KYMO_ARG("float", 0.25F);
    KYMO_ARG("double", -1.5);
    KYMO_ARG("wide", 2.5L);
    KYMO_ARG("enum", shade);
    KYMO_ARG("bits", field.bits);
    KYMO_ARG("literal", "literal");
    KYMO_ARG("array", array);
    KYMO_ARG("pointer", pointer);
    KYMO_ARG("once", evaluate());
    KYMO_ARG("never", evaluate(), .off = true);
}

static void plain_functions(void)
{
    const char *name = "kernel";
    int64_t start_ns = kymo_now();
    KymoSite *site = kymo_site_new(KYMO_SITE_BLOCK, name, NULL, 0, 0, true, NULL);
    kymo_set_enabled(true);
    kymo_environment("app", "mode", "test");
    kymo_begin(site);
    kymo_end();
    kymo_block_at("queue", site, start_ns, start_ns, NULL);
    kymo_site_free(site);
    if (n_evaluated < 0 && !kymo_is_recording() && kymo_start(NULL) == 0) {
        kymo_snapshot("never.kymo");
        kymo_stop();
    }
}

int main(void)
{
    static char names[3][8] = {"one", "two", "three"};
    pthread_t threads[3];
    KYMO_THREAD("main");
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, run_worker, names[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    KYMO_MARKER("joined");
    every_type();
    plain_functions();
    printf("%d", n_evaluated);
    return 0;
}
