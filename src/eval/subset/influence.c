/* Finds the rows that are worth pinning, from the cells of one pass over all the rows; see
 * starling_rank_row. */
#include "eval/problem.h"
#include "eval/select/quickselect.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Beside the rows at the end of a tail, it takes one in THINNING of those that come next. They lie
 * about other peaks, which the next point may raise. */
enum { LEAST_AT_END = 512, NEAR_END = 1 << 14, THINNING = 16 };

/* A score is far out if it is this many times the usual one. That is the median of the cells' best,
 * or else the score that one row in ROWS_AN_UNUSUAL has. */
enum { OUTLYING_FACTOR = 16, ROWS_AN_UNUSUAL = 32 };

/* A sum of fewer rows is whole in every subset. */
enum { LEAST_SUMMED = 512 };

typedef struct Ranking {
    Problem *problem;
    RowQuery *query;
    int points;
    int64_t length; /* of one device's cells */
    StarlingRowList list;
    int64_t *cells; /* of each device or rank, and in the end the first of all */
} Ranking;

static int rank_own_rows(ActiveDevice *active, void *context, starling_error *error)
{
    const Ranking *ranking = context;
    const Bands bands = problem_own_bands(ranking->problem, active);
    return bands.first == bands.end
               ? 0
               : row_lists_rank(active->work, bands, ranking->query->points, ranking->points,
                                ranking->list, ranking->cells + active->index * ranking->length,
                                error);
}

static void merge_cells(const Ranking *ranking, int copies)
{
    for (int copy = 1; copy < copies; copy++)
        for (int64_t i = 0; i < ranking->length; i++)
            ranking->cells[i] =
                larger(ranking->cells[i], ranking->cells[copy * ranking->length + i]);
}

static int fill_cells(Ranking *ranking, starling_error *error)
{
    Problem *problem = ranking->problem;
    Cluster *cluster = problem->deployment.plan.row_cluster;
    TRY(problem_read_rows(problem, rank_own_rows, ranking, error));
    merge_cells(ranking, problem->deployment.count);
    if (!cluster)
        return 0;
    const int64_t bytes = ranking->length * (int64_t)sizeof *ranking->cells;
    int64_t *own = ranking->cells + cluster->link.rank * ranking->length;
    memmove(own, ranking->cells, (size_t)bytes);
    TRY(cluster_gather(cluster, 0, own, bytes, ranking->cells, error));
    merge_cells(ranking, cluster->link.size);
    return 0;
}

/* One table of cells. Its keys are those that are not empty, with the cell in place of the turn. */
typedef struct Table {
    const int64_t *cells;
    int64_t *keys, count;
} Table;

static const int64_t LOW_BITS = (INT64_C(1) << STARLING_RANK_ROW_BITS) - 1;

static void read_table(Table *table)
{
    table->count = 0;
    for (int64_t cell = 0; cell < STARLING_RANK_CELLS; cell++)
        if (table->cells[cell])
            table->keys[table->count++] = (table->cells[cell] & ~LOW_BITS) | cell;
}

/* Of a score that is not negative. */
static double score_in(int64_t key)
{
    const int64_t bits = ((key & ~LOW_BITS) - (INT64_C(1) << 62)) * 2;
    double score = 0;
    memcpy(&score, &bits, sizeof score);
    return score;
}

static void add_row(RowQuery *query, const Table *table, int64_t key)
{
    const int64_t cell = key & LOW_BITS, turn = table->cells[cell] & LOW_BITS;
    const int64_t shift = turn * query->salt % STARLING_RANK_CELLS;
    query->rows[query->count++] =
        turn * STARLING_RANK_CELLS + (cell - shift + STARLING_RANK_CELLS) % STARLING_RANK_CELLS;
}

static void pick_tail(RowQuery *query, const Table *table, double length, int most)
{
    const int64_t at_end =
        smaller(smaller(LEAST_AT_END + (int64_t)(1.5 * length), most - most / 4), table->count);
    const int64_t near =
        smaller(at_end + smaller(NEAR_END, (most - at_end) * THINNING), table->count);
    select_highest(table->keys, table->count, near);
    select_highest(table->keys, near, at_end);
    for (int64_t i = 0; i < near; i += i < at_end ? 1 : THINNING)
        add_row(query, table, table->keys[i]);
}

