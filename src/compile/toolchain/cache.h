/* Compiled kernels on disk, in $STARLING_CACHE, $XDG_CACHE_HOME/starling or ~/.cache/starling.
 *
 * An entry holds its whole key and a checksum, so a collision or a damaged file is only a miss.
 * Entries appear by rename, so runs may share the folder. They are code, so a folder or an entry
 * that anyone else owns or can write to is not used, nor is another user's link to the folder.
 * Nothing here fails: without a cache, the kernel is compiled. */
#ifndef STARLING_COMPILE_TOOLCHAIN_CACHE_H
#define STARLING_COMPILE_TOOLCHAIN_CACHE_H

#include "base/text.h"

/* Fills the empty `binary` and returns true if the cache has `key`. On a miss it stays empty. */
bool cache_find(const Text *key, Text *binary);

/* Stores `binary` under `key`, and evicts the least recently used entry if there are too many. */
void cache_store(const Text *key, const Text *binary);

#endif
