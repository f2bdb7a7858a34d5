#include "base/hash.h"
#include "eval/problem.h"

#include <math.h>
#include <stdlib.h>

/* A total that selects less of the rows has a stratum of its own. */
static const double LEAST_COMMON_SHARE = 0.25;

/* A focus has so many times the rows that its total is the mean of. */
static const double FOCUS_WIDENING = 6;
static const double MOST_FOCUSED_SHARE = 0.4;

/* Of the room in a list, the share that a random number of rows is expected to take. */
static const double EXPECTED_FILLING = 0.9;

int compare_rows(const void *a, const void *b)
{
    const int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

int population_leader(const Population *population, int total)
{
    const Total *totals = population->cost->totals;
    if (!totals[total].where ||
        population->sizes[total] >= LEAST_COMMON_SHARE * (double)population->rows)
        return -1;
    int leader = 0;
    while (!totals[leader].where || strcmp(totals[leader].where, totals[total].where) != 0)
        leader++;
    return leader;
}

bool population_is_tail(const Population *population, int total)
{
    const Total *own = &population->cost->totals[total];
    return total_is_extreme(own) ||
           (total_is_ranked(own) &&
            tail_length(own, population->sizes[total]) <= longest_tail(population->capacity));
}

bool population_can_focus(const Population *population, int total)
{
    const Total *own = &population->cost->totals[total];
    return (own->reduction == STARLING_TOP_MEAN || own->reduction == STARLING_BOTTOM_MEAN) &&
           !population_is_tail(population, total) &&
           FOCUS_WIDENING * own->fraction <= MOST_FOCUSED_SHARE;
}

typedef struct Listing {
    Problem *problem;
    const void *point;
    StarlingRowFilter filters[MOST_TOTALS];
    int64_t *entries; /* room for each device's */
    int64_t counts[MOST_DEVICES];
} Listing;

static int list_own_rows(ActiveDevice *active, void *context, starling_error *error)
{
    Listing *listing = context;
    const Bands bands = problem_own_bands(listing->problem, active);
    const int64_t room = listing_room(listing->problem->layout);
    return bands.first == bands.end
               ? 0
               : row_lists_list(active->work, bands, listing->point, listing->filters,
                                listing->entries + active->index * room,
                                &listing->counts[active->index], error);
}

/* Leaves the entries of all the devices and ranks in `all`, or none if they are too many, as ties
 * at a floor can make them. Ranks with replicas may round differently, so the first speaks for all.
 */
static int list_all_rows(Listing *listing, int64_t *all, int64_t *count, starling_error *error)
{
    Problem *problem = listing->problem;
    Cluster *cluster = problem->pool->cluster;
    const int64_t room = listing_room(problem->layout);
    const bool takes_part = problem->deployment.plan.row_cluster || !cluster->link.rank;
    if (takes_part)
        TRY(problem_read_rows(problem, list_own_rows, listing, error));
    double total = 0;
    for (int i = 0; i < problem->deployment.count; i++)
        total += (double)listing->counts[i];
    TRY(cluster_sum(cluster, &total, error));
    if (total > (double)room)
        return 0;
    int64_t own = 0;
    for (int i = 0; i < problem->deployment.count; own += listing->counts[i++])
        memmove(listing->entries + own, listing->entries + i * room,
                (size_t)listing->counts[i] * sizeof *all);
    *count = (int64_t)total;
    return cluster_gather(cluster, 0, listing->entries, own * (int64_t)sizeof *all, all, error);
}

/* The filters' shares come as the numbers of rows that are expected above their floors. */
static int list_rows(Listing *listing, TotalRows *rows, starling_error *error)
{
    const Problem *problem = listing->problem;
    const int totals = problem->layout->total_count;
    const int64_t room = listing_room(problem->layout);
    int lists = 0;
    for (int total = 0; total < totals; total++)
        lists += listing->filters[total].share > 0;
    if (!lists)
        return 0;
    for (StarlingRowFilter *filter = listing->filters; filter < listing->filters + totals; filter++)
        if (filter->share > 0)
            filter->share = fmin(EXPECTED_FILLING * (double)room / lists / filter->share, 1);
    int64_t count = 0;
    rows->entries = malloc((size_t)room * sizeof(int64_t));
    listing->entries = malloc((size_t)(problem->deployment.count * room) * sizeof(int64_t));
    const int status = rows->entries && listing->entries
                           ? list_all_rows(listing, rows->entries, &count, error)
                           : NO_MEMORY(error);
    free(listing->entries);
    TRY(status);
    qsort(rows->entries, (size_t)count, sizeof(int64_t), compare_rows);
    for (int64_t *entry = rows->entries; entry < rows->entries + count; entry++) {
        const int64_t total = *entry >> STARLING_LISTED_ROW_BITS;
        if (!rows->counts[total]++)
            rows->lists[total] = entry;
        rows->sizes[total] = (double)rows->counts[total] / listing->filters[total].share;
        *entry -= total << STARLING_LISTED_ROW_BITS;
    }
    return 0;
}

int population_list(Problem *problem, Population *population, starling_error *error)
{
    const int64_t rows = deployment_rows(&problem->deployment);
    *population = (Population){problem->cost, problem->layout, problem->layout->total_count, rows,
                               .capacity = subset_capacity(problem->layout, rows)};
    memcpy(population->sizes, problem->programs->scan.values[ALL_ROWS].sizes,
           sizeof population->sizes);
    Listing listing = {.problem = problem};
    for (int total = 0; total < population->total_count; total++)
        if (population_leader(population, total) == total)
            listing.filters[total] = (StarlingRowFilter){population->sizes[total], -INFINITY};
    return list_rows(&listing, &population->selected, error);
}

/* Finds the value at the end of each focus. */
static int find_floors(Listing *listing, const Population *population, starling_error *error)
{
    Problem *problem = listing->problem;
    TotalValues widened = problem->programs->scan.values[ALL_ROWS];
    for (int total = 0; total < population->total_count; total++)
        widened.fractions[total] *= population_can_focus(population, total) ? FOCUS_WIDENING : 1;
    double cost = 0, *totals = calloc((size_t)problem->layout->given_count, sizeof *totals);
    Levels levels[MOST_TOTALS] = {0};
    const Request request = {.count = 1,
                             .points = listing->point,
                             .is_uncounted = true,
                             .is_untimed = true,
                             .costs = &cost,
                             .totals = totals,
                             .levels = levels,
                             .values = &widened};
    const int status = totals ? problem_evaluate(problem, &request, error) : NO_MEMORY(error);
    free(totals);
    for (int total = 0; total < population->total_count; total++)
        if (population_can_focus(population, total))
            listing->filters[total] =
                (StarlingRowFilter){levels[total].count, *levels[total].values};
    return status;
}

/* A focus that has lost most of its rows to ties at the floor is dropped. */
int population_focus(Problem *problem, Population *population, const void *point,
                     starling_error *error)
{
    const uint64_t hash =
        point ? hash_bytes(0, point, (size_t)point_bytes(problem->layout)) | 1 : 0;
    TotalRows *focused = &population->focused;
    if (hash == population->focus_hash)
        return 0;
    population->focus_hash = hash;
    free(focused->entries);
    *focused = (TotalRows){0};
    if (!point)
        return 0;
    Listing listing = {problem, .point = point};
    TRY(find_floors(&listing, population, error));
    TRY(list_rows(&listing, focused, error));
    for (int total = 0; total < population->total_count; total++)
        if (focused->sizes[total] < FOCUS_WIDENING / 2 * population->cost->totals[total].fraction *
                                        population->sizes[total])
            focused->counts[total] = 0;
    return 0;
}

void population_free(Population *population)
{
    free(population->selected.entries);
    free(population->focused.entries);
    *population = (Population){0};
}
