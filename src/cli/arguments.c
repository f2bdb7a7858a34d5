/* Reads the command line with getopt_long, opens the job, and applies the options to it. */
#include "cli/arguments.h"

#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The man page and the shells' completion are made from this text. See share/. */
const char USAGE[] =
    "Starling: particle swarm optimisation on CPUs and GPUs.\n"
    "\n"
    "  starling inspect FILE            List a data file's arrays or columns\n"
    "  starling init [FILE]             Write job.json and cost.c to start from, for that data\n"
    "  starling run JOB                 Optimise\n"
    "  starling eval JOB --at 1,2.5,3   Print the cost and its totals at one point\n"
    "  starling check JOB               Validate, compile, and predict memory; needs no GPU\n"
    "  starling bench JOB               Compare swarm sizes and devices on one data load\n"
    "  starling report RESULT           Draw what run --json or bench --json printed, as HTML\n"
    "  starling devices                 List this machine's devices\n"
    "  starling keys                    List the keys of a job\n"
    "  starling schema                  Print a JSON Schema of jobs, for editors\n"
    "\n"
    "Options\n"
    "  --json                 Print one JSON document and nothing else\n"
    "  --quiet                Show no progress\n"
    "  --help                 Print this list of commands and options\n"
    "  --version              Print the version\n"
    "\n"
    "Options of run, eval, check and bench\n"
    "  --set KEY=VALUE        Change the job, as in swarm.size=512; may be repeated\n"
    "  --devices LIST         Such as cuda:0,cuda:1 or cpu/4; bench compares each that is given\n"
    "  --memory-limit SIZE    The most to use of each GPU, such as 5GiB\n"
    "\n"
    "Options of run\n"
    "  --resume               Go on from the job's checkpoint\n"
    "\n"
    "Options of eval\n"
    "  --at POINT             Its coordinates, with commas between them\n"
    "  --gradient             Also print the derivatives there\n"
    "\n"
    "Options of check\n"
    "  --compare              Evaluate random points on the CPU and a GPU\n"
    "  --points N             How many; 256 unless given\n"
    "\n"
    "Options of bench\n"
    "  --sizes LIST           Swarm sizes, such as 64,1024\n"
    "  --seeds N              Searches for each size and set; 0 only times\n"
    "  --seconds S            The limit of each timing and each search\n"
    "  --target COST          The cost that searches are timed to\n"
    "  --csv                  Print CSV\n"
    "\n"
    "Options of init and report\n"
    "  -o FILE                The job, such as fit.json with fit.c, or the page to write\n"
    "\n"
    "Exit status: 0 done; 2 bad job, data or cost; 3 no device or memory; 4 a cost or a device\n"
    "failed or hung; 5 no finite or no feasible point; 128+N stopped by signal N.\n";

static const char *const COMMANDS[] = {"run",     "eval",   "check",  "bench",
                                       "inspect", "init",   "report", "devices",
                                       "keys",    "schema", "help",   "version"};

enum { WITH_JOB = 1 << RUN | 1 << EVAL | 1 << CHECK | 1 << BENCH };

/* In the order of OPTIONS. Those from SET on take a value. */
typedef enum Option {
    JSON,
    QUIET,
    CSV,
    COMPARE,
    GRADIENT,
    RESUME,
    SET,
    DEVICE_LIST,
    AT,
    SIZES,
    SEEDS,
    SECONDS,
    TARGET,
    MEMORY_LIMIT,
    POINTS,
    OUTPUT
} Option;

/* Each option's spelling, and a bit for each command that takes it. */
static const struct {
    const char *name;
    int commands;
} OPTIONS[] = {{"--json", ~0},
               {"--quiet", ~0},
               {"--csv", 1 << BENCH},
               {"--compare", 1 << CHECK},
               {"--gradient", 1 << EVAL},
               {"--resume", 1 << RUN},
               {"--set", WITH_JOB},
               {"--devices", WITH_JOB},
               {"--at", 1 << EVAL},
               {"--sizes", 1 << BENCH},
               {"--seeds", 1 << BENCH},
               {"--seconds", 1 << BENCH},
               {"--target", 1 << BENCH},
               {"--memory-limit", WITH_JOB},
               {"--points", 1 << CHECK},
               {"-o", 1 << INIT | 1 << REPORT}};

