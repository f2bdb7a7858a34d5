/* Kernels for the CPU, by the compiler that $STARLING_CC names, or else cc. */
#include "base/file.h"
#include "base/number.h"
#include "compile/compile.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LARGEST_OUTPUT = 256 << 20 };

/* What the compiler is told its working folder is, so that no binary depends on the real one. */
#define COMPILE_FOLDER "/proc/self/cwd"
#define SOURCE_NAME "starling-kernel.c"

static const char *const OPTIONS[] = {
    "-std=c11", "-O3", "-shared", "-fPIC", "-pipe", "-fgnu89-inline", "-fno-strict-aliasing",
    /* So that a crash can be traced to its line, and an overflowing stack does crash. */
    "-g1", "-fstack-clash-protection",
    /* What vectorising needs. -ffast-math would break NaN, and change the whole process. */
    "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast", "-fno-semantic-interposition",
    /* gcc would merge these into sincos, which it cannot vectorise. */
    "-fno-builtin-sin", "-fno-builtin-cos", "-fno-builtin-sinf", "-fno-builtin-cosf",
    /* The user's short loops must be unrolled before the loop around them can be vectorised. */
    "--param=max-completely-peel-times=64", "--param=max-completely-peeled-insns=8000",
    "--param=max-peel-branches=256",
#if defined(__x86_64__)
    "-march=native", "-mprefer-vector-width=256",
#elif defined(__aarch64__)
    "-mcpu=native",
#endif
    "-Werror=implicit-function-declaration", "-Werror=return-type", "-Werror=implicit-int",
    "-Werror=incompatible-pointer-types", "-Werror=int-conversion", "-Werror=overflow",
    /* A user's gamma() must not bind to the maths library's. */
    "-Wl,-Bsymbolic,-z,defs"};

/* A private folder for the files of one compilation. */
typedef struct TempFolder {
    char folder[PATH_MAX - 64], source[PATH_MAX], library[PATH_MAX], log[PATH_MAX];
} TempFolder;

static int make_temp_folder(TempFolder *place, starling_error *error)
{
    /* dlopen would give the old code for a path that it still has open. */
    static atomic_uint serial;
    TRY(folder_make_temporary(place->folder, sizeof place->folder, error));
    snprintf(place->source, PATH_MAX, "%s/" SOURCE_NAME, place->folder);
    snprintf(place->library, PATH_MAX, "%s/kernel%u.so", place->folder,
             atomic_fetch_add(&serial, 1));
    snprintf(place->log, PATH_MAX, "%s/log", place->folder);
    return 0;
}

static int find_compiler(char path[PATH_MAX], starling_error *error)
{
    const char *name = getenv("STARLING_CC");
    name = name && *name ? name : "cc";
    if (path_find_program(name, path))
        return 0;
    return FAIL(error, STARLING_NO_RESOURCE,
                "the C compiler \"%s\" was not found. Costs are compiled when a job runs on a "
                "CPU: install gcc, or set STARLING_CC",
                name);
}

bool system_compiler_exists(void)
{
    char path[PATH_MAX];
    starling_error ignored;
    return !find_compiler(path, &ignored);
}

/* The code is for this very processor, and a cluster's nodes may share the cache. */
static void add_processor(Text *identity)
{
    static const char *const KEYS[] = {"model", "flags", "Features", "CPU part"};
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[8192];
    while (file && fgets(line, sizeof line, file) && line[0] != '\n')
        for (int i = 0; i < COUNT_OF(KEYS); i++)
            if (strncmp(line, KEYS[i], strlen(KEYS[i])) == 0)
                text_add(identity, line);
    if (file)
        fclose(file);
}

static int identify(const GeneratedSource *generated, Target target, Text *identity,
                    starling_error *error)
{
    (void)generated, (void)target;
    char path[PATH_MAX];
    struct stat status = {0};
    TRY(find_compiler(path, error));
    stat(path, &status);
    text_format(identity, "%s %lld %lld\n", path, (long long)status.st_size,
                (long long)status.st_mtime);
    for (int i = 0; i < COUNT_OF(OPTIONS); i++)
        text_format(identity, "%s\n", OPTIONS[i]);
    add_processor(identity);
    return 0;
}

