/* A job's document, and its parts as the lower layers want them. */
#ifndef STARLING_JOB_JOB_H
#define STARLING_JOB_JOB_H

#include "job/keys.h"
#include "runtime/pool.h"
#include "search/driver.h"

typedef struct LentArray LentArray;

struct starling_job {
    cJSON *root;
    char *path; /* of its file, or NULL */
    char *folder;
    LentArray *arrays;             /* see caller_data.h */
    const starling_plugin *plugin; /* the same */
    starling_limits limits;
    bool has_limits;
    /* These are set only in copies: that which ask and tell reads, and that of a pool's problem. */
    bool has_external_cost;
    const starling_function *function; /* gives that cost, or is NULL */
    int parallel; /* the default of cost.parallel, if that cost is made of calls */
    const cJSON *pool_keys;
};

/* Makes a public function's `error` usable inside the library. */
#define ACCEPT_NO_ERROR(error)                                                                     \
    starling_error ignored_error;                                                                  \
    if (!(error))                                                                                  \
    (error) = &ignored_error

/* Puts the job's file name before the message of a failure, and returns `status`. */
int job_blame(const starling_job *job, int status, starling_error *error);

/* Checks the keys. Every function below expects that. */
int job_check(const starling_job *job, starling_error *error);
/* The same for a use that needs only some of NEEDS_VARIABLES and NEEDS_COST. */
int job_check_parts(const starling_job *job, int needs, starling_error *error);

/* Gives the `path` of the file that `value` names, relative to the job's folder. Free it. */
int job_path(const starling_job *job, const char *value, char **path, starling_error *error);

/* A cost with all that it points to. */
typedef struct JobCost {
    Cost cost;
    cJSON *root;
    char *file, *cuda, *plugin;
} JobCost;

/* Reads the job's `variables`, `constants`, `tables`, `cost` and `constraints`. `rows` is NULL for
 * a job without them. Free the cost even if this fails. */
int job_cost(const starling_job *job, Dataset *rows, Precision precision, JobCost *cost,
             starling_error *error);
void job_cost_free(JobCost *cost);

/* Loads the job's plugin, if it has one. */
int job_plugin(const starling_job *job, const starling_plugin **entry, starling_error *error);

/* Refuses a point with a coordinate that its variable cannot take. */
int check_point(const Cost *cost, Precision precision, const double *point, starling_error *error);

/* Fills the cost's constants from the job's `constants`, which may be NULL, and borrows their
 * names. Free `cost->memory`. */
int job_constants(const cJSON *object, Precision precision, Cost *cost, starling_error *error);

/* Opens the headers of the rows, or gives NULL if the job has none. */
int job_rows(const starling_job *job, Dataset **rows, starling_error *error);

/* Adds `rows` to a document, with the counts of the selection in force, and returns that object. */
cJSON *job_add_rows(cJSON *root, const Dataset *rows);

/* Opens the headers of the job's `tables`, which may be NULL, for the cost to close. */
int job_tables(const starling_job *job, const cJSON *object, Cost *cost, starling_error *error);

/* Opens the header of one of those, which `node` describes. Close its data. */
int job_open_table(const starling_job *job, const cJSON *node, CostTable *table,
                   starling_error *error);

/* The job's `precision`, or else that in which its `rows`, which may be NULL, and its tables are
 * stored. */
Precision job_precision(const starling_job *job, const Dataset *rows);

/* As job_cost. If the job sets no `precision`, and the float32 in `*precision` would lose digits or
 * range, it changes that to float64, and the cost has the reason. */
int job_cost_widening(const starling_job *job, Dataset *rows, Precision *precision, JobCost *cost,
                      starling_error *error);

/* What is to be evaluated. Either pointer may be NULL. */
typedef struct JobWork {
    Dataset *rows;
    Precision precision;
    const Cost *cost;
} JobWork;

/* The devices that the job names, or else the default for its `work`: this rank's part of its
 * machine. */
int job_devices(const starling_job *job, JobWork work, const starling_cluster *cluster,
                DeviceList *devices, starling_error *error);

/* Reads the job's `memory`, and $STARLING_MEMORY_LIMIT. */
int job_memory(const starling_job *job, MemoryRules *rules, starling_error *error);

/* Adds `cards`, a plan's memory on each GPU, to a document. If it `is_running`, each also gets the
 * driver's own figure. */
void job_add_cards(cJSON *root, const Plan *plan, bool is_running);

/* Adds the rows that a device holds and streams to its entry in a document. */
void job_add_shard(cJSON *item, const Shard *shard);

/* Reads the job's `swarm` and `stop`, and its `output` if the search `writes`. Free the options
 * even if this fails. */
int job_search(const starling_job *job, bool writes, SearchOptions *options, starling_error *error);
void job_search_free(SearchOptions *options);

/* Starts the options afresh from `swarm` alone. */
int job_swarm(const starling_job *job, SearchOptions *options, starling_error *error);

/* Refuses a size that the budget or the start points do not suit. */
int job_check_size(const SearchOptions *options, starling_error *error);

/* job_search and then job_check_size, for a search at the job's own size. */
int job_sized_search(const starling_job *job, bool writes, SearchOptions *options,
                     starling_error *error);

/* Checks the options against the cost, which may be another job's, and gives the target its sign.
 */
int job_fit_search(const starling_job *job, const Cost *cost, const Layout *layout,
                   SearchOptions *options, starling_error *error);

/* swarm.size times swarm.runs. */
int64_t job_batch_size(const starling_job *job);

/* Whether its algorithm asks for derivatives. */
bool job_uses_derivatives(const starling_job *job);

/* The coordinates of a point, over all of the job's variables. */
int64_t job_dimension(const starling_job *job);

/* Whether a variable is per group. Until the rows are open, job_dimension counts such a one as 1.
 */
bool job_has_groups(const starling_job *job);

#endif
