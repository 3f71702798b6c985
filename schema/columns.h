/* Arrays of integers, laid out so that zstd has few bytes to look at and finds them alike. */
#pragma once

#include "schema/packing.h"

void kymo_pack_column16(KymoPacker *packer, const guint16 *values, gsize count);
void kymo_pack_column32(KymoPacker *packer, const guint32 *values, gsize count);
void kymo_pack_column64(KymoPacker *packer, const guint64 *values, gsize count);

void kymo_unpack_column16(KymoUnpacker *unpacker, guint16 *values, gsize count);
void kymo_unpack_column32(KymoUnpacker *unpacker, guint32 *values, gsize count);
void kymo_unpack_column64(KymoUnpacker *unpacker, guint64 *values, gsize count);
