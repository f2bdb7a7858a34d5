/* Starling: particle swarm optimisation on CPUs and GPUs.
 *
 * A job describes the work. A pool owns devices and the data on them. A problem is a compiled
 * cost on a pool, and any number of searches can run on it. starling_run does all of this at once.
 *
 * Functions that can fail return a starling_status, and describe the failure in `error` unless it
 * is NULL. The library never prints or exits. It handles the signals of faults while a device is
 * open, as docs/reliability.md says. Freeing or closing NULL is fine. One thread at a time may use
 * a pool and its problems; different pools are independent. A pool does not survive fork. */
#ifndef STARLING_H
#define STARLING_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STARLING_API __attribute__((visibility("default")))

/* The values are also the program's exit statuses. */
typedef enum starling_status {
    STARLING_OK = 0,
    STARLING_BAD_INPUT = 2,     /* a bad job, data file or cost */
    STARLING_NO_RESOURCE = 3,   /* no such device, or too little memory */
    STARLING_DEVICE_FAILED = 4, /* a device failed, or a cost crashed or hung */
    STARLING_NO_SOLUTION = 5    /* no point had a finite cost, or none was feasible */
} starling_status;

typedef struct starling_error {
    int status;
    char message[8188];
} starling_error;

typedef struct starling_job starling_job;
typedef struct starling_pool starling_pool;
typedef struct starling_problem starling_problem;
typedef struct starling_result starling_result;

/* The library's version, such as "0.1.0". */
STARLING_API const char *starling_version(void);

/* Frees a JSON text that the library returned through a `char **`. */
STARLING_API void starling_free(char *text);

/* ---- Jobs. Their syntax is checked when they are read, their keys when they are used. ---- */

/* Reads a job file. Paths in it are relative to the file. */
STARLING_API int starling_job_read(const char *path, starling_job **job, starling_error *error);

/* Reads a job from JSON text. Paths in it are relative to `folder`, or to the working folder if
 * that is NULL. */
STARLING_API int starling_job_parse(const char *json, const char *folder, starling_job **job,
                                    starling_error *error);

/* Sets the key at a dotted path, such as "swarm.size" or "variables.0.max", to a JSON value or a
 * bare string. "null" removes the key. */
STARLING_API int starling_job_set(starling_job *job, const char *key, const char *value,
                                  starling_error *error);

/* An array in the caller's memory. Besides numbers, its `type` may be one of these:
 *   "string"           `const char *` to UTF-8, where NULL and "" are missing
 *   "S8", "U8"         texts of that many UTF-8 bytes or UTF-32 characters, padded with NULs
 *   "datetime64[ns]"   int64_t ticks since 1970-01-01 UTC, in any of NumPy's units. Those
 *                      of dates that had a time zone are "datetime64[ns, UTC]"
 *   "timedelta64[s]"   int64_t ticks of a duration
 *   "nullable_int64"   int64_t
 * In the last three, INT64_MIN is a missing value. Text is for the job's "where", and dates and
 * durations need a "time_unit". */
typedef struct starling_loan {
    const void *data; /* the element whose indices are all 0 */
    const char *type; /* "float64", "float32", "float16", "complex128", "complex64", "bool", or one
                         from "int8_t" to "uint64_t" */
    int rank;
    const int64_t *shape;
    const int64_t *strides; /* bytes from one index to the next, of any sign; NULL for C order */
    int row_axes;           /* the leading axes that count the rows; 0 for the default of 1 */
    const void *imaginary;  /* NULL, or a complex array's imaginary parts. `data` then has the real
                               ones, and `type` and `strides` are those of each part */
} starling_loan;

/* Sets "rows.NAME" or "tables.NAME" to an array. The description is copied, but not the numbers.
 * They are never written, and must stay as they are while the job is in use, and until every pool
 * and problem made from it is gone. An array in C order and in the job's precision is not copied on
 * the host. A pool keeps a table on its devices until it is lent anew. */
STARLING_API int starling_job_lend(starling_job *job, const char *key, const starling_loan *loan,
                                   starling_error *error);

/* Sets `cost.plugin` to one in the calling program, which must outlive the job and its problems.
 * Its `scratch_bytes` and `own_bytes` are set as keys. See starling/plugin.h. */
struct starling_plugin;
STARLING_API int starling_job_plugin(starling_job *job, const struct starling_plugin *plugin,
                                     starling_error *error);

