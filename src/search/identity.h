/* What a checkpoint belongs to, as facts: lines of a name, a tab and a hash. They are taken from
 * what the job means, and not from its spelling or the generated C, so that they stay the same in
 * later releases. So the hashes and the numbers of the enums that go into them must not change,
 * and a new fact must be left out where it has its default. */
#ifndef STARLING_SEARCH_IDENTITY_H
#define STARLING_SEARCH_IDENTITY_H

#include "eval/problem.h"
#include "search/options.h"

/* Reads all the data. `problem` is NULL where the caller evaluates the points. */
int identity_describe(const Cost *cost, const Layout *layout, Problem *problem,
                      const SearchOptions *options, Text *facts, starling_error *error);

/* Fails with the names of the facts that differ. */
int identity_compare(const Text *stored, const Text *present, starling_error *error);

#endif
