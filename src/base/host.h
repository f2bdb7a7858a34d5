/* How much memory the host has. Linux overcommits memory and kills a process that uses too much, so
 * a large need is compared with the limit before any of it is allocated. Thread safe. */
#ifndef STARLING_BASE_HOST_H
#define STARLING_BASE_HOST_H

#include "base/error.h"

/* The physical memory, or the limit of the process's control group if that is less. */
int64_t host_installed_bytes(void);

/* The least limit of the groups that the file `membership` lists and of their parents, under the
 * folder `mount`; INT64_MAX for none. Slurm and containers set these. */
int64_t host_group_limit(const char *membership, const char *mount);

/* Fails if a swarm of at least `bytes` would take over nine tenths of that memory. Call it before
 * allocating the swarm. */
int host_check_swarm(int64_t bytes, starling_error *error);

#endif
