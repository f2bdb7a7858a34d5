/* Whether a deployment's code has the kernels of the islands that its workload wants. The driver
 * reserves memory for their threads, so they are left out wherever they cannot be used. Every rank
 * takes part in these functions, and gets the same answer. */
#ifndef STARLING_RUNTIME_ISLAND_KERNELS_H
#define STARLING_RUNTIME_ISLAND_KERNELS_H

#include "runtime/deployment.h"

#define NO_ROOM_FOR_ISLANDS                                                                        \
    "a GPU has too little memory for islands, so the search is slower, and takes another path\n"

/* An island's thread reads all the rows by itself, so they must be few and quick. `rows` may be
 * NULL.
 */
static inline bool rows_suit_islands(const Dataset *rows, const IslandLayout *islands)
{
    enum { MOST_ROWS = 2048, MOST_OPERATIONS = 1 << 18 };
    return !rows || (dataset_rows(rows) <= MOST_ROWS &&
                     (double)dataset_rows(rows) * islands->operations <= MOST_OPERATIONS);
}

/* Whether the workload wants islands, and the active devices and the rows suit them. */
int island_kernels_suit(const Deployment *deployment, bool *suit, starling_error *error);

/* Gives the code the workload's islands if they suit and it `has_room`, and otherwise none. */
int island_kernels_choose(Deployment *deployment, bool has_room, starling_error *error);

#endif
