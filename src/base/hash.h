/* A fast 64-bit hash, which is not cryptographic. Checkpoints store its values, so it must not
 * change. */
#ifndef STARLING_BASE_HASH_H
#define STARLING_BASE_HASH_H

#include <stdint.h>
#include <string.h>

/* Mixes one `word` into `hash`. */
static inline uint64_t hash_step(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

/* The hash of `length` bytes. To hash several things, pass one's hash as the next one's `seed`. */
static inline uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t length)
{
    uint64_t hash = hash_step(seed, length), word = 0;
    const char *next = bytes;
    for (; length >= sizeof word; length -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_step(hash, word);
    }
    for (; length; length--)
        hash = hash_step(hash, (unsigned char)*next++);
    return hash;
}

#endif
