/* An algorithm in the unit box, which is asked for points and told their scores. */
#ifndef STARLING_METHODS_METHOD_H
#define STARLING_METHODS_METHOD_H

#include "methods/auto/auto.h"
#include "search/options.h"

typedef struct Method {
    /* Borrows what the options point to. Close the state even if this fails. */
    int (*open)(const AutoOptions *box, const SearchOptions *options, void **state,
                starling_error *error);
    void (*close)(void *state);
    /* As auto_ask and auto_tell, but only `auto` can cut a batch short. */
    int (*ask)(void *state, int64_t most, AutoBatch *batch, starling_error *error);
    void (*tell)(void *state, const AutoBatch *batch);
    /* The cost has changed a little, so the scores so far no longer hold. `best` was the best
     * point. */
    int (*forget)(void *state, const double *best, starling_error *error);
    /* The name of its own stop rule if that holds, or NULL. */
    const char *(*settled)(const void *state);
    /* As auto_serialize. */
    int (*serialize)(void *state, Codec *codec, starling_error *error);
} Method;

extern const Method AUTO_METHOD, CROWD_METHOD;

#endif