static void pick_outlying(RowQuery *query, const Table *table, double size, int most)
{
    const int64_t usual = larger(smaller((int64_t)size / ROWS_AN_UNUSUAL, table->count / 2), 1);
    select_highest(table->keys, table->count, usual);
    const double least = query->influence == ANY_CHANGED
                             ? 0
                             : fmin(OUTLYING_FACTOR * score_in(table->keys[usual - 1]), DBL_MAX);
    const int64_t count = smaller(most, table->count);
    select_highest(table->keys, table->count, count);
    for (int64_t i = 0; i < count; i++)
        if (score_in(table->keys[i]) > least)
            add_row(query, table, table->keys[i]);
}

static bool is_picked_from(const Ranking *ranking, int point, int total)
{
    const Population *population = &ranking->problem->subsets.population;
    if (ranking->query->influence == IN_TAILS)
        return population_is_tail(population, total);
    if (ranking->query->influence == ANY_CHANGED)
        return point && total == ranking->query->total;
    return population->cost->totals[total].reduction <= STARLING_MEAN &&
           population->sizes[total] >= LEAST_SUMMED;
}

static int count_tables(const Ranking *ranking)
{
    const int totals = ranking->problem->layout->total_count;
    int count = 0;
    for (int i = 0; i < ranking->points * totals; i++)
        count += is_picked_from(ranking, i / totals, i % totals);
    return count;
}

/* The tables share the query's room equally. */
static void pick_rows(const Ranking *ranking, int tables, Table table)
{
    const Population *population = &ranking->problem->subsets.population;
    RowQuery *query = ranking->query;
    const int most = query->most / tables, totals = population->total_count;
    for (int i = 0; most && i < ranking->points * totals; i++) {
        const Total *total = &population->cost->totals[i % totals];
        const double size = population->sizes[i % totals];
        if (!is_picked_from(ranking, i / totals, i % totals))
            continue;
        table.cells = ranking->cells + (int64_t)i * STARLING_RANK_CELLS;
        read_table(&table);
        if (query->influence == IN_TAILS)
            pick_tail(query, &table, total_is_ranked(total) ? tail_length(total, size) : 0, most);
        else
            pick_outlying(query, &table, size, most);
    }
}

/* The kernels have negated a bottom mean's values already. */
static StarlingRowList scoring_of(const Problem *problem, const RowQuery *query)
{
    StarlingRowList list = {.salt = query->salt,
                            .magnitudes = query->influence == IN_TAILS ? 0 : ~0U};
    for (int i = 0; i < problem->cost->total_count; i++) {
        const Total *total = &problem->cost->totals[i];
        list.negated |=
            (unsigned)(total->reduction == STARLING_MIN ||
                       (total->reduction == STARLING_QUANTILE && total->fraction <= 0.5))
            << i;
    }
    return list;
}

/* Ranks with replicas may round differently, so all take the rows that the first has found. */
static int share_rows(Cluster *cluster, RowQuery *query, starling_error *error)
{
    const int64_t bytes = cluster->link.rank ? 0 : query->count * (int64_t)sizeof *query->rows;
    TRY(cluster_gather(cluster, query->count, query->rows, bytes, query->rows, error));
    query->count = (int)cluster->headers[0].value;
    return 0;
}

int subsets_find_rows(Problem *problem, RowQuery *query, starling_error *error)
{
    Cluster *cluster = problem->pool->cluster;
    const int points = query->influence == IN_TAILS ? 1 : 2;
    const int64_t copies = larger(problem->deployment.count,
                                  problem->deployment.plan.row_cluster ? cluster->link.size : 1);
    Ranking ranking = {problem, query, points, points * rank_cells(problem->layout),
                       .list = scoring_of(problem, query)};
    query->count = 0;
    problem->partitioner.usage[0].evaluations += cluster->link.rank ? 0 : points;
    const int tables = count_tables(&ranking);
    if (!tables)
        return 0;
    ranking.cells =
        calloc((size_t)(copies * ranking.length + STARLING_RANK_CELLS), sizeof *ranking.cells);
    const int status = ranking.cells ? fill_cells(&ranking, error) : NO_MEMORY(error);
    if (!status)
        pick_rows(&ranking, tables, (Table){.keys = ranking.cells + copies * ranking.length});
    free(ranking.cells);
    return status ? status : share_rows(cluster, query, error);
}
