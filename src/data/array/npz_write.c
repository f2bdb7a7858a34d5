#include "data/array/npz_write.h"

#include "config.h"

#ifndef HAVE_LIBZIP

int npz_check_writing(starling_error *error)
{
    return FAIL(error, STARLING_NO_RESOURCE, "this build has no libzip, so it cannot write .npz");
}

int npz_write(const starling_named_array *arrays, int count, const char *path,
              starling_error *error)
{
    (void)arrays, (void)count, (void)path;
    return npz_check_writing(error);
}

#else

#include "base/file.h"
#include "base/number.h"
#include "data/array/array.h"

#include <iconv.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

enum { PREAMBLE_BYTES = 10, ALIGNMENT = 64, CHARACTER_BYTES = 4 };

int npz_check_writing(starling_error *error)
{
    (void)error;
    return 0;
}

static void add_header(const starling_named_array *array, const char *code, Text *npy)
{
    text_add_bytes(npy, "\x93NUMPY\1\0\0", PREAMBLE_BYTES);
    text_format(npy, "{'descr': '<%s', 'fortran_order': False, 'shape': (", code);
    for (int axis = 0; axis < array->rank; axis++)
        text_format(npy, "%" PRId64 ", ", array->shape[axis]);
    text_add(npy, ")}");
    text_format(npy, "%*s\n", (int)(ALIGNMENT - 1 - npy->length % ALIGNMENT), "");
    const uint16_t length = (uint16_t)(npy->length - PREAMBLE_BYTES);
    if (!npy->failed)
        memcpy(npy->data + PREAMBLE_BYTES - sizeof length, &length, sizeof length);
}

/* NumPy pads every text to one number of UTF-32 characters, which their bytes are enough for. */
static void add_texts(const starling_named_array *array, int64_t count, Text *npy)
{
    const char *const *texts = array->data;
    int64_t longest = 1;
    for (int64_t i = 0; i < count; i++)
        longest = larger(longest, (int64_t)strlen(texts[i]));
    char code[24];
    snprintf(code, sizeof code, "U%" PRId64, longest);
    add_header(array, code, npy);
    const size_t bytes = (size_t)longest * CHARACTER_BYTES;
    char *wide = malloc(bytes);
    iconv_t converter = iconv_open("UTF-32LE", "UTF-8");
    const bool is_open = (intptr_t)converter != -1;
    npy->failed |= !wide || !is_open;
    for (int64_t i = 0; wide && !npy->failed && i < count; i++) {
        char *from = (char *)texts[i], *to = memset(wide, 0, bytes);
        iconv(converter, &from, &(size_t){strlen(from)}, &to, &(size_t){bytes});
        text_add_bytes(npy, wide, bytes);
    }
    if (is_open)
        iconv_close(converter);
    free(wide);
}

static void make_npy(const starling_named_array *array, Text *npy)
{
    const int64_t count = shape_elements(array->rank, array->shape);
    if (strcmp(array->type, "text") == 0) {
        add_texts(array, count, npy);
        return;
    }
    const long bytes = strtol(strpbrk(array->type, "123456789"), NULL, 10) / CHAR_BIT;
    char code[24];
    snprintf(code, sizeof code, "%c%ld", *array->type, bytes);
    add_header(array, code, npy);
    text_add_bytes(npy, array->data, (size_t)(count * bytes));
}

/* The archive takes over each member's bytes. */
static bool add_member(zip_t *archive, const starling_named_array *array)
{
    Text npy = {0}, name = {0};
    make_npy(array, &npy);
    text_format(&name, "%s.npy", array->name);
    zip_source_t *source =
        npy.failed || name.failed ? NULL : zip_source_buffer(archive, npy.data, npy.length, 1);
    const zip_int64_t index =
        source ? zip_file_add(archive, name.data, source, ZIP_FL_ENC_UTF_8) : -1;
    if (!source)
        text_free(&npy);
    else if (index < 0)
        zip_source_free(source);
    text_free(&name);
    return index >= 0 && !zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0);
}

/* Builds the archive in `buffer`. */
static bool build(const starling_named_array *arrays, int count, zip_source_t *buffer)
{
    zip_t *archive = zip_open_from_source(buffer, ZIP_TRUNCATE, NULL);
    if (!archive)
        return false;
    zip_source_keep(buffer);
    bool is_whole = true;
    for (int i = 0; is_whole && i < count; i++)
        is_whole = add_member(archive, &arrays[i]);
    if (is_whole && !zip_close(archive))
        return true;
    zip_discard(archive);
    return false;
}

int npz_write(const starling_named_array *arrays, int count, const char *path,
              starling_error *error)
{
    library_lock();
    zip_source_t *buffer = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_stat_t facts = {0};
    char *bytes = NULL;
    const bool is_built = buffer && build(arrays, count, buffer) &&
                          !zip_source_stat(buffer, &facts) && (bytes = malloc(facts.size)) &&
                          !zip_source_open(buffer) &&
                          zip_source_read(buffer, bytes, facts.size) == (zip_int64_t)facts.size;
    zip_source_free(buffer);
    library_unlock();
    const int status = is_built ? file_replace(path, bytes, facts.size, error) : NO_MEMORY(error);
    free(bytes);
    return status;
}

#endif
