/* The traced program of tests/bench/lag, which also watches the screen:
 *
 *   lag-workload SLEEPERS BUSY SAMPLES
 *
 * Its main thread records one block now and then, each in another colour, and prints the
 * milliseconds from that block's begin until the X server has its colour. Beside it SLEEPERS
 * threads record a block every 100 ms, and BUSY ones a million a second. It starts at a line on
 * stdin. */
#include <X11/Xlib.h>
#include <X11/Xutil.h>
#include <kymo/kymo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Where the first tracks are in the window, how long to wait for a block, and the first colour. */
enum { TOP = 190, HEIGHT = 90, PATIENCE_MS = 5000, MARK = 0xfe0100 };

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void rest(long microseconds)
{
    nanosleep(&(struct timespec){0, microseconds * 1000}, NULL);
}

static void *sleep_mostly(void *unused)
{
    for (;; rest(100000)) {
        KYMO_BLOCK("wake");
    }
    return NULL;
}

static void *keep_busy(void *unused)
{
    for (;; rest(900)) {
        KYMO_BLOCK("batch");
        for (int i = 0; i < 1000; i++) {
            KYMO_BLOCK("item");
        }
    }
    return NULL;
}

static bool shows(Display *display, unsigned long color)
{
    int width = DisplayWidth(display, 0);
    XImage *image =
        XGetImage(display, DefaultRootWindow(display), 0, TOP, width, HEIGHT, AllPlanes, ZPixmap);
    bool is_found = false;
    for (int y = 0; y < HEIGHT && !is_found; y += 8)
        for (int x = width / 3; x < width && !is_found; x++)
            is_found = (XGetPixel(image, x, y) & 0xffffff) == color;
    XDestroyImage(image);
    return is_found;
}

static double time_one_block(Display *display, int number)
{
    KymoSite *site =
        kymo_site_new(KYMO_SITE_BLOCK, "rare", __FILE__, number, MARK + number, false, NULL);
    double began_ms = now_ms();
    kymo_begin(site);
    rest(10000);
    kymo_end();
    while (!shows(display, MARK + number) && now_ms() - began_ms < PATIENCE_MS)
        rest(4000);
    return now_ms() - began_ms;
}

int main(int argc, char **argv)
{
    Display *display = XOpenDisplay(NULL);
    if (argc != 4 || display == NULL)
        return 2;
    long n_sleepers = strtol(argv[1], NULL, 10), n_busy = strtol(argv[2], NULL, 10);
    pthread_t thread;
    KYMO_EVENT("start");
    for (long i = 0; i < n_sleepers + n_busy; i++)
        pthread_create(&thread, NULL, i < n_busy ? keep_busy : sleep_mostly, NULL);
    printf("ready\n");
    fflush(stdout);
    getchar();
    unsigned seed = 1;
    for (int i = 0; i < strtol(argv[3], NULL, 10); i++, rest(100000 + rand_r(&seed) % 200000))
        printf("%.1f\n", time_one_block(display, i));
    return 0;
}
