/* A game loop with one slow frame, for docs/tour.md:
 *
 *   kymo record -o game.kymo -- game [FRAMES [PICTURE.pgm]]
 *
 * Starlings fly over hills while a hawk circles. PICTURE.pgm gets the last frame. */
#include "game-flock.h"
#include "game-jobs.h"
#include "game-land.h"

#include <kymo/kymo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CAMERA_SPEED = 12, HAWK_REACH = 16, SCREECH_REACH = 300 };

static uint8_t screen[SKY_HEIGHT][SKY_WIDTH];

static Hawk move_hawk(int frame, bool screeches)
{
    float angle = (float)frame / 20;
    Hawk hawk = {SKY_WIDTH / 2.0F + 300 * cosf(angle), SKY_HEIGHT / 2.0F + 180 * sinf(angle),
                 HAWK_REACH};
    if (screeches) {
        KYMO_EVENT("the hawk screeches");
        hawk.reach = SCREECH_REACH;
    }
    return hawk;
}

static void draw_rows(void *camera_x, int part)
{
    KYMO_FUNCTION();
    for (int y = part * SKY_HEIGHT / JOB_PARTS; y < (part + 1) * SKY_HEIGHT / JOB_PARTS; y++)
        for (int x = 0; x < SKY_WIDTH; x++)
            screen[y][x] = land_at(*(int *)camera_x + x, y);
}

static void draw_land(int camera_x)
{
    KYMO_FUNCTION();
    jobs_run(draw_rows, &camera_x);
}

static void draw_birds(void)
{
    KYMO_FUNCTION();
    const Bird *birds = flock_get_birds();
    for (const Bird *bird = birds; bird < birds + N_BIRDS; bird++) {
        for (int step = 0; step < 8; step++) {
            float x = bird->x - bird->dx * (float)step / 4,
                  y = bird->y - bird->dy * (float)step / 4;
            if (x >= 0 && x < SKY_WIDTH && y >= 0 && y < SKY_HEIGHT)
                screen[(int)y][(int)x] /= 4;
        }
    }
}

static void render(int camera_x)
{
    KYMO_FUNCTION();
    draw_land(camera_x);
    draw_birds();
}

static bool save_screen(const char *path)
{
    FILE *file = fopen(path, "wx");
    if (file == NULL)
        return false;
    fprintf(file, "P5 %d %d 255\n", SKY_WIDTH, SKY_HEIGHT);
    bool is_written = fwrite(screen, sizeof screen, 1, file) == 1;
    return fclose(file) == 0 && is_written;
}

int main(int argc, char **argv)
{
    long n_frames = argc > 1 ? strtol(argv[1], NULL, 10) : 300;
    if (n_frames < 1 || n_frames > 100000000 || argc > 3) {
        fputs("usage: game [FRAMES [PICTURE.pgm]]\n", stderr);
        return 2;
    }
    KYMO_THREAD("main");
    flock_hatch();
    jobs_start();
    land_start();
    KYMO_FRAME("main");
    for (int frame = 0; frame < n_frames; frame++) {
        land_stream(frame * CAMERA_SPEED);
        flock_update(move_hawk(frame, frame == n_frames * 3 / 5));
        render(frame * CAMERA_SPEED);
        KYMO_FRAME("main");
    }
    land_stop();
    jobs_stop();
    if (argc > 2 && !save_screen(argv[2])) {
        perror(argv[2]);
        return 1;
    }
    return 0;
}