/* The options that stand for a --set, with its KEY=VALUE around their own value. */
static const char *const SETTINGS[OUTPUT + 1] = {
    [RESUME] = "output.resume=true", [SET] = "%s",
    [DEVICE_LIST] = "devices=%s",    [SIZES] = "bench.sizes=[%s]",
    [SEEDS] = "bench.seeds=%s",      [SECONDS] = "bench.seconds=%s",
    [TARGET] = "bench.target=%s",    [MEMORY_LIMIT] = "memory.limit=%s"};

/* getopt_long returns this plus the Option for a long option, which no character can be. */
enum { FIRST_LONG_CODE = 256 };

/* An option as it was given. `value` is NULL if it takes none. */
typedef struct Given {
    Option option;
    const char *value;
} Given;

__attribute__((format(printf, 2, 3))) static int refuse(starling_error *error, const char *format,
                                                        ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
    return error->status = STARLING_BAD_INPUT;
}

static int read_point(const char *text, Arguments *arguments, starling_error *error)
{
    free(arguments->point);
    arguments->point = calloc(strlen(text) + 1, sizeof *arguments->point);
    arguments->dimension = 0;
    if (!arguments->point)
        return no_memory(error);
    const char *cursor = text + strspn(text, "[ ");
    do {
        char *end = NULL;
        double value = strtod(cursor, &end);
        const char *next = end + strspn(end, "] \n");
        if (end == cursor || !isfinite(value) || (*next && *next != ','))
            return refuse(error, "--at takes numbers with commas between them, not \"%.40s\"",
                          cursor);
        arguments->point[arguments->dimension++] = value;
        cursor = next;
    } while (*cursor++);
    return 0;
}

static int read_count(const char *text, int64_t *count, starling_error *error)
{
    char *end = NULL;
    *count = strtoll(text, &end, 10);
    return *count > 0 && !*end
               ? 0
               : refuse(error, "--points takes a whole number from 1, not \"%.40s\"", text);
}

/* Changes the job by the KEY=VALUE that `format` makes of `argument`. */
static int set(starling_job *job, const char *format, const char *argument, starling_error *error)
{
    char *text = NULL;
    if (asprintf(&text, format, argument) < 0)
        return no_memory(error);
    char *value = strchr(text, '=');
    if (value)
        *value++ = 0;
    int status = value ? starling_job_set(job, text, value, error)
                       : refuse(error, "--set takes KEY=VALUE, not \"%.100s\"", text);
    free(text);
    return status;
}

/* Lists every --devices among the first `count` options. */
static int set_bench_devices(starling_job *job, const Given *given, int count,
                             starling_error *error)
{
    char list[1024] = "bench.devices=[", *end = list + strlen(list);
    for (int i = 0, sets = 0; i < count; i++) {
        if (given[i].option != DEVICE_LIST)
            continue;
        if (strpbrk(given[i].value, "\"\\") ||
            strlen(given[i].value) + 8 > (size_t)(list + sizeof list - end))
            return refuse(error, "--devices: \"%.100s\" is not a list of devices", given[i].value);
        end += sprintf(end, "%s\"%s\"", sets++ ? "," : "", given[i].value);
    }
    return set(job, "%s]", list, error);
}

/* Applies the option `given[index]` to the job or to the arguments. */
static int apply(const Given *given, int index, Arguments *arguments, starling_error *error)
{
    const Option option = given[index].option;
    const char *value = given[index].value;
    arguments->compare |= option == COMPARE;
    arguments->gradient |= option == GRADIENT;
    arguments->csv |= option == CSV;
    arguments->quiet |= option == QUIET;
    if (option == OUTPUT)
        arguments->output = value;
    if (option == MEMORY_LIMIT)
        unsetenv("STARLING_MEMORY_LIMIT");
    if (option == AT)
        return read_point(value, arguments, error);
    if (option == POINTS)
        return read_count(value, &arguments->point_count, error);
    if (option == DEVICE_LIST && arguments->command == BENCH)
        return set_bench_devices(arguments->job, given, index + 1, error);
    return SETTINGS[option] ? set(arguments->job, SETTINGS[option], value, error) : 0;
}

