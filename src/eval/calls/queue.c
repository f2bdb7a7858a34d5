#include "eval/calls/queue.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/number.h"

#include <stdio.h>

/* A cost that fails in three quarters of the box gets past these in 997 of 1,000 searches. */
enum { FIRST_CALLS = 20 };

enum { SHOWN_FAILURES = 3, SHOWN_COORDINATES = 8, LONGEST_FAILURE = 1024 };

/* Between two polls. Ranks hear of each other's calls only then. */
static const double POLL_SECONDS = 0.05, POLL_SECONDS_OF_RANKS = 0.002;

static const double DEADLINE_OVER_LONGEST = 100, LEAST_DEADLINE = 60;

typedef enum CallState { CALL_WAITING, CALL_RUNNING, CALL_ENDED } CallState;

typedef struct Call {
    CallState state;
    double started_at;
    double numbers[]; /* the point, and then the values */
} Call;

typedef struct CallList {
    Call **calls;
    int64_t count, capacity;
} CallList;

/* What a rank tells the others of a call that has ended. */
typedef struct CallEnd {
    int slot;
    bool is_late;
    double seconds;
    char failure[LONGEST_FAILURE]; /* empty if there was none */
    double values[];
} CallEnd;

struct CallQueue {
    const Cost *cost;
    starling_calls calls;
    Cluster *cluster;
    CallWatcher watcher;
    CallList asked, upcoming, recalled;
    Call **slots; /* NULL where one is free. Slot s belongs to rank s % size */
    char *ends;   /* room for one from each rank */
    bool is_abandoned;
    int64_t taken;
    double longest_seconds; /* of a call that gave values; 0 before the first */
    CallCounts counts;
    Text failures;
};

static size_t point_size(const CallQueue *queue)
{
    return (size_t)queue->cost->dimension * sizeof(double);
}

static size_t values_size(const CallQueue *queue)
{
    return (size_t)cost_value_count(queue->cost) * sizeof(double);
}

static void clear_values(const CallQueue *queue, double *values)
{
    for (int i = 0; i < cost_value_count(queue->cost); i++)
        values[i] = NAN;
}

static size_t end_size(const CallQueue *queue)
{
    return sizeof(CallEnd) + values_size(queue);
}

static CallEnd *end_at(const CallQueue *queue, int index)
{
    return (CallEnd *)(queue->ends + (size_t)index * end_size(queue));
}

/* ---- The lists ---- */

/* `call` may be NULL for lack of memory. The list must have room. */
static int append(CallList *list, Call *call, starling_error *error)
{
    if (!call)
        return NO_MEMORY(error);
    list->calls[list->count++] = call;
    return 0;
}

static int reserve_one(CallList *list, starling_error *error)
{
    return list_reserve(&list->calls, &list->capacity, list->count + 1, sizeof(Call *))
               ? 0
               : NO_MEMORY(error);
}

static void remove_calls(CallList *list, int64_t first, int64_t count)
{
    list->count -= count;
    memmove(list->calls + first, list->calls + first + count,
            (size_t)(list->count - first) * sizeof(Call *));
}

/* Takes the first call at `point` out of the list. NULL if there is none. */
static Call *extract(const CallQueue *queue, CallList *list, const double *point)
{
    for (int64_t i = 0; i < list->count; i++) {
        Call *call = list->calls[i];
        if (memcmp(call->numbers, point, point_size(queue)) == 0) {
            remove_calls(list, i, 1);
            return call;
        }
    }
    return NULL;
}

static Call *find_state(const CallList *list, CallState state)
{
    for (int64_t i = 0; i < list->count; i++)
        if (list->calls[i]->state == state)
            return list->calls[i];
    return NULL;
}

static Call *new_call(const CallQueue *queue, const double *point)
{
    Call *call = calloc(1, sizeof *call + point_size(queue) + values_size(queue));
    if (!call)
        return NULL;
    memcpy(call->numbers, point, point_size(queue));
    clear_values(queue, call->numbers + queue->cost->dimension);
    return call;
}

int call_queue_recall(CallQueue *queue, const double *numbers, starling_error *error)
{
    TRY(reserve_one(&queue->recalled, error));
    Call *call = new_call(queue, numbers);
    TRY(append(&queue->recalled, call, error));
    memcpy(call->numbers, numbers, point_size(queue) + values_size(queue));
    call->state = CALL_ENDED;
    return 0;
}

int call_queue_add(CallQueue *queue, const double *point, bool is_upcoming, starling_error *error)
{
    CallList *list = is_upcoming ? &queue->upcoming : &queue->asked;
    TRY(reserve_one(list, error));
    Call *call = is_upcoming ? NULL : extract(queue, &queue->upcoming, point);
    if (!call && (call = extract(queue, &queue->recalled, point)))
        queue->counts.recalled++;
    return append(list, call ? call : new_call(queue, point), error);
}

