#include "eval/calls/command.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "eval/calls/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 20 /* at the end of a call's output */ };

/* A wait looks at the processes a hundred times in the life of the youngest, within these. */
static const double SHORTEST_SLEEP = 2e-4, LONGEST_SLEEP = 0.01;

/* A call that is cancelled gets SIGTERM, so that it can end children outside its group. */
static const double SECONDS_BEFORE_KILL = 0.1;

typedef struct Process {
    bool is_taken;
    pid_t id;
    int failure; /* the errno, if it could not be started */
    double started_at;
    long long number; /* of the call, which names its folder */
} Process;

typedef struct Command {
    const CommandLine *line;
    char root[PATH_MAX - 64]; /* has each call's folder, and beside that its two outputs */
    Process *processes;
    int slots;
    int next; /* the slot to look at first */
    long long started;
    Text message;
} Command;

typedef struct SlotPath {
    char text[PATH_MAX];
} SlotPath;

static SlotPath path_of(const Command *command, int slot, const char *ending)
{
    SlotPath path;
    snprintf(path.text, sizeof path.text, "%s/%lld%s", command->root,
             command->processes[slot].number, ending);
    return path;
}

/* ---- Starting ---- */

/* The strings of `text`, each of which ends in a NUL, and then NULL. Free the list. */
static char **list_of(const Text *text)
{
    size_t count = 0;
    for (size_t i = 0; i < text->length; i++)
        count += !text->data[i];
    char **list = text->failed ? NULL : calloc(count + 1, sizeof *list), *next = text->data;
    for (size_t i = 0; list && i < count; i++, next += strlen(next) + 1)
        list[i] = next;
    return list;
}

/* A program that uses MPI itself would take the variables of Open MPI's launcher for its own. */
static void write_environment(const Command *command, const char *folder, Text *environment)
{
    static const char *const DROPPED[] = {
        "PWD=",         "STARLING_JOB_FOLDER=", "OMPI_COMM_WORLD_",
        "OMPI_MCA_ess", "OMPI_MCA_orte_",       "PMIX_"};
    for (char **entry = environ; entry && *entry; entry++) {
        bool is_kept = true;
        for (int i = 0; i < COUNT_OF(DROPPED); i++)
            is_kept &= strncmp(*entry, DROPPED[i], strlen(DROPPED[i])) != 0;
        if (is_kept)
            text_add_bytes(environment, *entry, strlen(*entry) + 1);
    }
    text_format(environment, "PWD=%s%cSTARLING_JOB_FOLDER=%s%c", folder, 0, command->line->folder,
                0);
}

static int plan_files(const Command *command, int slot, posix_spawn_file_actions_t *actions)
{
    const int flags = O_WRONLY | O_CREAT | O_EXCL;
    TRY(posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
    TRY(posix_spawn_file_actions_addopen(actions, STDOUT_FILENO,
                                         path_of(command, slot, ".out").text, flags, 0600));
    TRY(posix_spawn_file_actions_addopen(actions, STDERR_FILENO,
                                         path_of(command, slot, ".err").text, flags, 0600));
    return posix_spawn_file_actions_addchdir_np(actions, path_of(command, slot, "").text);
}

/* The program gets the default handling of every signal, whatever this process has. */
static void plan_signals(posix_spawnattr_t *attributes)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                             POSIX_SPAWN_SETSIGDEF);
}

