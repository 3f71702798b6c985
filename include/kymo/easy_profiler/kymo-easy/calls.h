/* The functions of libkymo-easy, which its C++ headers call. Not for direct use. */
#ifndef KYMO_EASY_CALLS_H
#define KYMO_EASY_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#if defined __has_attribute
#if __has_attribute(noplt)
#define KYMO_EASY_HOT_ __attribute__((noplt))
#endif
#endif
#ifndef KYMO_EASY_HOT_
#define KYMO_EASY_HOT_
#endif

typedef struct KymoEasySite KymoEasySite;

/* The first three are easy_profiler's types of block. */
enum { KYMO_EASY_EVENT, KYMO_EASY_BLOCK, KYMO_EASY_NUMBER };

/* Its types of value. */
enum {
    KYMO_EASY_BOOL,
    KYMO_EASY_CHAR,
    KYMO_EASY_INT8, /* each unsigned type follows its signed one */
    KYMO_EASY_INT16 = 4,
    KYMO_EASY_INT32 = 6,
    KYMO_EASY_INT64 = 8,
    KYMO_EASY_FLOAT = 10,
    KYMO_EASY_DOUBLE,
    KYMO_EASY_STRING
};

typedef struct {
    const char *id;   /* what makes two sites one, or NULL for all the rest */
    const char *name; /* or NULL if each block brings its own */
    const char *file;
    int line;
    uint32_t color;
    uint8_t type, status;
    bool hides_while_off; /* a block that begins without capture hides those inside it */
} KymoEasyDescription;

/* Sites last as long as the process. NULL without room, which the calls below count as a loss. */
KymoEasySite *kymo_easy_site(const KymoEasyDescription *about);

/* Where these take a name, NULL or "" means the site's own. */

/* Returns the block's depth. owner, which may be NULL, is only compared. */
KYMO_EASY_HOT_ uint32_t kymo_easy_begin(KymoEasySite *handle, const char *name, const void *owner);
/* Does nothing if kymo_easy_end_innermost() has ended that block. */
KYMO_EASY_HOT_ void kymo_easy_end(const void *owner, uint32_t depth);
KYMO_EASY_HOT_ void kymo_easy_end_innermost(void);

void kymo_easy_event(KymoEasySite *handle, const char *name);
void kymo_easy_store_block(KymoEasySite *handle, const char *name, uint64_t begin_ns,
                           uint64_t end_ns);

/* A site of type KYMO_EASY_NUMBER takes one number, and one of KYMO_EASY_EVENT anything. */
void kymo_easy_value(KymoEasySite *handle, uint8_t type, const void *items, size_t count);

const char *kymo_easy_name_thread(const char *name);
bool kymo_easy_is_main_thread(void);

typedef enum { KYMO_EASY_LAST, KYMO_EASY_MAX, KYMO_EASY_MEAN } KymoEasyFrameFigure;
uint64_t kymo_easy_frame_ns(bool of_main_thread, KymoEasyFrameFigure figure);
uint64_t kymo_easy_now_ns(void);

/* Says that the program turns capture on by itself, so that it starts off. */
bool kymo_easy_expect_control(void);
void kymo_easy_set_capture(bool on);
bool kymo_easy_get_capture(void);
uint32_t kymo_easy_dump(const char *path);

void kymo_easy_set_listening(bool on);
bool kymo_easy_get_listening(void);

void kymo_easy_set_switches(bool on);
bool kymo_easy_get_switches(void);

/* These are only remembered. */
void kymo_easy_set_low_priority(bool on);
bool kymo_easy_get_low_priority(void);
void kymo_easy_set_log(const char *path);
const char *kymo_easy_get_log(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