/* Stop rules as MATLAB's particleswarm has them, on the best point of all runs. */
typedef struct starling_limits {
    double target; /* the best feasible cost is below this; -INFINITY for none */
    /* In the last `stall_iterations`, it has fallen by less than tolerance * max(1, |cost|). A
     * tolerance of 0 turns this rule off. */
    int64_t stall_iterations;
    double tolerance;
    int64_t iterations;   /* INT64_MAX for none */
    double seconds;       /* INFINITY for none */
    double stall_seconds; /* without any fall of the cost; INFINITY for none */
} starling_limits;

/* Makes the job's searches apply these rules besides its `stop` or its default rules, or with NULL
 * no longer. They are copied. A checkpoint does not hold them: stalls and seconds count from the
 * resume. With cost.maximize they apply to the negated cost. */
STARLING_API int starling_job_limit(starling_job *job, const starling_limits *limits,
                                    starling_error *error);

STARLING_API void starling_job_free(starling_job *job);

/* Every job key with its meaning, as a Markdown table. */
STARLING_API int starling_job_keys(char **text, starling_error *error);

/* The same as a JSON Schema, which a job can name under "$schema" for an editor. */
STARLING_API int starling_job_schema(char **json, starling_error *error);

/* ---- Searching ---- */

/* The state of a search. Later versions may add fields at the end. Valid during the call only. */
typedef struct starling_progress {
    int64_t iteration;   /* 0 is the first evaluation of the swarm */
    int64_t evaluations; /* so far */
    double best_cost;    /* infinite until a finite cost is found */
    double seconds;      /* since the search began */
    double seconds_left; /* an upper estimate, or negative if no stop rule gives one */
    double row_fraction; /* below 1 while the swarm searches on a sample of the rows */
    int device_count;
    const char *const *device_names;
    const int64_t *device_particles; /* each device's share of the latest iteration; if the rows are
                                        spread, of them */
    const char *notice; /* NULL, or a sentence such as why it waits or why a checkpoint was not
                           written. The fields above are then not set */
    int is_loading;     /* with a notice, five times a second once a load has taken a second.
                           `seconds` is then the load's */
    int64_t loaded_bytes, load_bytes; /* so far and in all. While files are parsed or unpacked, the
                                         second is 0 and the first counts what the process read */
    double violation;                 /* of the best point */
    const double *best_point;         /* NULL until a finite cost is found */
    int64_t dimension;                /* of that point */
    int is_wrecked; /* with a notice: a cost has failed within the C library, and may have left it
                       so that the call never returns */
    int64_t stalled_iterations; /* since the best point last improved, or since a resume */
    const char *stop;           /* the result's `stop` if a rule holds, or else NULL */
    int is_partial;             /* of an asker or of calls: the iteration is not complete */
    int64_t problems;           /* with `each`, of which `iteration` are done; otherwise 0 */
    int parallel;               /* with cost.command or starling_run_calls; otherwise 0 */
} starling_progress;

/* Called on the caller's thread after each iteration, or after each burst of iterations when the
 * swarm lives on one device. With `parallel` it is also called after each batch, and many times a
 * second during one. A return other than 0 ends the search with its best point so far, or
 * ends a wait or a load with STARLING_NO_RESOURCE. Of the pool's functions it may use only
 * starling_pool_call, _queue and _wait. */
typedef int (*starling_progress_function)(const starling_progress *progress, void *context);

/* Opens the job's devices, loads its data, searches, and gives everything back. `progress` may be
 * NULL. A search that has begun leaves a result even if it fails, so free `*result` in any case. */
STARLING_API int starling_run(const starling_job *job, starling_progress_function progress,
                              void *context, starling_result **result, starling_error *error);

/* The best point's cost; infinite if no cost was finite. With cost.noisy it is a mean, and with
 * cost.objectives the first of those. */
STARLING_API double starling_result_cost(const starling_result *result);

/* By how much that point misses the constraints; 0 if it is feasible. */
STARLING_API double starling_result_violation(const starling_result *result);

/* The best point, owned by the result; NULL if no cost was finite. `dimension` may be NULL. */
STARLING_API const double *starling_result_point(const starling_result *result, int64_t *dimension);

/* The standard error of that mean; NaN without cost.noisy, or with only one draw. */
STARLING_API double starling_result_cost_error(const starling_result *result);

/* The number of points on the Pareto front; 0 without cost.objectives. Points to their coordinates
 * and to their objectives, each one point after another and owned by the result. `objectives` gets
 * their number, and may be NULL. */
