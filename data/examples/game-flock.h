/* Starlings that keep together, keep apart and flee from a hawk. */
#pragma once

enum { SKY_WIDTH = 960, SKY_HEIGHT = 540, N_BIRDS = 6000 };

typedef struct {
    float x, y, dx, dy;
} Bird;

typedef struct {
    float x, y;
    float reach; /* birds this near notice it */
} Hawk;

void flock_hatch(void);
void flock_update(Hawk hawk);
const Bird *flock_get_birds(void);