/* ---- The slots ---- */

static void start_calls(CallQueue *queue)
{
    const starling_cluster *link = &queue->cluster->link;
    for (int slot = 0; slot < queue->cost->parallel; slot++) {
        if (queue->slots[slot])
            continue;
        Call *call = find_state(&queue->asked, CALL_WAITING);
        if (!call && !(call = find_state(&queue->upcoming, CALL_WAITING)))
            return;
        queue->slots[slot] = call;
        call->state = CALL_RUNNING;
        call->started_at = clock_seconds();
        if (slot % link->size == link->rank)
            queue->calls.start(slot / link->size, call->numbers, queue->calls.context);
    }
}

void call_queue_cancel(CallQueue *queue)
{
    const starling_cluster *link = &queue->cluster->link;
    for (int slot = 0; slot < queue->cost->parallel; slot++) {
        if (queue->slots[slot] && slot % link->size == link->rank)
            queue->calls.cancel(slot / link->size, queue->calls.context);
        queue->slots[slot] = NULL;
    }
}

static double deadline_of(const CallQueue *queue)
{
    if (queue->cost->deadline_seconds)
        return queue->cost->deadline_seconds;
    return queue->longest_seconds
               ? fmax(DEADLINE_OVER_LONGEST * queue->longest_seconds, LEAST_DEADLINE)
               : INFINITY;
}

/* Returns whether one of this rank's calls was past its deadline. */
static bool end_late_call(const CallQueue *queue, CallEnd *end)
{
    const starling_cluster *link = &queue->cluster->link;
    const double deadline = deadline_of(queue), now = clock_seconds();
    for (int slot = link->rank; slot < queue->cost->parallel; slot += link->size) {
        if (!queue->slots[slot] || now - queue->slots[slot]->started_at <= deadline)
            continue;
        const char *printed = queue->calls.cancel(slot / link->size, queue->calls.context);
        *end = (CallEnd){slot, .is_late = true};
        snprintf(end->failure, sizeof end->failure, "it passed its deadline of %s s%s%s",
                 number_text(ceil(1e3 * deadline) / 1e3).text, printed ? ". " : "",
                 printed ? printed : "");
        return true;
    }
    return false;
}

/* Waits for one of this rank's calls. */
static int wait_for_own(const CallQueue *queue, double seconds, CallEnd *end, bool *has_ended,
                        starling_error *error)
{
    const starling_cluster *link = &queue->cluster->link;
    const char *failure = NULL;
    clear_values(queue, end->values);
    const int own = queue->calls.wait(seconds, end->values, &failure, queue->calls.context);
    if (own < 0) {
        *has_ended = end_late_call(queue, end);
        return 0;
    }
    const int64_t slot = (int64_t)own * link->size + link->rank;
    if (slot >= queue->cost->parallel || !queue->slots[slot])
        return BAD_INPUT(error, "the caller's `wait` returned slot %d, which has no call", own);
    *end = (CallEnd){(int)slot, .seconds = 0};
    if (failure)
        snprintf(end->failure, sizeof end->failure, "%s", *failure ? failure : "it failed");
    *has_ended = true;
    return 0;
}

static void note_failure(CallQueue *queue, const Call *call, const CallEnd *end)
{
    const Cost *cost = queue->cost;
    Text *text = &queue->failures;
    queue->counts.late += end->is_late;
    if (queue->counts.failed++ >= SHOWN_FAILURES)
        return;
    for (int d = 0; d < smaller(cost->dimension, SHOWN_COORDINATES); d++) {
        text_add(text, d ? ", " : "at ");
        variable_add_name(variable_at(cost, d), d, text);
        text_format(text, " = %s", number_text(call->numbers[d]).text);
    }
    text_format(text, "%s: %s\n", cost->dimension > SHOWN_COORDINATES ? ", ..." : "", end->failure);
}

static void take_end(CallQueue *queue, const CallEnd *end)
{
    Call *call = queue->slots[end->slot];
    queue->slots[end->slot] = NULL;
    call->state = CALL_ENDED;
    queue->counts.ended++;
    queue->counts.busy_seconds += end->seconds;
    if (*end->failure) {
        note_failure(queue, call, end);
    } else {
        memcpy(call->numbers + queue->cost->dimension, end->values, values_size(queue));
        queue->longest_seconds = fmax(queue->longest_seconds, end->seconds);
    }
    if (queue->watcher.record)
        queue->watcher.record(queue->watcher.context, call->numbers, *end->failure);
}

