/* The records that come fastest, in the cases that need no thought. */
#pragma once

#include "sdk/recorder/nesting.h"

/* Takes them into the draft, and returns the first word that it leaves to the general reader. */
const guint64 *kymo_take_usual_records(KymoNesting *nesting, const guint64 *word,
                                       const guint64 *end, guint64 base);
