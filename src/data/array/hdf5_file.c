/* Opens an HDF5 file, and tells why the library could not read something. */
#include "data/array/hdf5_internal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

void hdf_silence(void)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

int hdf_refuse_damage(const char *label, starling_error *error)
{
    return BAD_INPUT(error,
                     "%s: cannot be read as HDF5: the file is truncated, damaged or open for "
                     "writing. Close it, or copy or save it again.",
                     label);
}

static herr_t note_unknown_version(unsigned depth, const H5E_error2_t *entry, void *found)
{
    (void)depth;
    if (entry->desc && strstr(entry->desc, "bad") && strstr(entry->desc, "version number"))
        *(bool *)found = true;
    return 0;
}

/* Whether the library's last call failed on a part of the format whose version it does not know. */
static bool met_unknown_version(void)
{
    bool found = false;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_unknown_version, &found);
    return found;
}

static int refuse_version(const char *label, bool may_be_damage, starling_error *error)
{
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    return BAD_INPUT(error,
                     "%s: is in a newer format than this build's HDF5 %u.%u.%u reads%s. Save it "
                     "with libver=(\"earliest\", \"v110\") in h5py, convert it with the newer "
                     "HDF5's h5repack --high=2, or build Starling with that HDF5.",
                     label, major, minor, release, may_be_damage ? ", or is damaged" : "");
}

/* From version 2 of the superblock on, headers have checksums, which damage would fail first. */
int hdf_refuse_failure(hid_t file, const char *label, starling_error *error)
{
    if (!met_unknown_version())
        return hdf_refuse_damage(label, error);
    H5F_info2_t info = {0};
    const bool has_checksums = H5Fget_info2(file, &info) >= 0 && info.super.version >= 2;
    return refuse_version(label, !has_checksums, error);
}

/* Why `input` cannot be locked for reading, as an errno, or 0. */
static int lock_failure(const Input *input)
{
    if (flock(input->descriptor, LOCK_SH | LOCK_NB) != 0)
        return errno;
    flock(input->descriptor, LOCK_UN);
    return 0;
}

/* The environment variable overrides the setting, and is the only way before HDF5 1.10.7. */
static bool turn_off_locks(hid_t access)
{
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    const char *setting = getenv("HDF5_USE_FILE_LOCKING");
    const bool is_forced = setting && (strcmp(setting, "TRUE") == 0 || strcmp(setting, "1") == 0 ||
                                       strcmp(setting, "BEST_EFFORT") == 0);
    return !is_forced && H5Pset_file_locking(access, false, true) >= 0;
#else
    (void)access;
    return false;
#endif
}

/* A lock that a writer holds is respected. Where the file system has none, the file is read
 * without one: input_check_unchanged still notices a writer. */
static int open_with(const Input *input, hid_t access, hid_t *file, starling_error *error)
{
    const int failure = lock_failure(input);
    const bool has_no_locks = failure && failure != EWOULDBLOCK;
    const bool needs_lock = has_no_locks && !turn_off_locks(access);
    *file = H5Fopen(input->path, H5F_ACC_RDONLY, access);
    if (*file >= 0)
        return 0;
    if (needs_lock)
        return BAD_INPUT(error,
                         "%s: HDF5 cannot lock the file on this file system (%s). Set "
                         "HDF5_USE_FILE_LOCKING=FALSE in the environment.",
                         input->path, strerror(failure));
    if (failure == EWOULDBLOCK)
        return BAD_INPUT(error, "%s: is open for writing in another program. Close it there.",
                         input->path);
    return hdf_refuse_failure(*file, input->path, error);
}

int hdf_open(const Input *input, hid_t *file, starling_error *error)
{
    hdf_silence();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_sieve_buf_size(access, 0); /* it would read 64 KiB for each short run */
    const int status = open_with(input, access, file, error);
    H5Pclose(access);
    return status;
}

bool hdf_text_attribute(hid_t object, const char *name, char text[ATTRIBUTE_BYTES])
{
    memset(text, 0, ATTRIBUTE_BYTES);
    if (H5Aexists(object, name) <= 0)
        return false;
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), type = H5Aget_type(attribute);
    hid_t space = H5Aget_space(attribute);
    bool is_read = H5Tget_class(type) == H5T_STRING && H5Sget_simple_extent_npoints(space) == 1;
    if (is_read && H5Tis_variable_str(type) > 0) {
        char *string = NULL;
        is_read = H5Aread(attribute, type, (void *)&string) >= 0 && string;
        strncat(text, is_read ? string : "", ATTRIBUTE_BYTES - 1);
        H5free_memory(string);
    } else if (is_read) {
        is_read = H5Tget_size(type) < ATTRIBUTE_BYTES && H5Aread(attribute, type, text) >= 0;
    }
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return is_read;
}