/* `temporary` sets TMPDIR. Free the list, and not its strings. */
static const char **child_environment(const char *temporary)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    const char **list = calloc(count + 3, sizeof *list), **next = list;
    for (size_t i = 0; list && i < count; i++)
        if (strncmp(environ[i], "PWD=", strlen("PWD=")) != 0 &&
            strncmp(environ[i], "TMPDIR=", strlen("TMPDIR=")) != 0)
            *next++ = environ[i];
    if (list) {
        next[0] = "PWD=" COMPILE_FOLDER;
        next[1] = temporary;
    }
    return list;
}

/* Runs a program without a shell. Its temporary files and all that it prints go to `place`.
 * `*ending` is its status from waitpid, which is 0 for success. */
static int run(const TempFolder *place, const char *const *arguments, int *ending,
               starling_error *error)
{
    char temporary[PATH_MAX];
    snprintf(temporary, sizeof temporary, "TMPDIR=%s", place->folder);
    const char **environment = child_environment(temporary);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    pid_t child = 0;
    int failure = ENOMEM;
    if (environment &&
        !posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) &&
        !posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, place->log, O_WRONLY | O_CREAT,
                                          0600) &&
        !posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO))
        failure = posix_spawn(&child, *arguments, &actions, NULL, (char *const *)arguments,
                              (char *const *)environment);
    posix_spawn_file_actions_destroy(&actions);
    free(environment);
    if (failure)
        return FAIL(error, STARLING_NO_RESOURCE, "cannot start %s: %s", *arguments,
                    strerror(failure));
    *ending = 0;
    while (waitpid(child, ending, 0) < 0 && errno == EINTR)
        continue;
    return 0;
}

/* Fails if a signal ended the compiler. A terminal or a batch system sends its signal to all the
 * processes of a job. A shell script around the compiler then exits with 128 and the signal. */