STARLING_API int64_t starling_result_front(const starling_result *result, const double **points,
                                           const double **costs, int *objectives);

/* The whole result as `starling run --json` prints it, owned by the result. */
STARLING_API const char *starling_result_json(const starling_result *result);

/* Draws the result as one HTML file that works offline. */
STARLING_API int starling_result_report(const starling_result *result, const char *html_path,
                                        starling_error *error);

/* An array of a result, in C order. */
typedef struct starling_named_array {
    const char *name;
    /* "float32", "float64", "int64", "uint64", "uint32" or "uint8"; or "text", whose elements are
     * pointers to UTF-8 */
    const char *type;
    int rank;
    const int64_t *shape;
    const void *data;
} starling_named_array;

/* The answers of a job with `each`, owned by the result: an array for each variable, its standard
 * errors as NAME_error, `cost`, `status`, `evaluations`, and the groups of `each.by`. Without
 * `each` there are none. With it there is no best point, and the cost above is infinite. */
STARLING_API const starling_named_array *starling_result_arrays(const starling_result *result,
                                                                int *count);

/* Writes those arrays as output.arrays does. */
STARLING_API int starling_result_write_arrays(const starling_result *result, const char *npz_path,
                                              starling_error *error);

STARLING_API void starling_result_free(starling_result *result);

/* ---- Searching with a cost that the caller evaluates ---- */

typedef struct starling_asker starling_asker;

/* Reads the job's `variables`, `precision`, `swarm`, `stop`, `output`, `cost.maximize`,
 * `cost.noisy` and a count in `cost.objectives`. The job needs no other part of a cost. Its
 * `constraints`, if it has any, are compiled for the CPU with its `constants`, its `tables` and,
 * for those that are functions, its `cost.file` or `cost.source`. */
STARLING_API int starling_asker_open(const starling_job *job, starling_asker **asker,
                                     starling_error *error);

/* Constraints that the caller evaluates: `count` values of a point, each of which must be from its
 * `lower` to its `upper`. Either may be infinite. Where they are equal, points are moved onto that
 * equality before they are given out, which takes many calls, and it holds within
 * swarm.equality_tolerance times max(1, |lower|). */
typedef struct starling_constraints {
    int count; /* at most a million */
    const double *lower, *upper;
    /* Writes the values of each of `point_count` points in turn. It is called within
     * starling_asker_open_constrained and starling_ask, on their thread, with points in the bounds.
     * While points are being moved, `equalities_only` is set, and the other values are not read. A
     * return other than 0 ends the search as "interrupted", and fails that call with
     * STARLING_BAD_INPUT. */
    int (*evaluate)(const double *points, int64_t point_count, int equalities_only, double *values,
                    void *context);
    void *context;
} starling_constraints;

/* As starling_asker_open, with those constraints besides the job's. The description is copied.
 * `constraints` may be NULL. */
STARLING_API int starling_asker_open_constrained(const starling_job *job,
                                                 const starling_constraints *constraints,
                                                 starling_asker **asker, starling_error *error);

STARLING_API void starling_asker_close(starling_asker *asker);

/* The next iteration's points, one after another and owned by the asker. There are none once a stop
 * rule holds. Until they are told, it gives the same ones again. */
STARLING_API int starling_ask(starling_asker *asker, const double **points, int64_t *count,
                              starling_error *error);

/* Takes their costs, or each one's objectives in turn, and, unless that is NULL, by how much each
 * misses constraints that the asker does not know of. */
STARLING_API int starling_tell(starling_asker *asker, const double *costs, const double *violations,
                               starling_error *error);

/* The state after the latest tell, owned by the asker and valid until its next call. */
STARLING_API const starling_progress *starling_asker_progress(starling_asker *asker);

/* Between a tell and the next ask, writes each particle's best point and its cost, and their
 * number, which is at most swarm.size times swarm.runs. The points are as they were before they
 * were moved onto any constraint. `auto` has no lasting particles, and gives the best point of each
 * run. With `points` NULL, it gives only the number of points to make room for. */
STARLING_API int starling_asker_bests(starling_asker *asker, double *points, double *costs,
                                      int64_t *count, starling_error *error);

/* The result so far. As with starling_run, free it in any case. */
STARLING_API int starling_asker_result(const starling_asker *asker, starling_result **result,
                                       starling_error *error);

/* ---- A function of the caller's ---- */

