/* The land under the birds, made a tile at a time on another thread as the camera moves. */
#pragma once

#include <stdint.h>

void land_start(void);

/* Asks for the tiles that will soon be seen, and takes those that are ready. */
void land_stream(int camera_x);

/* The brightness of the land; 0 where it is not loaded yet. */
uint8_t land_at(int x, int y);

void land_stop(void);