/* Each rank waits for one of its calls. Gives the number that have `ended` on all of them. */
static int exchange_ends(CallQueue *queue, double seconds, int *ended, starling_error *error)
{
    Cluster *cluster = queue->cluster;
    CallEnd *own = end_at(queue, cluster->link.size);
    bool has_ended = false;
    TRY(wait_for_own(queue, seconds, own, &has_ended, error));
    if (has_ended)
        own->seconds = clock_seconds() - queue->slots[own->slot]->started_at;
    TRY(cluster_gather(cluster, 0, own, has_ended ? (int64_t)end_size(queue) : 0, queue->ends,
                       error));
    *ended = 0;
    for (int rank = 0; rank < cluster->link.size; rank++)
        *ended += cluster->headers[rank].bytes > 0;
    for (int i = 0; i < *ended; i++)
        take_end(queue, end_at(queue, i));
    return 0;
}

int call_queue_abandon(CallQueue *queue, starling_error *error)
{
    for (int ended = !queue->is_abandoned; ended;)
        TRY(exchange_ends(queue, 0, &ended, error));
    call_queue_cancel(queue);
    queue->is_abandoned = true;
    return 0;
}

/* Calls that fail at once may outrun those that succeed, so the first that were started count. */
static int check_first_calls(const CallQueue *queue, starling_error *error)
{
    const CallCounts *counts = &queue->counts;
    if (queue->taken < FIRST_CALLS || counts->failed < counts->ended ||
        counts->failed < FIRST_CALLS)
        return 0;
    const Text *failures = &queue->failures;
    TRY(text_status(failures, error));
    return BAD_INPUT(error, "the first %d calls of the cost all failed:\n%.*s%s", FIRST_CALLS,
                     (int)failures->length - 1, failures->data,
                     queue->cost->command
                         ? "\nA call runs in an empty folder. It finds a file beside the job if "
                           "that is a word of its own in the command, or in $STARLING_JOB_FOLDER"
                         : "");
}

static int wait_for_call(CallQueue *queue, const Call *call, starling_error *error)
{
    const double seconds = queue->cluster->link.size > 1 ? POLL_SECONDS_OF_RANKS : POLL_SECONDS;
    while (!queue->is_abandoned) {
        start_calls(queue);
        if (call->state == CALL_ENDED)
            return 0;
        bool must_stop = false;
        TRY(exchange_ends(queue, seconds, &(int){0}, error));
        if (queue->watcher.poll)
            TRY(queue->watcher.poll(queue->watcher.context, &must_stop, error));
        if (must_stop)
            TRY(call_queue_abandon(queue, error));
    }
    return 0;
}

int call_queue_take(CallQueue *queue, int64_t count, double *values, starling_error *error)
{
    for (int64_t i = 0; i < count; i++) {
        Call *call = queue->asked.calls[0];
        TRY(wait_for_call(queue, call, error));
        memcpy(values + i * cost_value_count(queue->cost), call->numbers + queue->cost->dimension,
               values_size(queue));
        queue->counts.abandoned += call->state != CALL_ENDED;
        remove_calls(&queue->asked, 0, 1);
        free(call);
        queue->taken++;
        if (!queue->is_abandoned)
            TRY(check_first_calls(queue, error));
    }
    return 0;
}

/* ---- The rest ---- */

bool call_queue_is_abandoned(const CallQueue *queue)
{
    return queue->is_abandoned;
}

bool call_queue_has_untaken(const CallQueue *queue)
{
    return find_state(&queue->upcoming, CALL_ENDED);
}

CallCounts call_queue_counts(const CallQueue *queue)
{
    return queue->counts;
}

const char *call_queue_failures(const CallQueue *queue)
{
    return text_string(&queue->failures);
}

void call_queue_watch(CallQueue *queue, CallWatcher watcher)
{
    queue->watcher = watcher;
}

static void close_queue(void *opened)
{
    CallQueue *queue = opened;
    CallList *const lists[] = {&queue->asked, &queue->upcoming, &queue->recalled};
    call_queue_cancel(queue);
    for (int i = 0; i < COUNT_OF(lists); i++) {
        for (int64_t k = 0; k < lists[i]->count; k++)
            free(lists[i]->calls[k]);
        free(lists[i]->calls);
    }
    text_free(&queue->failures);
}

int call_queue_open(const Cost *cost, starling_calls calls, Cluster *cluster, Allocations *memory,
                    CallQueue **queue, starling_error *error)
{
    CallQueue made = {cost, calls, cluster,
                      .slots = calloc_in(memory, (size_t)cost->parallel, sizeof(Call *))};
    made.ends = calloc_in(memory, (size_t)cluster->link.size + 1, end_size(&made));
    TRY(allocations_status(memory, error));
    if (!(*queue = calloc_owner_in(memory, sizeof made, close_queue)))
        return NO_MEMORY(error);
    **queue = made;
    return 0;
}
