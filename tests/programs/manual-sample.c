/* Something for each query in the manual to find, in a trace that seems to last a minute. */
#include <kymo/kymo.h>

enum { FRAMES = 4, SECONDS = 60 };

int main(void)
{
    for (int frame = 0; frame < FRAMES; frame++) {
        KYMO_FRAME("main");
        KYMO_BLOCK("load");
        KYMO_TEXT("a.txt");
        KYMO_ARG("bytes", 100);
        KYMO_COUNTER("queue", frame);
        KYMO_SPAN_BEGIN("request", frame);
        KYMO_FLOW_OUT(frame);
        KYMO_BLOCK("serve");
        KYMO_FLOW_IN(frame);
        KYMO_SPAN_END("request", frame);
    }

    KymoSite *job = kymo_site_new(KYMO_SITE_BLOCK, "job", __FILE__, __LINE__, 0, false, NULL);
    int64_t start_ns = kymo_now(), second_ns = 1000000000;
    for (int i = 0; i < SECONDS; i++)
        kymo_block_at("worker", job, start_ns + i * second_ns, start_ns + (i + 1) * second_ns,
                      NULL);
    kymo_site_free(job);
    return 0;
}