static int check_for_signal(int ending, starling_error *error)
{
    static const int STOPPING[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    const int number = WIFSIGNALED(ending) ? WTERMSIG(ending) : WEXITSTATUS(ending) - 128;
    for (int i = 0; i < COUNT_OF(STOPPING); i++)
        if (number == STOPPING[i])
            return FAIL(error, STARLING_NO_RESOURCE, "stopped while compiling the cost");
    if (WIFSIGNALED(ending))
        return FAIL(error, STARLING_NO_RESOURCE, "the C compiler was ended by signal %d%s", number,
                    number == SIGKILL ? ", as happens when memory runs out" : "");
    return 0;
}

/* Compiles the source in `place`, and reads `binary`, or else the `log` if the compiler refuses it.
 * `extra` is as in GeneratedSource, and `library` is one more to link to, or NULL. All paths among
 * the arguments are absolute, and so cannot pass for options. */
static int run_compiler(const TempFolder *place, const char *const *extra, const char *library,
                        Text *binary, Text *log, starling_error *error)
{
    char path[PATH_MAX];
    TRY(find_compiler(path, error));
    const char *arguments[COUNT_OF(OPTIONS) + MOST_EXTRA_OPTIONS + 7] = {path, place->source, "-o",
                                                                         place->library};
    int count = 4, ending = 0;
    if (library)
        arguments[count++] = library;
    arguments[count++] = "-lm";
    memcpy(arguments + count, OPTIONS, sizeof OPTIONS);
    for (int i = 0; extra && extra[i]; i++)
        arguments[count + COUNT_OF(OPTIONS) + i] = extra[i];
    unlink(place->log);
    TRY(run(place, arguments, &ending, error));
    TRY(check_for_signal(ending, error));
    /* A host program that ignores SIGCHLD leaves no status, so the output must tell. */
    if (!ending && access(place->library, F_OK) == 0)
        return file_read(place->library, LARGEST_OUTPUT, binary, error);
    TRY(file_read(place->log, LARGEST_OUTPUT, log, error));
    return BAD_INPUT(error, "the C compiler failed without a message");
}

/* Gives the path of the vector maths library that a kernel gets when it is loaded, if there is one.
 */
static bool find_vector_maths(char path[PATH_MAX])
{
    void *library = dlopen("libmvec.so.1", RTLD_LAZY);
    struct link_map *map = NULL;
    const bool found =
        library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 && *map->l_name == '/';
    if (found)
        snprintf(path, PATH_MAX, "%s", map->l_name);
    if (library)
        dlclose(library);
    return found;
}

/* Kernels call the vector functions of the running glibc, whose names start with _ZGV. A compiler
 * such as conda's links to an older glibc of its own that lacks some, so it is given the real one.
 */
static int build(const GeneratedSource *generated, Target target, const Text *source, Text *binary,
                 Text *log, starling_error *error)
{
    (void)target;
    TempFolder place;
    TRY(make_temp_folder(&place, error));
    char vector_maths[PATH_MAX];
    int status = file_write(place.source, source->data, source->length, error);
    if (!status)
        status = run_compiler(&place, generated->extra_options, NULL, binary, log, error);
    if (status == STARLING_BAD_INPUT && strstr(text_string(log), "_ZGV") &&
        find_vector_maths(vector_maths)) {
        text_free(log);
        status = run_compiler(&place, generated->extra_options, vector_maths, binary, log, error);
    }
    folder_remove(place.folder);
    return status;
}

const Compiler SYSTEM_COMPILER = {identify, build};

int system_compiler_load(const Text *binary, void **library, starling_error *error)
{
    TempFolder place;
    TRY(make_temp_folder(&place, error));
    int status = file_write(place.library, binary->data, binary->length, error);
    *library = status ? NULL : dlopen(place.library, RTLD_NOW | RTLD_LOCAL);
    if (!status && !*library)
        status = FAIL(error, STARLING_NO_RESOURCE,
                      "cannot load the compiled cost: %s. If that folder forbids programs, set "
                      "TMPDIR to another",
                      dlerror());
    folder_remove(place.folder);
    return status;
}

/* addr2line gives a line for each inlined call, the innermost first. */
static void add_users_line(char *lines, Text *place)
{
    static const char *const OURS[] = {"starling/", "generated from the job", "??", "builtin/"};
    for (char *line; (line = strsep(&lines, "\n"));) {
        if (strncmp(line, COMPILE_FOLDER "/", sizeof COMPILE_FOLDER) == 0)
            line += sizeof COMPILE_FOLDER;
        const char *colon = strrchr(line, ':');
        bool is_users =
            colon && colon[1] > '0' && colon[1] <= '9' && !strstr(line, "/" SOURCE_NAME ":");
        for (int i = 0; i < COUNT_OF(OURS); i++)
            is_users &= strncmp(line, OURS[i], strlen(OURS[i])) != 0;
        if (is_users) {
            text_add_bytes(place, line, (size_t)(colon - line) + strcspn(colon, " "));
            return;
        }
    }
}

void system_compiler_locate(const Text *binary, uint64_t offset, Text *place)
{
    TempFolder temp;
    starling_error ignored;
    char path[PATH_MAX], address[24];
    if (!path_find_program("addr2line", path) || make_temp_folder(&temp, &ignored))
        return;
    snprintf(address, sizeof address, "0x%" PRIx64, offset);
    const char *const arguments[] = {path, "-i", "-e", temp.library, address, NULL};
    Text lines = {0};
    int ending = 0;
    if (!file_write(temp.library, binary->data, binary->length, &ignored) &&
        !run(&temp, arguments, &ending, &ignored) && !ending &&
        !file_read(temp.log, LARGEST_OUTPUT, &lines, &ignored))
        add_users_line(lines.data, place);
    text_free(&lines);
    folder_remove(temp.folder);
}