typedef struct starling_function {
    int residuals; /* that it gives for a point, which makes the job a fit; or 0 if it gives the
                      cost or the objectives */
    /* Writes the values of each of `count` points in turn. It is called on the thread of
     * starling_run_function, with points in the bounds. A return other than 0 ends the search as
     * "interrupted". */
    int (*evaluate)(const double *points, int64_t count, double *values, void *context);
    void *context;
} starling_function;

/* As starling_run, with `function` as the cost. It reads the job as starling_asker_open does, and
 * also `cost.loss`, `cost.loss_scale`, `cost.absolute_sigma` and `cost.likelihood`. Unlike ask and
 * tell, it gives errors and intervals. `constraints` may be NULL. */
STARLING_API int starling_run_function(const starling_job *job, const starling_function *function,
                                       const starling_constraints *constraints,
                                       starling_progress_function progress, void *context,
                                       starling_result **result, starling_error *error);

/* A slow function of the caller's, whose calls run side by side and end in any order. These three
 * are called on the thread of starling_run_calls. To end the search, use the progress function. */
typedef struct starling_calls {
    int residuals; /* as in starling_function */
    /* Starts a call, and returns at once. `slot` is below cost.parallel, and has no other call.
     * `point` lasts until this returns. */
    void (*start)(int slot, const double *point, void *context);
    /* Waits about `seconds` at most for a call to end. Returns its slot, or -1 if none has. It
     * writes that call's `values`, or if the call has failed points `*failure` to the reason, which
     * must last until the next of these functions is called. */
    int (*wait)(double seconds, double *values, const char **failure, void *context);
    /* Ends a call that is late or no longer wanted, which `wait` must then not return. Returns
     * NULL, or what it has printed, which must last as long. */
    const char *(*cancel)(int slot, void *context);
    void *context;
} starling_calls;

/* As starling_run_function, for such calls. It also reads `cost.parallel` and
 * `cost.deadline_seconds`, and treats the calls as those of a cost.command. */
STARLING_API int starling_run_calls(const starling_job *job, const starling_calls *calls,
                                    const starling_constraints *constraints,
                                    starling_progress_function progress, void *context,
                                    starling_result **result, starling_error *error);

/* ---- Loading once and searching often ---- */

/* Finds the job's `devices`, opens the headers of its `rows`, and fixes `precision` and `memory`.
 * Devices are taken and arrays loaded when they are first needed. Arrays stay while there is room.
 */
STARLING_API int starling_pool_open(const starling_job *job, starling_pool **pool,
                                    starling_error *error);

/* Gives everything back at once. Free the pool's problems first. */
STARLING_API void starling_pool_close(starling_pool *pool);

/* Gives back the GPUs and all memory on the devices, once queued tasks are done. The pool and its
 * problems stay valid, and take what they need again when they are next used. */
STARLING_API void starling_pool_release(starling_pool *pool);

/* Sets a function, or NULL, to hear of the pool's loads, and of its waits outside a search. It must
 * not use the pool. The function given to starling_search hears of no load. */
STARLING_API void starling_pool_watch(starling_pool *pool, starling_progress_function progress,
                                      void *context);

/* Takes the devices now, with the `count` named arrays and any that earlier calls named. */
STARLING_API int starling_pool_acquire(starling_pool *pool, const char *const *names, int count,
                                       starling_error *error);

/* Compiles the job's `variables`, `constants`, `tables`, `cost` and `constraints` against the
 * pool's data. */
STARLING_API int starling_problem_create(starling_pool *pool, const starling_job *job,
                                         starling_problem **problem, starling_error *error);

STARLING_API void starling_problem_free(starling_problem *problem);

/* The number of coordinates of a point. */
STARLING_API int64_t starling_problem_dimension(const starling_problem *problem);

/* The costs of `count` points that follow each other in `points`, split across the devices. */
STARLING_API int starling_evaluate(starling_problem *problem, const double *points, int64_t count,
                                   double *costs, starling_error *error);

/* Searches by the job's `swarm`, `stop` and `output`. Otherwise as starling_run. */
STARLING_API int starling_search(starling_problem *problem, const starling_job *job,
                                 starling_progress_function progress, void *context,
                                 starling_result **result, starling_error *error);

/* ---- Your own work on a device's thread ---- */

