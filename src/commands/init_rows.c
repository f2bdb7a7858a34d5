#include "commands/init_rows.h"

#include "base/json.h"
#include "base/number.h"
#include "base/unicode.h"
#include "commands/data_file.h"
#include "compile/cost_file/cost_file.h"
#include "compile/cost_file/tokens.h"
#include "data/text/headers.h"

#include <stdio.h>
#include <string.h>

enum { MOST_ROW_ELEMENTS = 1024, LARGEST_QUICK_ARRAY = 64 << 20, SUFFIX_BYTES = 8 };

static bool is_offered(const Offer *offer, const char *name)
{
    for (int i = 0; i < offer->count; i++)
        if (strcmp(offer->names[i], name) == 0)
            return true;
    return false;
}

/* Whether the name is a keyword, a type or a macro in a cost file, or could be one. */
static bool is_taken(const char *name)
{
    static const char *const PREFIXES[] = {"M_", "FLT_", "DBL_", "INT_", "HUGE_", "STARLING_"};
    for (int i = 0; i < COUNT_OF(PREFIXES); i++)
        if (strncmp(name, PREFIXES[i], strlen(PREFIXES[i])) == 0)
            return true;
    return cost_file_reserves(name) ||
           token_in(token_at(name), " PI asm linux static_assert typeof unix ");
}

/* Adds the identifier that is closest to `wanted`: "Signal (V)" becomes Signal_V. */
static const char *add_name(Offer *offer, const char *wanted, size_t length)
{
    char *name = offer->names[offer->count], *end = name;
    const char *limit = name + OFFERED_NAME_BYTES - SUFFIX_BYTES;
    for (const char *c = wanted; c < wanted + length && end < limit; c++) {
        const bool is_digit = *c >= '0' && *c <= '9';
        if (is_digit && end == name)
            end = stpcpy(end, "column");
        if (is_digit || (*c != '_' && text_name_length(c)))
            *end++ = *c;
        else if (end > name && end[-1] != '_')
            *end++ = '_';
    }
    end -= end > name && end[-1] == '_';
    end = stpcpy(end, end == name ? "column" : "");
    if (is_taken(name))
        end = stpcpy(end, "_");
    for (int copy = 2; is_offered(offer, name); copy++)
        snprintf(end, SUFFIX_BYTES - 2, "_%d", copy % 100);
    return offer->names[offer->count++];
}

/* Leaves the source's object open. */
static void start_source(Offer *offer, const char *name, const char *written)
{
    text_format(&offer->json, "%s\n    \"%s\": {\"file\": ", offer->json.length ? "}," : "{", name);
    json_quote(&offer->json, written);
}

/* Of a wide table, the first columns and the last. */
static int offer_table(const Table *table, const char *written, Offer *offer, starling_error *error)
{
    int last = table->width - 1;
    while (last >= 0 && table->holds_text[last])
        last--;
    if (last < 0)
        return BAD_INPUT(error, "%s: has no column of numbers", table->input->path);
    bool has_own_names = true;
    for (int i = 0; i <= last; i++) {
        if (table->holds_text[i] || (offer->count == MOST_OFFERED - 1 && i < last))
            continue;
        const char *header = table->headers[i], *name = add_name(offer, header, strlen(header));
        has_own_names &= headers_is_usable(table, i) && strcmp(name, header) == 0;
        start_source(offer, name, written);
        text_add(&offer->json, ", \"column\": ");
        if (*header && !table->is_repeated[i])
            json_quote(&offer->json, header);
        else
            text_format(&offer->json, "%d", i + 1);
    }
    text_add(&offer->json, "}\n  }");
    if (has_own_names) {
        text_free(&offer->json);
        json_quote(&offer->json, written);
    }
    return 0;
}

/* A job is read as UTF-8, so it can name no array in another encoding. */
static bool has_rows(const Grid *grid)
{
    return !grid->refusal && grid->bytes > grid_element_bytes(grid) &&
           (!grid->name || unicode_is_valid(grid->name));
}

static int shared_axes(const Grid *a, const Grid *b)
{
    int axes = 0;
    while (axes < a->rank && axes < b->rank && a->shape[axes] == b->shape[axes])
        axes++;
    return axes;
}

/* A volume that has a mask beside it is a row for each voxel, and no row is very long. */
static int choose_row_axes(const Archive *archive, const Grid *chief)
{
    if (chief->rank == 1 || grid_is_matlab_vector(chief))
        return 1;
    int axes = 1;
    for (const Grid *grid = archive->grids; grid < archive->grids + archive->count; grid++)
        if (grid != chief && has_rows(grid) && shared_axes(grid, chief) == grid->rank)
            axes = (int)larger(axes, grid->rank);
    int64_t elements = 1;
    for (int axis = chief->rank - 1; axis >= axes; axis--)
        if ((elements *= chief->shape[axis]) > MOST_ROW_ELEMENTS)
            return axis + 1;
    return axes;
}

static bool lines_up(Grid *grid, Grid *chief, int axes)
{
    GridRows own, wanted;
    starling_error unused;
    return has_rows(grid) && (axes == 1 || shared_axes(grid, chief) >= axes) &&
           !grid_rows(grid, axes, &own, &unused) && !grid_rows(chief, axes, &wanted, &unused) &&
           own.count == wanted.count;
}

static void offer_grid(const Grid *grid, int axes, const char *written, Offer *offer)
{
    const char *path = grid->name ? grid->name : written, *slash = strrchr(path, '/');
    const char *base = slash ? slash + 1 : path;
    start_source(offer, add_name(offer, base, grid->name ? strlen(base) : strcspn(base, ".")),
                 written);
    if (grid->name) {
        text_add(&offer->json, ", \"variable\": ");
        json_quote(&offer->json, grid->name);
    }
    if (axes > 1)
        text_format(&offer->json, ", \"row_axes\": %d", axes);
    offer->is_slow |= grid->bytes > LARGEST_QUICK_ARRAY;
}

/* The largest array, and those that have its rows. */
static int offer_arrays(const Archive *archive, const char *written, Offer *offer,
                        starling_error *error)
{
    Grid *chief = NULL, *end = archive->grids + archive->count;
    for (Grid *grid = archive->grids; grid < end; grid++)
        if (has_rows(grid) && (!chief || grid->bytes > chief->bytes))
            chief = grid;
    if (!chief)
        return BAD_INPUT(error,
                         "%s: has no readable array of several numbers. `starling inspect` says "
                         "what it has",
                         archive->input->path);
    const int axes = choose_row_axes(archive, chief);
    for (Grid *grid = archive->grids; grid < end; grid++)
        if (offer->count + (grid < chief) < MOST_OFFERED && lines_up(grid, chief, axes))
            offer_grid(grid, axes, written, offer);
    text_add(&offer->json, "}\n  }");
    return 0;
}

int init_rows(const char *path, const char *written, Offer *offer, starling_error *error)
{
    DataFile file;
    int status = data_file_open(path, &file, error);
    if (!status)
        status = file.table.width ? offer_table(&file.table, written, offer, error)
                                  : offer_arrays(&file.archive, written, offer, error);
    data_file_close(&file);
    return status ? status : text_status(&offer->json, error);
}
