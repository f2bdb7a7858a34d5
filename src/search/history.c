#include "search/history.h"

#include "base/number.h"
#include "search/csv_header.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int cannot_write(const char *path, int reason, starling_error *error)
{
    return reason == ENOMEM
               ? NO_MEMORY(error)
               : BAD_INPUT(error, "output.history: cannot write %s: %s", path, strerror(reason));
}

static void note(History *history, bool succeeded)
{
    if (!succeeded && !history->failure)
        history->failure = errno ? errno : EIO;
}

static void make_header(const Cost *cost, Text *header)
{
    csv_add_column(cost, "iteration", header);
    csv_add_column(cost, "evaluations", header);
    csv_add_column(cost, "seconds", header);
    csv_add_cost_columns(cost, header);
    if (cost->is_noisy)
        csv_add_column(cost, "cost_error", header);
    if (cost->constraint_count)
        csv_add_column(cost, "violation", header);
    csv_add_variable_columns(cost, header);
}

typedef struct Kept {
    off_t bytes;
    int64_t iteration; /* of the last row */
    bool is_foreign;
} Kept;

/* A spreadsheet may have rounded the cost. */
static bool is_row_of(const History *history, const char *row, const Outcome *outcome)
{
    double cells[4] = {0};
    for (int i = 0; row && i < COUNT_OF(cells); i++, row = strchr(row, ','))
        cells[i] = number_parse(row += i > 0, NULL);
    const double cost = cost_sign(history->cost) * outcome->best.cost;
    return cells[1] == (double)outcome->evaluations &&
           (isinf(cost) || fabs(cells[3] - cost) <= 1e-9 * fabs(cost));
}

static bool is_same_line(const char *line, const char *header)
{
    const size_t length = strcspn(line, "\r\n");
    return strncmp(line, header, length) == 0 && header[length] == '\n';
}

/* The header, and the whole rows that rise to the outcome's last whole iteration. Returns 0 or an
 * errno. */
static int find_kept(const History *history, const char *header, const Outcome *outcome, Kept *kept)
{
    struct stat about;
    if (stat(history->path, &about) != 0 || !S_ISREG(about.st_mode))
        return 0;
    FILE *file = fopen(history->path, "re");
    if (!file)
        return errno;
    const int64_t last = outcome_whole_iteration(outcome);
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length = 0;
    while (!kept->is_foreign && (!kept->bytes || kept->iteration < last) &&
           (length = getline(&line, &capacity, file)) > 0 && line[length - 1] == '\n') {
        const int64_t iteration = kept->bytes ? strtoll(line, NULL, 10) : -1;
        if (kept->bytes && (iteration <= kept->iteration || iteration > last))
            break;
        *kept = (Kept){kept->bytes + length, iteration,
                       kept->bytes
                           ? iteration == outcome->iteration && !is_row_of(history, line, outcome)
                           : !is_same_line(line, header)};
    }
    const int reason = length < 0 && !feof(file) ? errno : 0;
    free(line);
    fclose(file);
    return reason;
}

static int open_file(History *history, const char *header, Outcome *outcome, starling_error *error)
{
    const char *path = history->path;
    Kept kept = {.iteration = -1};
    const int reason = outcome->resumed_at < 0 ? 0 : find_kept(history, header, outcome, &kept);
    if (kept.is_foreign)
        return BAD_INPUT(error,
                         "output.history: %s is not that of the checkpoint's run. Move it away, "
                         "or choose another path",
                         path);
    if (reason || (kept.bytes && truncate(path, kept.bytes) != 0) ||
        !(history->file = fopen(path, kept.bytes ? "ae" : "we")))
        return cannot_write(path, reason ? reason : errno, error);
    if (kept.iteration < outcome->resumed_at - outcome->is_partial)
        text_format(&outcome->warnings,
                    "output.history: %s lacks iterations %" PRId64 " to %" PRId64 "\n", path,
                    kept.iteration + 1, outcome->resumed_at - outcome->is_partial);
    note(history, kept.bytes || fputs(header, history->file) >= 0);
    return 0;
}

int history_open(History *history, const char *path, const Cost *cost, Outcome *outcome,
                 starling_error *error)
{
    *history = (History){.path = path, .cost = cost, .score = {NAN, NAN}};
    if (!path)
        return 0;
    Text header = {0};
    make_header(cost, &header);
    const int status =
        header.failed ? NO_MEMORY(error) : open_file(history, header.data, outcome, error);
    text_free(&header);
    return status;
}

static void add_cell(History *history, double value)
{
    text_format(&history->point_text, ",%s",
                history->score.cost < INFINITY && !isnan(value) ? number_text(value).text : "");
}

void history_add(History *history, const Outcome *outcome)
{
    if (!history->file || history->failure)
        return;
    Text *text = &history->point_text;
    const Score best = outcome->best;
    if (best.cost != history->score.cost || best.violation != history->score.violation ||
        history->cost->is_noisy || history->cost->objective_count) {
        history->score = best;
        text->length = 0;
        add_cell(history, cost_sign(history->cost) * best.cost + 0.0);
        for (int i = 1; i < history->cost->objective_count; i++)
            add_cell(history, cost_sign(history->cost) * outcome->assessment.objectives[i] + 0.0);
        if (history->cost->is_noisy)
            add_cell(history, outcome->assessment.error);
        if (history->cost->constraint_count)
            add_cell(history, best.violation);
        for (int d = 0; d < history->cost->dimension; d++)
            add_cell(history, outcome->point[d]);
    }
    int64_t microseconds = llround(1e6 * outcome->seconds);
    note(history,
         !text->failed && fprintf(history->file, "%" PRId64 ",%" PRId64 ",%" PRId64 ".%06d%s\n",
                                  outcome->iteration, outcome->evaluations, microseconds / 1000000,
                                  (int)(microseconds % 1000000), text->data) > 0);
}

void history_flush(History *history, Text *warnings)
{
    if (history->file)
        note(history, fflush(history->file) == 0);
    if (history->failure && !history->has_warned)
        text_format(warnings, "output.history ends early (%s). The search goes on\n",
                    strerror(history->failure));
    history->has_warned = history->failure;
}

void history_sync(History *history)
{
    if (history->file)
        note(history, fdatasync(fileno(history->file)) == 0 || errno == EINVAL || errno == EROFS);
}

int history_close(History *history, starling_error *error)
{
    if (history->file)
        note(history, fclose(history->file) == 0);
    history->file = NULL;
    text_free(&history->point_text);
    return history->failure ? cannot_write(history->path, history->failure, error) : 0;
}