/* Valid during a task only. Later versions may add fields at the end. */
typedef struct starling_worker {
    int device; /* its place in the pool */
    const char *name;
    int cuda_ordinal;        /* -1 for a CPU */
    void *stream;            /* the device's cudaStream_t; NULL for a CPU */
    int64_t first_row, rows; /* those that are on the device */
    int real_bytes;          /* of floating data: 4 or 8 */
} starling_worker;

/* Runs with the device's CUDA context current, and must not call the pool. To fail, it returns a
 * status other than 0, and may write `error->message`. */
typedef int (*starling_task)(const starling_worker *worker, void *context, starling_error *error);

/* The device's address of `first_row` of an array, in C order; NULL if the array is not there. */
STARLING_API const void *starling_worker_array(const starling_worker *worker, const char *name);

STARLING_API int starling_pool_device_count(const starling_pool *pool);

/* Runs a task after the device's queued ones, and waits for it and for the device's stream. */
STARLING_API int starling_pool_call(starling_pool *pool, int device, starling_task task,
                                    void *context, starling_error *error);

/* Queues a task and returns. A device runs its tasks in order, ahead of any later evaluation. After
 * one fails, the device's others are skipped until a call or a wait has returned that failure. */
STARLING_API int starling_pool_queue(starling_pool *pool, int device, starling_task task,
                                     void *context, starling_error *error);

/* Waits for every device's tasks and stream, and returns the first failure. */
STARLING_API int starling_pool_wait(starling_pool *pool, starling_error *error);

/* ---- Several processes, as in starling-mpi ---- */

typedef struct starling_cluster {
    int rank, size;
    int local_rank, local_size; /* among the ranks of this machine */
    /* `all` has sizes[r] bytes for each rank r in turn, and this rank's are in place. Fills in the
     * others, as MPI_Allgatherv does, and returns 0. Called on the caller's thread. */
    int (*gather)(void *all, const int *sizes, void *context);
    void *context;
} starling_cluster;

/* As starling_run, called by every rank with the same job. Rank 0 writes the output, and all get
 * the result or the same error. A rank that has no job passes NULL, with the reason in `error`. */
STARLING_API int starling_run_cluster(const starling_job *job, const starling_cluster *cluster,
                                      starling_progress_function progress, void *context,
                                      starling_result **result, starling_error *error);

/* ---- The other commands. Each gives the JSON that the program prints with --json. ---- */

/* The cost and totals at one point of `dimension` coordinates. */
STARLING_API int starling_eval(const starling_job *job, const double *point, int64_t dimension,
                               char **json, starling_error *error);

/* The same, with a function that hears of waits and loads. */
STARLING_API int starling_eval_watched(const starling_job *job, const double *point,
                                       int64_t dimension, starling_progress_function progress,
                                       void *context, char **json, starling_error *error);

/* The same, with the gradients of the cost and the constraints. */
STARLING_API int starling_eval_gradient(const starling_job *job, const double *point,
                                        int64_t dimension, starling_progress_function progress,
                                        void *context, char **json, starling_error *error);

/* Validates the job, compiles its cost and predicts its memory. Needs no GPU. */
STARLING_API int starling_check(const starling_job *job, char **json, starling_error *error);

/* The same, and evaluates `count` random points on the CPU and on a GPU. Differences are findings,
 * not failures. Without a GPU it gives STARLING_NO_RESOURCE. `progress` hears of waits and loads.
 */
STARLING_API int starling_compare(const starling_job *job, int64_t count,
                                  starling_progress_function progress, void *context, char **json,
                                  starling_error *error);

/* The arrays or columns of a data file, without loading them. */
STARLING_API int starling_inspect(const char *path, char **json, starling_error *error);

/* Writes a job at `path`, which ends in .json, and a cost file of the same name with .c; or with
 * `path` NULL, job.json and cost.c. They use the file `data` unless that is NULL. If either exists,
 * nothing is written. */
STARLING_API int starling_init(const char *data, const char *path, char **json,
                               starling_error *error);

/* The devices of this machine. */
STARLING_API int starling_devices(char **json, starling_error *error);

/* Compares the swarm sizes and device sets under the job's `bench` key on one data load. */
STARLING_API int starling_bench(const starling_job *job, starling_progress_function progress,
                                void *context, char **json, starling_error *error);

/* Draws the saved JSON of a run or a benchmark as one HTML file that works offline. */
STARLING_API int starling_report(const char *result_path, const char *html_path, char **json,
                                 starling_error *error);

#ifdef __cplusplus
}
#endif

#endif
