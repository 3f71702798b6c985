/* What a descriptor records. <kymo/kymo.h> includes this. */
#ifndef KYMO_MODE_H
#define KYMO_MODE_H

/* Each is a sum of KYMO_MODE_OFF, KYMO_MODE_FORCED and KYMO_MODE_WITHOUT_CHILDREN. */
typedef enum {
    KYMO_MODE_ON = 0,
    KYMO_MODE_OFF = 1,              /* what is inside it is still recorded */
    KYMO_MODE_FORCED = 2,           /* on, even inside a block that hides its children */
    KYMO_MODE_WITHOUT_CHILDREN = 4, /* on, and hides all inside it that is not forced */
    KYMO_MODE_OFF_WITH_CHILDREN = 5,
    KYMO_MODE_FORCED_WITHOUT_CHILDREN = 6
} KymoMode;

#endif
