#include "search/checkpoint/journal.h"

#include "base/file.h"
#include "base/hash.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static const char HEADER[16] = {'S', 'T', 'A', 'R', 'C', 'A', 'L', 'L', 1};

int journal_open(Journal *journal, const char *checkpoint_path, const Text *facts, bool resumes,
                 size_t number_bytes, starling_error *error)
{
    *journal =
        (Journal){NULL, hash_bytes(0, facts->data, facts->length), .number_bytes = number_bytes};
    if (asprintf(&journal->path, "%s.calls", checkpoint_path) < 0) {
        journal->path = NULL;
        return NO_MEMORY(error);
    }
    if (!resumes)
        unlink(journal->path);
    return 0;
}

static void close_file(Journal *journal)
{
    if (journal->file)
        fclose(journal->file);
    journal->file = NULL;
}

void journal_close(Journal *journal)
{
    close_file(journal);
    free(journal->path);
    text_free(&journal->unwritten);
}

/* A kill may have torn the last record. Any that fails its checksum is left out. */
static void select_records(const Journal *journal, const Text *content, int64_t evaluations,
                           Text *selected, Text *kept)
{
    const size_t checked = sizeof evaluations + journal->number_bytes,
                 size = checked + sizeof(uint64_t);
    if (content->length < sizeof HEADER || memcmp(content->data, HEADER, sizeof HEADER) != 0)
        return;
    for (size_t at = sizeof HEADER; at + size <= content->length; at += size) {
        const char *record = content->data + at;
        const uint64_t checksum = hash_bytes(journal->key, record, checked);
        int64_t ended_at = 0;
        memcpy(&ended_at, record, sizeof ended_at);
        if (ended_at < evaluations || memcmp(record + checked, &checksum, sizeof checksum) != 0)
            continue;
        text_add_bytes(selected, record, size);
        if (kept)
            text_add_bytes(kept, record + sizeof ended_at, journal->number_bytes);
    }
}

int journal_trim(Journal *journal, int64_t evaluations, Text *kept, starling_error *error)
{
    if (access(journal->path, F_OK) != 0)
        return 0;
    close_file(journal);
    Text content = {0}, selected = {0};
    int status = file_read(journal->path, INT64_MAX, &content, error);
    text_add_bytes(&selected, HEADER, sizeof HEADER);
    select_records(journal, &content, evaluations, &selected, kept);
    if (!status)
        status = text_status(&selected, error);
    if (!status)
        status = file_replace(journal->path, selected.data, selected.length, error);
    text_free(&content);
    text_free(&selected);
    return status;
}

static bool write_records(Journal *journal)
{
    const Text *records = &journal->unwritten;
    if (!journal->file && !(journal->file = fopen(journal->path, "ae")))
        return false;
    return (ftell(journal->file) > 0 || fwrite(HEADER, sizeof HEADER, 1, journal->file)) &&
           fwrite(records->data, records->length, 1, journal->file) && fflush(journal->file) == 0;
}

int journal_add(Journal *journal, int64_t evaluations, const double *numbers, bool has_failed,
                starling_error *error)
{
    Text *records = &journal->unwritten;
    const size_t first = records->length;
    text_add_bytes(records, &evaluations, sizeof evaluations);
    text_add_bytes(records, numbers, journal->number_bytes);
    TRY(text_status(records, error));
    const uint64_t checksum =
        hash_bytes(journal->key, records->data + first, records->length - first);
    text_add_bytes(records, &checksum, sizeof checksum);
    TRY(text_status(records, error));
    if (has_failed)
        return 0;
    const bool is_written = write_records(journal);
    records->length = 0;
    return is_written ? 0 : BAD_INPUT(error, "cannot write %s: %s", journal->path, strerror(errno));
}