/* Interprets the `code` that getopt_long has just returned for `word`. It also accepts
 * abbreviations and -oFILE, which are refused here: a new option must not change what a command
 * line means. */
static int read_option(int code, const char *word, Given *given, starling_error *error)
{
    const int found = code == '?' || code == ':' ? optopt : code;
    const int option = found == 'o' ? OUTPUT : found - FIRST_LONG_CODE;
    const size_t length = strcspn(word, "=");
    if (option < 0 || length != strlen(OPTIONS[option].name))
        return refuse(error, "there is no option %.100s; see starling --help", word);
    if (code != found)
        return refuse(error, code == ':' ? "%s needs a value" : "%s takes no value",
                      OPTIONS[option].name);
    *given = (Given){(Option)option, word[length] ? word + length + 1 : optarg};
    return 0;
}

static int read_command(const char *name, const char *path, Arguments *arguments,
                        starling_error *error)
{
    if (!name)
        return refuse(error, "a command is needed\n\n%s", USAGE);
    while (strcmp(COMMANDS[arguments->command], name) != 0)
        if (arguments->command++ == VERSION)
            return refuse(error, "there is no command \"%.100s\"; see starling --help", name);
    arguments->file = path;
    if (arguments->command == INIT)
        return 0;
    if (arguments->command == INSPECT)
        return path ? 0 : refuse(error, "inspect needs a data file");
    if (arguments->command == REPORT)
        return path ? 0 : refuse(error, "report needs a file with what run --json printed");
    if (!(WITH_JOB & 1 << arguments->command))
        return path && arguments->command != HELP ? refuse(error, "%s takes no job", name) : 0;
    return path ? starling_job_read(path, &arguments->job, error)
                : refuse(error, "%s needs a job file", name);
}

/* `given` has room for an option for each word. */
static int read_words(int word_count, char **words, Given *given, Arguments *arguments,
                      starling_error *error)
{
    struct option long_options[OUTPUT + 1] = {{0}};
    for (int i = 0; i < OUTPUT; i++)
        long_options[i] =
            (struct option){OPTIONS[i].name + 2, i < SET ? no_argument : required_argument,
                            .val = FIRST_LONG_CODE + i};
    const char *plain[2] = {NULL, NULL};
    int count = 0, status = 0;
    optind = 0; /* restarts getopt_long, which MPI's library may have used */
    for (int next = 1; !status && next < word_count; next = optind) {
        /* "-" keeps the words in their order whatever POSIXLY_CORRECT says, and ":" is silence. */
        const int code = getopt_long(word_count, words, "-:o:", long_options, NULL);
        if (*words[next] == '-')
            status = read_option(code, words[next], &given[count++], error);
        else if (plain[1])
            status = refuse(error, "unexpected \"%.100s\"; see starling --help", words[next]);
        else
            plain[plain[0] != NULL] = words[next];
    }
    if (!status)
        status = read_command(plain[0], plain[1], arguments, error);
    for (int i = 0; i < count && !status; i++)
        status =
            OPTIONS[given[i].option].commands & 1 << arguments->command
                ? apply(given, i, arguments, error)
                : refuse(error, "%s does not take %s", plain[0], OPTIONS[given[i].option].name);
    if (!status && arguments->command == EVAL && !arguments->point)
        return refuse(error, "eval needs a point, as in --at 1,2.5,3");
    if (!status && arguments->point_count && !arguments->compare)
        return refuse(error, "--points needs --compare");
    return !status && arguments->csv && arguments->json ? refuse(error, "choose --csv or --json")
                                                        : status;
}

int arguments_read(int count, char **words, Arguments *arguments, starling_error *error)
{
    *arguments = (Arguments){0};
    for (int i = 1; i < count; i++) {
        arguments->json |= strcmp(words[i], "--json") == 0;
        if (strcmp(words[i], "--help") == 0 || strcmp(words[i], "-h") == 0)
            arguments->command = HELP;
        if (strcmp(words[i], "--version") == 0)
            arguments->command = VERSION;
    }
    if (arguments->command)
        return 0;
    Given *given = calloc((size_t)count, sizeof *given);
    int status = given ? read_words(count, words, given, arguments, error) : no_memory(error);
    free(given);
    return status;
}

void arguments_free(Arguments *arguments)
{
    starling_job_free(arguments->job);
    free(arguments->point);
}
