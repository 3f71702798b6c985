/* Records random trees of descriptors in random modes, and prints what must be in the trace.
 *
 *   random-modes SEED    a line "b,NAME,DEPTH,LABEL" or "e,NAME" for each, as they began */
#include <kymo/kymo.h>

#include <stdio.h>
#include <stdlib.h>

enum { N_SITES = 12, N_TREES = 150, DEEPEST = 70 };

static const KymoMode modes[] = {
    KYMO_MODE_ON,     KYMO_MODE_OFF_WITH_CHILDREN,       KYMO_MODE_OFF,
    KYMO_MODE_FORCED, KYMO_MODE_FORCED_WITHOUT_CHILDREN, KYMO_MODE_WITHOUT_CHILDREN};
enum { N_MODES = sizeof modes / sizeof *modes };

static KymoSite *blocks[N_SITES], *events[N_SITES];
static unsigned seed;
static int n_blocks;

static bool is_shown(KymoMode mode, bool is_hidden)
{
    return !(mode & KYMO_MODE_OFF) && (!is_hidden || mode & KYMO_MODE_FORCED);
}

static void visit(int level, int chain, int depth, bool is_hidden)
{
    int site = rand_r(&seed) % N_SITES, event = rand_r(&seed) % N_SITES;
    bool is_scoped = rand_r(&seed) % 3 == 0, shown = is_shown(modes[site % N_MODES], is_hidden);
    char label[16];
    snprintf(label, sizeof label, "%d", n_blocks++);
    if (shown)
        printf("b,%d,%d,%s\n", site, depth, label);
    is_hidden |= (modes[site % N_MODES] & KYMO_MODE_WITHOUT_CHILDREN) != 0;

    /* What KYMO_BLOCK does, for a site that is chosen at run time. */
    KymoToken token = {0};
    if (is_scoped)
        token = kymo_enter_(blocks[site], KYMO_RECORD_BEGIN_);
    else
        kymo_begin(blocks[site]);
    for (int n = level < chain ? 1 : level < 5 ? rand_r(&seed) % 3 : 0; n > 0; n--)
        visit(level + 1, chain, depth + shown, is_hidden);
    kymo_text(label);
    kymo_instant(events[event], NULL);
    if (is_shown(modes[event % N_MODES], is_hidden))
        printf("e,%d\n", event);
    if (is_scoped)
        kymo_leave_(&token);
    else
        kymo_end();
}

int main(int argc, char **argv)
{
    seed = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    for (int i = 0; i < N_SITES; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        blocks[i] = kymo_site_new(KYMO_SITE_BLOCK, name, NULL, 0, 0, false, NULL);
        events[i] = kymo_site_new(KYMO_SITE_EVENT, name, NULL, 0, 0, false, NULL);
        kymo_site_set_mode(blocks[i], modes[i % N_MODES]);
        kymo_site_set_mode(events[i], modes[i % N_MODES]);
    }
    for (int i = 0; i < N_TREES; i++)
        visit(0, i % 10 == 0 ? DEEPEST : 0, 0, false);
    return 0;
}
