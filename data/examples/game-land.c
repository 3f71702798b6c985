#include "game-land.h"

#include "game-flock.h"
#include "queue.h"

#include <kymo/kymo.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { TILE_WIDTH = 256, TILE_HEIGHT = 135, ROWS = SKY_HEIGHT / TILE_HEIGHT, COLUMNS = 8 };

typedef enum { TILE_EMPTY, TILE_ASKED, TILE_MADE, TILE_SHOWN } TileState;

typedef struct {
    _Atomic TileState state;
    int column, row;
    uint8_t shades[TILE_HEIGHT][TILE_WIDTH];
} Tile;

static Tile tiles[COLUMNS][ROWS];
static Queue asked = QUEUE_INITIALIZER;
static pthread_t loader;

static void make_hills(Tile *tile)
{
    KYMO_FUNCTION();
    for (int y = 0; y < TILE_HEIGHT; y++) {
        for (int x = 0; x < TILE_WIDTH; x++) {
            float east = (float)(tile->column * TILE_WIDTH + x), height = 0;
            float south = (float)(tile->row * TILE_HEIGHT + y);
            for (int size = 4; size <= 256; size *= 2)
                height += (float)size * sinf(east / (float)size + sinf(south / (float)size));
            tile->shades[y][x] = (uint8_t)(128 + height / 5);
        }
    }
}

static void *load(void *unused)
{
    KYMO_THREAD("loader");
    for (Tile *tile; (tile = queue_pop(&asked)) != NULL;) {
        KYMO_BLOCK("make tile");
        KYMO_FLOW_IN(tile);
        make_hills(tile);
        KYMO_SPAN_ARG("load tile", tile, "size", sizeof tile->shades, .unit = "bytes");
        KYMO_FLOW_OUT(tile);
        tile->state = TILE_MADE;
    }
    return NULL;
}

void land_start(void)
{
    if (pthread_create(&loader, NULL, load, NULL) != 0)
        abort();
}

/* The span, and the flows to the loader and back, all have the tile's address for their id. */
static void ask_for_tile(Tile *tile, int column, int row)
{
    KYMO_FUNCTION();
    char name[32];
    snprintf(name, sizeof name, "hills %d,%d", column, row);
    tile->column = column;
    tile->row = row;
    tile->state = TILE_ASKED;
    KYMO_SPAN_BEGIN("load tile", tile, .color = 0x33b5a6);
    KYMO_SPAN_TEXT("load tile", tile, name);
    KYMO_FLOW_OUT(tile);
    queue_push(&asked, tile);
}

static void show_tile(Tile *tile)
{
    KYMO_FUNCTION();
    KYMO_FLOW_IN(tile);
    tile->state = TILE_SHOWN;
    KYMO_SPAN_END("load tile", tile);
}

void land_stream(int camera_x)
{
    KYMO_FUNCTION();
    int first = camera_x / TILE_WIDTH, loading = 0;
    for (int column = first; column < first + COLUMNS; column++) {
        for (int row = 0; row < ROWS; row++) {
            Tile *tile = &tiles[column % COLUMNS][row];
            TileState state = tile->state;
            if (state == TILE_MADE)
                show_tile(tile);
            else if (state == TILE_ASKED)
                loading++;
            else if ((state == TILE_EMPTY || tile->column != column) && loading++ < ROWS)
                ask_for_tile(tile, column, row);
        }
    }
    KYMO_COUNTER("tiles to load", loading);
}

uint8_t land_at(int x, int y)
{
    const Tile *tile = &tiles[x / TILE_WIDTH % COLUMNS][y / TILE_HEIGHT];
    return tile->state == TILE_SHOWN ? tile->shades[y % TILE_HEIGHT][x % TILE_WIDTH] : 0;
}

void land_stop(void)
{
    queue_close(&asked);
    pthread_join(loader, NULL);
}