/* Returns 0 or an errno. */
static int spawn(const Command *command, int slot, char **arguments, char **environment, pid_t *id)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    plan_signals(&attributes);
    int failure = plan_files(command, slot, &actions);
    if (!failure)
        failure = posix_spawn(id, command->line->words->text, &actions, &attributes, arguments,
                              environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static void start(int slot, const double *point, void *context)
{
    Command *command = context;
    Process *process = &command->processes[slot];
    *process = (Process){true, .started_at = clock_seconds(), .number = ++command->started};
    const SlotPath folder = path_of(command, slot, "");
    Text words = {0}, variables = {0};
    command_line_write(command->line, point, &words);
    write_environment(command, folder.text, &variables);
    char **arguments = list_of(&words), **environment = list_of(&variables);
    process->failure = !arguments || !environment ? ENOMEM
                       : mkdir(folder.text, 0700)
                           ? errno
                           : spawn(command, slot, arguments, environment, &process->id);
    free(arguments);
    free(environment);
    text_free(&words);
    text_free(&variables);
}

/* ---- Ending ---- */

/* It is left unreaped, so that its number stays that of its group. A host program that ignores
 * SIGCHLD leaves no status, and the output must then tell. */
static bool has_ended(const Process *process, siginfo_t *ending)
{
    *ending = (siginfo_t){0};
    return process->failure ||
           waitid(P_PID, (id_t)process->id, ending, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           ending->si_pid;
}

static void sleep_for(double seconds)
{
    nanosleep(&(struct timespec){0, (long)(1e9 * seconds)}, NULL);
}

static void kill_group(const Process *process)
{
    if (process->failure)
        return;
    kill(-process->id, SIGKILL);
    while (waitpid(process->id, NULL, 0) < 0 && errno == EINTR)
        continue;
}

/* Appends the end of one of a slot's outputs, with a space for each NUL. */
static void read_output(const Command *command, int slot, const char *ending, Text *text)
{
    FILE *file = fopen(path_of(command, slot, ending).text, "re");
    if (file && fseek(file, -READ_BYTES, SEEK_END) != 0)
        fseek(file, 0, SEEK_SET);
    char block[4096];
    for (size_t length;
         file && text->length < READ_BYTES && (length = fread(block, 1, sizeof block, file));)
        text_add_bytes(text, block, length);
    if (file)
        fclose(file);
    for (size_t i = 0; i < text->length; i++)
        text->data[i] = (char)(text->data[i] ? text->data[i] : ' ');
}

static void add_outputs(Command *command, int slot)
{
    Text printed = {0}, errors = {0};
    read_output(command, slot, ".out", &printed);
    read_output(command, slot, ".err", &errors);
    text_add(&command->message,
             printed.length || errors.length ? "It printed " : "It printed nothing");
    if (printed.length)
        output_quote(printed.data, &command->message);
    text_add(&command->message, !errors.length   ? ""
                                : printed.length ? ", and on stderr "
                                                 : "on stderr ");
    if (errors.length)
        output_quote(errors.data, &command->message);
    text_free(&printed);
    text_free(&errors);
}

static void free_slot(Command *command, int slot)
{
    folder_remove(path_of(command, slot, "").text);
    unlink(path_of(command, slot, ".out").text);
    unlink(path_of(command, slot, ".err").text);
    command->processes[slot].is_taken = false;
}

/* Returns false, and leaves the reason in the command's message, if the call has failed. */
static bool read_values(Command *command, int slot, const siginfo_t *ending, double *values)
{
    const int failure = command->processes[slot].failure,
              count = cost_value_count(command->line->cost);
    Text *message = &command->message, printed = {0};
    if (failure) {
        text_format(message, "it could not be started: %s%s", strerror(failure),
                    failure == ENOEXEC || failure == ENOENT
                        ? ". A script needs a first line such as #!/bin/sh, with a Unix line end"
                        : "");
        return false;
    }
    read_output(command, slot, ".out", &printed);
    const bool has_values = !ending->si_status && printed.length && !printed.failed &&
                            output_read_numbers(printed.data, count, values);
    text_free(&printed);
    if (has_values)
        return true;
    if (ending->si_status && ending->si_code == CLD_EXITED)
        text_format(message, "it ended with status %d. ", ending->si_status);
    else if (ending->si_status)
        text_format(message, "it was ended by signal %d (%s). ", ending->si_status,
                    strsignal(ending->si_status));
    else if (count > 1)
        text_format(message, "its output does not end with %d numbers. ", count);
    else
        text_add(message, "its output does not end with a number. ");
    add_outputs(command, slot);
    return false;
}

/* Returns a slot whose call has ended. With none, it returns -1 and gives the time to sleep. */
static int find_ended(Command *command, siginfo_t *ending, double *sleep)
{
    const double now = clock_seconds();
    *sleep = LONGEST_SLEEP;
    for (int i = 0; i < command->slots; i++) {
        const int slot = command->next;
        const Process *process = &command->processes[slot];
        command->next = (slot + 1) % command->slots;
        if (process->is_taken && has_ended(process, ending))
            return slot;
        if (process->is_taken)
            *sleep = fmin(*sleep, fmax((now - process->started_at) / 100, SHORTEST_SLEEP));
    }
    return -1;
}

static int wait_for_call(double seconds, double *values, const char **failure, void *context)
{
    Command *command = context;
    const double end = clock_seconds() + seconds;
    siginfo_t ending;
    int slot = -1;
    for (double sleep = 0; (slot = find_ended(command, &ending, &sleep)) < 0;) {
        const double left = end - clock_seconds();
        if (left <= 0)
            return -1;
        sleep_for(fmin(sleep, left));
    }
    kill_group(&command->processes[slot]);
    text_free(&command->message);
    if (!read_values(command, slot, &ending, values))
        *failure = text_string(&command->message);
    free_slot(command, slot);
    return slot;
}

static const char *cancel(int slot, void *context)
{
    Command *command = context;
    const Process *process = &command->processes[slot];
    if (!process->failure)
        kill(-process->id, SIGTERM);
    for (const double end = clock_seconds() + SECONDS_BEFORE_KILL;
         !has_ended(process, &(siginfo_t){0}) && clock_seconds() < end;)
        sleep_for(SHORTEST_SLEEP);
    kill_group(process);
    text_free(&command->message);
    add_outputs(command, slot);
    free_slot(command, slot);
    return text_string(&command->message);
}

static void close_command(void *opened)
{
    Command *command = opened;
    if (command->line)
        folder_remove(command->root);
    text_free(&command->message);
}

int command_calls_open(const CommandLine *line, int slots, Allocations *memory,
                       starling_calls *calls, starling_error *error)
{
    Command *command = calloc_owner_in(memory, sizeof *command, close_command);
    Process *processes = calloc_in(memory, (size_t)slots, sizeof *processes);
    if (!command || !processes)
        return NO_MEMORY(error);
    TRY(folder_make_temporary(command->root, sizeof command->root, error));
    command->line = line;
    command->processes = processes;
    command->slots = slots;
    *calls = (starling_calls){line->cost->residuals, start, wait_for_call, cancel, command};
    return 0;
}
