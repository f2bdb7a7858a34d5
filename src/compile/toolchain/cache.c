/* The cache's files: finding its folder, and reading, writing and evicting entries. */
#include "compile/toolchain/cache.h"

#include "base/hash.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_ENTRY = 256 << 20, MOST_ENTRIES = 500 };

static const char PREFIX[] = "kernel-";

/* An entry is this, the key, and the binary. */
typedef struct Header {
    uint64_t key_length, binary_length, checksum;
} Header;

typedef struct EntryName {
    char text[64];
} EntryName;

static bool is_only_ours(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static void name_folder(Text *path)
{
    const char *chosen = getenv("STARLING_CACHE"), *base = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (chosen)
        text_add(path, strcmp(chosen, "off") == 0 ? "" : chosen);
    else if (base && *base == '/')
        text_format(path, "%s/starling", base);
    else if (home && *home)
        text_format(path, "%s/.cache/starling", home);
    while (path->length > 1 && path->data[path->length - 1] == '/')
        path->data[--path->length] = '\0';
}

/* Gives a descriptor, or -1. All else goes through it, so the folder cannot be swapped later. */
static int open_folder(void)
{
    Text path = {0};
    struct stat status;
    int folder = -1;
    name_folder(&path);
    if (path.length && !path.failed) {
        for (char *slash = path.data; (slash = strchr(slash + 1, '/'));) {
            *slash = '\0';
            mkdir(path.data, 0700);
            *slash = '/';
        }
        mkdir(path.data, 0700);
        if (lstat(path.data, &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0))
            folder = open(path.data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    text_free(&path);
    if (folder < 0 || (fstat(folder, &status) == 0 && is_only_ours(&status)))
        return folder;
    close(folder);
    return -1;
}

static EntryName name_entry(const Text *key, const char *suffix)
{
    EntryName name;
    snprintf(name.text, sizeof name.text, "%s%016" PRIx64 "%s", PREFIX,
             hash_bytes(0, key->data, key->length), suffix);
    return name;
}

/* An entry may date from a time when others could write to the folder. */
static bool read_entry(int file, Text *entry)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !is_only_ours(&status) ||
        status.st_size > LARGEST_ENTRY)
        return false;
    char block[16384];
    for (ssize_t length; (length = read(file, block, sizeof block)) > 0;)
        text_add_bytes(entry, block, (size_t)length);
    return entry->data && !entry->failed;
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
    const int folder = open_folder();
    if (folder < 0)
        return false;
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    const int file =
        openat(folder, name_entry(key, "").text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    close(folder);
    if (file < 0)
        return false;
    Text entry = {0};
    const bool found = read_entry(file, &entry) && unpack(&entry, key, binary);
    if (found)
        futimens(file, NULL);
    text_free(&entry);
    close(file);
    return found;
}

/* Whether `name` is that of an entry or its temporary file. The folder may hold the user's own
 * files too. */
static bool is_entry(const char *name)
{
    return strncmp(name, PREFIX, strlen(PREFIX)) == 0 &&
           strspn(name + strlen(PREFIX), "0123456789abcdef") == 16;
}

/* Removes the entry that was used longest ago, if there are too many. */
static void trim(DIR *folder)
{
    struct dirent oldest = {0};
    time_t oldest_time = 0;
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (!is_entry(entry->d_name) ||
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (count++ == 0 || status.st_mtime < oldest_time) {
            snprintf(oldest.d_name, sizeof oldest.d_name, "%s", entry->d_name);
            oldest_time = status.st_mtime;
        }
    }
    if (count > MOST_ENTRIES)
        unlinkat(dirfd(folder), oldest.d_name, 0);
}

static bool write_all(int file, const void *bytes, size_t length)
{
    return write(file, bytes, length) == (ssize_t)length;
}

/* Machines that share the folder may have the same process numbers, so the temporary name is
 * random. */
static void write_entry(int folder, const Text *key, const Text *binary)
{
    uint64_t random = 0;
    char suffix[24];
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random)
        return;
    snprintf(suffix, sizeof suffix, ".%" PRIx64, random);
    const EntryName temporary = name_entry(key, suffix);
    const int file = openat(folder, temporary.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    const Header header = {key->length, binary->length,
                           hash_bytes(0, binary->data, binary->length)};
    const bool is_written = write_all(file, &header, sizeof header) &&
                            write_all(file, key->data, key->length) &&
                            write_all(file, binary->data, binary->length);
    if (close(file) != 0 || !is_written ||
        renameat(folder, temporary.text, folder, name_entry(key, "").text) != 0)
        unlinkat(folder, temporary.text, 0);
}

void cache_store(const Text *key, const Text *binary)
{
    const int folder = open_folder();
    if (folder < 0)
        return;
    write_entry(folder, key, binary);
    DIR *entries = fdopendir(folder);
    if (entries) {
        trim(entries);
        closedir(entries);
    } else {
        close(folder);
    }
}
