#include "jit/cache.h"

#include "base/file.h"
#include "base/hash.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_ENTRY = 256 << 20, MOST_ENTRIES = 500 };

static const char PREFIX[] = "kernel-";

/* An entry is this, the key, and the binary. */
typedef struct Header {
    uint64_t key_length, binary_length, checksum;
} Header;

static bool find_folder(Text *folder)
{
    const char *chosen = getenv("STARLING_CACHE"), *base = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (chosen)
        text_add(folder, strcmp(chosen, "off") == 0 ? "" : chosen);
    else if (base && *base == '/')
        text_format(folder, "%s/starling", base);
    else if (home && *home)
        text_format(folder, "%s/.cache/starling", home);
    if (!folder->length || folder->failed)
        return false;
    for (char *slash = folder->data; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(folder->data, 0700);
        *slash = '/';
    }
    mkdir(folder->data, 0700);
    struct stat status;
    return stat(folder->data, &status) == 0 && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static bool find_path(const Text *key, Text *folder, Text *path)
{
    if (!find_folder(folder))
        return false;
    text_format(path, "%s/%s%016" PRIx64, folder->data, PREFIX,
                hash_bytes(0, key->data, key->length));
    return !path->failed;
}

static bool unpack(const Text *entry, const Text *key, Text *binary)
{
    Header header;
    if (entry->length < sizeof header + key->length)
        return false;
    memcpy(&header, entry->data, sizeof header);
    const char *code = entry->data + sizeof header + key->length;
    if (header.key_length != key->length ||
        header.binary_length != entry->length - sizeof header - key->length ||
        memcmp(entry->data + sizeof header, key->data, key->length) != 0 ||
        header.checksum != hash_bytes(0, code, header.binary_length))
        return false;
    text_add_bytes(binary, code, header.binary_length);
    if (binary->failed)
        text_free(binary);
    return binary->length > 0;
}

bool cache_find(const Text *key, Text *binary)
{
    Text folder = {0}, path = {0}, entry = {0};
    starling_error ignored;
    bool found = find_path(key, &folder, &path) &&
                 file_read(path.data, LARGEST_ENTRY, &entry, &ignored) == 0 &&
                 unpack(&entry, key, binary);
    if (found)
        utimensat(AT_FDCWD, path.data, NULL, 0);
    text_free(&entry);
    text_free(&path);
    text_free(&folder);
    return found;
}

/* Removes the entry that was used longest ago, if there are too many. */
static void trim(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    struct dirent oldest = {0};
    time_t oldest_time = 0;
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0 ||
            fstatat(dirfd(folder), entry->d_name, &status, 0) != 0)
            continue;
        if (count++ == 0 || status.st_mtime < oldest_time) {
            snprintf(oldest.d_name, sizeof oldest.d_name, "%s", entry->d_name);
            oldest_time = status.st_mtime;
        }
    }
    if (count > MOST_ENTRIES)
        unlinkat(dirfd(folder), oldest.d_name, 0);
    closedir(folder);
}

void cache_store(const Text *key, const Text *binary)
{
    Text folder = {0}, path = {0}, draft = {0}, entry = {0};
    Header header = {key->length, binary->length, hash_bytes(0, binary->data, binary->length)};
    text_add_bytes(&entry, &header, sizeof header);
    text_add_bytes(&entry, key->data, key->length);
    text_add_bytes(&entry, binary->data, binary->length);
    if (!entry.failed && find_path(key, &folder, &path))
        text_format(&draft, "%s.XXXXXX", path.data);
    int file = draft.length ? mkostemp(draft.data, O_CLOEXEC) : -1;
    if (file >= 0) {
        starling_error ignored;
        close(file);
        if (file_write(draft.data, entry.data, entry.length, &ignored) != 0 ||
            rename(draft.data, path.data) != 0)
            unlink(draft.data);
        trim(folder.data);
    }
    text_free(&entry);
    text_free(&draft);
    text_free(&path);
    text_free(&folder);
}
