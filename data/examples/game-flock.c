#include "game-flock.h"

#include "game-jobs.h"

#include <kymo/kymo.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SIGHT = 30, COLUMNS = SKY_WIDTH / SIGHT, ROWS = SKY_HEIGHT / SIGHT, SPEED = 3 };

static Bird birds[N_BIRDS];

/* Last frame's birds, sorted by cell, so that a bird finds its neighbours without a search. */
static Bird grid[N_BIRDS];
static int cell_starts[COLUMNS * ROWS + 1];

static float squared(float x, float y)
{
    return x * x + y * y;
}

static int cell_of(const Bird *bird)
{
    return (int)bird->y / SIGHT * COLUMNS + (int)bird->x / SIGHT;
}

void flock_hatch(void)
{
    KYMO_FUNCTION();
    unsigned short seed[3] = {1, 2, 3};
    for (Bird *bird = birds; bird < birds + N_BIRDS; bird++) {
        float heading = (float)(erand48(seed) * 2 * M_PI);
        bird->x = (float)(erand48(seed) * (SKY_WIDTH - 1));
        bird->y = (float)(erand48(seed) * (SKY_HEIGHT - 1));
        bird->dx = cosf(heading);
        bird->dy = sinf(heading);
    }
}

static void build_grid(void)
{
    KYMO_FUNCTION();
    memset(cell_starts, 0, sizeof cell_starts);
    for (int i = 0; i < N_BIRDS; i++)
        cell_starts[cell_of(&birds[i])]++;
    for (int cell = 1; cell <= COLUMNS * ROWS; cell++)
        cell_starts[cell] += cell_starts[cell - 1];
    for (int i = 0; i < N_BIRDS; i++)
        grid[--cell_starts[cell_of(&birds[i])]] = birds[i];
}

static void steer_bird(Bird *bird)
{
    const Bird before = *bird;
    int column = cell_of(bird) % COLUMNS, row = cell_of(bird) / COLUMNS;
    for (int y = row > 0 ? row - 1 : 0; y <= row + 1 && y < ROWS; y++) {
        int first = cell_starts[y * COLUMNS + (column > 0 ? column - 1 : 0)];
        int end = cell_starts[y * COLUMNS + (column + 1 < COLUMNS ? column + 2 : COLUMNS)];
        for (const Bird *other = grid + first; other < grid + end; other++) {
            float x = before.x - other->x, y_apart = before.y - other->y;
            float push = 0.6F / (squared(x, y_apart) + 1);
            bird->dx += push * x + (other->dx - before.dx) * 0.002F;
            bird->dy += push * y_apart + (other->dy - before.dy) * 0.002F;
        }
    }
}

static void steer_birds(void *unused, int part)
{
    KYMO_FUNCTION();
    KYMO_ARG("part", part);
    for (int i = part * N_BIRDS / JOB_PARTS; i < (part + 1) * N_BIRDS / JOB_PARTS; i++)
        steer_bird(&birds[i]);
}

static void steer(void)
{
    KYMO_FUNCTION();
    jobs_run(steer_birds, NULL);
}

/* The planted fault. Each bird that notices the hawk looks through all the others, not through the
 * grid. That is cheap while a handful notice it. */
static void raise_alarm(Hawk hawk)
{
    KYMO_FUNCTION();
    int startled = 0;
    for (const Bird *caller = birds; caller < birds + N_BIRDS; caller++) {
        if (squared(caller->x - hawk.x, caller->y - hawk.y) > hawk.reach * hawk.reach)
            continue;
        startled++;
        for (Bird *bird = birds; bird < birds + N_BIRDS; bird++) {
            if (hypotf(bird->x - caller->x, bird->y - caller->y) < SIGHT) {
                bird->dx += (bird->x - hawk.x) * 0.001F;
                bird->dy += (bird->y - hawk.y) * 0.001F;
            }
        }
    }
    KYMO_ARG("startled", startled);
    KYMO_COUNTER("startled birds", startled);
}

static float wrap(float place, float size)
{
    return fmodf(place + size - 1, size - 1);
}

static void fly(void)
{
    KYMO_FUNCTION();
    for (Bird *bird = birds; bird < birds + N_BIRDS; bird++) {
        float scale = SPEED / (sqrtf(squared(bird->dx, bird->dy)) + 0.001F);
        bird->x = wrap(bird->x + (bird->dx *= scale), SKY_WIDTH);
        bird->y = wrap(bird->y + (bird->dy *= scale), SKY_HEIGHT);
    }
}

void flock_update(Hawk hawk)
{
    KYMO_FUNCTION();
    build_grid();
    steer();
    raise_alarm(hawk);
    fly();
}

const Bird *flock_get_birds(void)
{
    return birds;
}
