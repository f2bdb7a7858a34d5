/* Recognises the formats that are not read by their signatures, and words the refusals. */
#include "data/other_formats.h"

#include "base/number.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ZIP_DIRECTORY_BYTES = 64 * 1024, JSON_TAIL_BYTES = 64, SURE_SIGNATURE_BYTES = 5 };

/* The `command` is for a POSIX shell, with "$1" for the file and "$2" for the new one. A path is
 * never part of the Python code, so it needs only the shell's quotes. */
typedef struct Conversion {
    const char *description, *command;
    const char *extension; /* of the new file; "" to drop the old one */
    const char *remark;    /* or NULL */
} Conversion;

#define PYTHON(modules, code)                                                                      \
    "python3 -c 'import sys, " modules "; f, out = sys.argv[1:]; " code "' $1 $2"
#define TO_CSV(modules, frame) PYTHON(modules, frame ".to_csv(out, index=False)"), ".csv"
#define TO_NPY(modules, array) PYTHON("numpy, " modules, "numpy.save(out, " array ")"), ".npy"
#define TO_NPZ(modules, code) PYTHON("numpy, " modules, code), ".npz"
/* A frame's unnamed columns are numbered, and a header of numbers would be read as a row. */
#define NAME_COLUMNS ".rename(columns=lambda c: c if isinstance(c, str) else f\"c{c}\")"
#define FIRST_SHEET "That takes the first sheet."
#define RUNS_CODE "Loading it runs code, so do that only if you trust the file."

static const Conversion
    bzip2 = {"a bzip2 file", "bzip2 -dc $1 > $2", "", NULL},
    xz = {"an xz file", "xz -dc $1 > $2", "", NULL},
    zstd = {"a zstd file", "zstd -dc $1 > $2", "", NULL},
    gzip = {"a gzipped binary file", "gzip -dc $1 > $2", "", NULL},
    gzipped_arrays = {"a gzipped array file", "gzip -dc $1 > $2", "", NULL},
    zip = {"a zip archive without .npy arrays (such as a zipped CSV)", "unzip $1 -d $2", "", NULL},
    tar = {"a tar archive", "tar -xf $1 --one-top-level", "", NULL},
    xlsx = {"an Excel workbook (.xlsx)", TO_CSV("pandas, openpyxl", "pandas.read_excel(f)"),
            FIRST_SHEET},
    xls = {"an Office file (such as an Excel .xls)", TO_CSV("pandas, xlrd", "pandas.read_excel(f)"),
           FIRST_SHEET},
    ods = {"an OpenDocument spreadsheet (.ods)", TO_CSV("pandas, odf", "pandas.read_excel(f)"),
           FIRST_SHEET},
    parquet = {"a Parquet file", TO_CSV("pandas, pyarrow", "pandas.read_parquet(f)"), NULL},
    feather = {"a Feather (Arrow) file", TO_CSV("pandas, pyarrow", "pandas.read_feather(f)"), NULL},
    arrow = {"an Arrow stream", TO_CSV("pyarrow", "pyarrow.ipc.open_stream(f).read_pandas()"),
             NULL},
    json = {"a JSON file",
            TO_CSV("pandas", "pandas.read_json(f, precise_float=True, dtype=False)" NAME_COLUMNS),
            NULL},
    json_lines = {"a JSON Lines file",
                  TO_CSV("pandas",
                         "pandas.read_json(f, lines=True, precise_float=True, dtype=False)"),
                  NULL},
    pickle = {"a Python pickle",
              TO_CSV("pandas", "pandas.DataFrame(pandas.read_pickle(f))" NAME_COLUMNS), RUNS_CODE},
    stata = {"a Stata file", TO_CSV("pandas", "pandas.read_stata(f)"), NULL},
    spss = {"an SPSS file", TO_CSV("pyreadstat", "pyreadstat.read_sav(f)[0]"), NULL},
    sas = {"a SAS data set", TO_CSV("pyreadstat", "pyreadstat.read_sas7bdat(f)[0]"), NULL},
    sas_transport = {"a SAS transport file", TO_CSV("pyreadstat", "pyreadstat.read_xport(f)[0]"),
                     NULL},
    rds = {"an R data file (RDS)", TO_CSV("pyreadr", "pyreadr.read_r(f)[None]"), NULL},
    rdata = {"an R workspace (RData)", TO_CSV("pyreadr", "list(pyreadr.read_r(f).values())[0]"),
             "That takes the first data frame."},
    tdms = {"a LabVIEW TDMS file",
            TO_CSV("nptdms", "nptdms.TdmsFile.read(f).groups()[0].as_dataframe()"),
            "That takes the first group."},
    html = {"an HTML page", TO_CSV("pandas, lxml", "pandas.read_html(f)[0]" NAME_COLUMNS),
            "That takes the first table."},
    sqlite = {"an SQLite database", "sqlite3 -header -csv $1 'SELECT * FROM NAME' > $2", ".csv",
              "Put the table's name for NAME."},
    netcdf3 = {"a NetCDF-3 (classic) file",
               TO_NPZ("xarray", "d = xarray.open_dataset(f); "
                                "numpy.savez(out, **{k: d[k].values for k in d.variables})"),
               NULL},
    root = {"a ROOT file",
            TO_NPZ("uproot",
                   "numpy.savez(out, **uproot.open(f).values()[0].arrays(library=\"np\"))"),
            "That takes the first tree."},
    torch = {"a PyTorch file",
             TO_NPZ("torch", "d = torch.load(f, \"cpu\", weights_only=True); "
                             "d = d if isinstance(d, dict) else {\"data\": d}; "
                             "numpy.savez(out, **{k: d[k].detach().numpy() for k in d})"),
             NULL},
    nifti = {"a NIfTI image", TO_NPY("nibabel", "nibabel.load(f).get_fdata()"), NULL},
    tiff = {"a TIFF image", TO_NPY("tifffile", "tifffile.imread(f)"), NULL},
    dicom = {"a DICOM image",
             PYTHON("numpy, pydicom",
                    "d = pydicom.dcmread(f); "
                    "numpy.save(out, pydicom.pixels.apply_modality_lut(d.pixel_array, d))"),
             ".npy", NULL},
    fits = {"a FITS file",
            TO_NPZ("astropy.io.fits",
                   "d = astropy.io.fits.getdata(f); n = d.dtype.names; "
                   "numpy.savez(out, **({k: d[k] for k in n} if n else {\"image\": d}))"),
            NULL},
    pdf = {"a PDF file", "pdftotext -layout $1 $2", ".txt", NULL};

#define AT(offset, bytes) bytes, offset, sizeof(bytes) - 1

static const struct {
    const char *bytes;
    int offset, length;
    const Conversion *conversion;
} signatures[] = {
    {AT(4, "1AY&SY"), &bzip2},
    {AT(0, "\xFD\x37zXZ"), &xz},
    {AT(0, "\x28\xB5\x2F\xFD"), &zstd},
    {AT(0, "\x1F\x8B"), &gzip},
    {AT(257, "ustar\0"), &tar},
    {AT(257, "ustar  \0"), &tar},
    {AT(0, "\xD0\xCF\x11\xE0"), &xls},
    {AT(0, "PAR1"), &parquet},
    {AT(0, "ARROW1\0"), &feather},
    {AT(0, "FEA1"), &feather},
    {AT(0, "\xFF\xFF\xFF\xFF"), &arrow},
    {AT(2, "\x8A\x0A\x6C\xFC\x9C\x46"), &torch},
    {AT(0, "\x80\x02"), &pickle},
    {AT(0, "\x80\x03"), &pickle},
    {AT(0, "\x80\x04\x95"), &pickle},
    {AT(0, "\x80\x05\x95"), &pickle},
    {AT(0, "<stata_dta>"), &stata},
    {AT(0, "\x71\x02\x01"), &stata},
    {AT(0, "\x72\x02\x01"), &stata},
    {AT(0, "\x73\x02\x01"), &stata},
    {AT(0, "$FL2"), &spss},
    {AT(0, "$FL3"), &spss},
    {AT(12, "\xC2\xEA\x81\x60\xB3\x14\x11\xCF"), &sas},
    {AT(0, "HEADER RECORD*******LIB"), &sas_transport},
    {AT(0, "X\n\0\0\0"), &rds},
    {AT(0, "RDX2\nX\n"), &rdata},
    {AT(0, "RDX3\nX\n"), &rdata},
    {AT(0, "TDSm"), &tdms},
    {AT(0, "SQLite format 3\0"), &sqlite},
    {AT(0, "CDF\x01"), &netcdf3},
    {AT(0, "CDF\x02"), &netcdf3},
    {AT(0, "CDF\x05"), &netcdf3},
    {AT(0, "root\0"), &root},
    {AT(344, "n+1\0"), &nifti},
    {AT(344, "ni1\0"), &nifti},
    {AT(4, "n+2\0"), &nifti},
    {AT(128, "DICM"), &dicom}, /* before TIFF, whose header a DICOM file may start with */
    {AT(0, "II*\0"), &tiff},
    {AT(0, "II+\0"), &tiff},
    {AT(0, "MM\0*"), &tiff},
    {AT(0, "MM\0+"), &tiff},
    {AT(0, "SIMPLE  =                    T"), &fits},
    {AT(0, "%PDF-"), &pdf},
};

static bool has_control_characters(const FileHead *head, Encoding encoding)
{
    const int unit = encoding == ENCODING_8_BIT ? 1 : 2, low = encoding == ENCODING_UTF16_BIG;
    for (int i = 0; i + unit <= head->length; i += unit) {
        const int code = head->bytes[i + low];
        if ((unit == 1 || !head->bytes[i + !low]) && (code < '\t' || (code > '\r' && code < 0x1A)))
            return true;
    }
    return false;
}

/* A short signature of letters could start a table's header, so it counts only in a binary file. */
static const Conversion *find_by_signature(const FileHead *head)
{
    const bool is_binary = has_control_characters(head, ENCODING_8_BIT);
    for (int i = 0; i < COUNT_OF(signatures); i++) {
        const char *bytes = signatures[i].bytes;
        const int offset = signatures[i].offset, length = signatures[i].length;
        if (offset + length <= head->length &&
            !memcmp(head->bytes + offset, bytes, (size_t)length) &&
            (is_binary || length >= SURE_SIGNATURE_BYTES || bytes[1] & 0x80))
            return signatures[i].conversion;
    }
    return NULL;
}

static bool contains(const void *bytes, int64_t length, const char *word)
{
    return memmem(bytes, (size_t)length, word, strlen(word));
}

/* The names of a zip archive's members are listed at its end. */
static int find_by_members(const Input *input, const FileHead *head, const Conversion **found,
                           starling_error *error)
{
    const int64_t length = smaller(input->size, ZIP_DIRECTORY_BYTES);
    char *tail = malloc((size_t)length);
    const int status =
        tail ? input_read(input, input->size - length, length, tail, error) : NO_MEMORY(error);
    if (!status && contains(tail, length, "PK\x01\x02") && contains(tail, length, "PK\x05\x06") &&
        !contains(tail, length, ".npy") && !contains(head->bytes, head->length, ".npy"))
        *found = contains(tail, length, "xl/workbook")              ? &xlsx
                 : contains(tail, length, "content.xml")            ? &ods
                 : contains(head->bytes, head->length, "/data.pkl") ? &torch
                                                                    : &zip;
    free(tail);
    return status;
}

/* A table may have JSON for a title, so the file must also end as JSON does. */
static int find_json(const Input *input, const FileHead *head, const Conversion **found,
                     starling_error *error)
{
    static const char spaces[] = " \t\r\n";
    const char *text = (const char *)head->bytes;
    text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    text += strspn(text, spaces);
    if (*text != '{' && *text != '[')
        return 0;
    const char second = text[1 + strspn(text + 1, spaces)];
    if (!second || !strchr(*text == '{' ? "\"" : "{[\"-0123456789", second))
        return 0;
    const bool has_lines = *text == '{' && (strstr(text, "}\n{") || strstr(text, "}\r\n{"));
    bool is_json = has_lines || !strchr(text, '\n') || second == '{';
    if (!input->is_gzipped) {
        char tail[JSON_TAIL_BYTES];
        int64_t length = smaller(input->size, sizeof tail);
        TRY(input_read(input, input->size - length, length, tail, error));
        while (length > 1 && strchr(spaces, tail[length - 1]))
            length--;
        is_json = tail[length - 1] == (*text == '{' ? '}' : ']');
    }
    if (is_json)
        *found = has_lines ? &json_lines : &json;
    return 0;
}

/* Many programs export a web page under the name of a spreadsheet. */
static bool is_html_table(const Input *input, const FileHead *head)
{
    const char *text = (const char *)head->bytes, *dot = strrchr(input->path, '.');
    text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    return text[strspn(text, " \t\r\n")] == '<' &&
           (strcasestr(text, "<table") ||
            (strcasestr(text, "<html") && dot && strcasestr(dot, ".xls")));
}

/* A MAT file of version 4 has no signature. It starts with five 32-bit numbers, which are a type,
 * two lengths, whether the array is complex and the size of its name, and then that name. */
static bool is_mat4(const FileHead *head, bool is_big_endian)
{
    enum { TYPE, IS_COMPLEX = 3, NAME_BYTES, FIELDS, HEADER_BYTES = 4 * FIELDS };
    enum { TYPES_OF_A_BYTE_ORDER = 1000, LARGEST_TYPE = 52 };
    uint32_t fields[FIELDS] = {0};
    if (head->length <= HEADER_BYTES)
        return false;
    for (int i = 0; i < HEADER_BYTES; i++)
        fields[i / 4] |= (uint32_t)head->bytes[i] << 8 * (is_big_endian ? 3 - i % 4 : i % 4);
    const size_t length = text_name_length((const char *)head->bytes + HEADER_BYTES);
    return fields[TYPE] - (is_big_endian ? TYPES_OF_A_BYTE_ORDER : 0) <= LARGEST_TYPE &&
           fields[IS_COMPLEX] <= 1 && length && fields[NAME_BYTES] == length + 1;
}

static int refuse_old_workspace(const Input *input, const FileHead *head, starling_error *error)
{
    const bool is_octave = strncmp((const char *)head->bytes, "Octave-1-", 9) == 0;
    if (!is_octave && !is_mat4(head, false) && !is_mat4(head, true))
        return 0;
    return BAD_INPUT(error,
                     "%s: is %s, which Starling does not read. Load it in %s, and save it again "
                     "with `save -v7 NAME.mat`.",
                     input->path,
                     is_octave ? "in Octave's binary format" : "a MAT file of version 4",
                     is_octave ? "Octave" : "MATLAB or Octave");
}

/* Appends `path` as one word of a shell's command, which no program takes for an option. */
static void add_shell_word(Text *text, const char *path)
{
    text_add(text, *path == '-' ? "'./" : "'");
    for (; *path; path++)
        if (*path == '\'')
            text_add(text, "'\\''");
        else
            text_add_bytes(text, path, 1);
    text_add(text, "'");
}

/* The file's name with the new `extension`, changed until no file has it. */
static void name_output(const char *path, const char *extension, Text *output)
{
    const char *base = basename(path), *dot = strrchr(base, '.');
    const int stem = (int)(dot && dot > base ? (size_t)(dot - path) : strlen(path));
    text_format(output, "%.*s%s", stem, path, extension);
    for (int copy = 2; !output->failed && access(output->data, F_OK) == 0; copy++) {
        output->length = 0;
        text_format(output, "%.*s-%d%s", stem, path, copy, extension);
    }
}

static int refuse(const Input *input, const Conversion *conversion, starling_error *error)
{
    Text output = {0}, command = {0};
    name_output(input->path, conversion->extension, &output);
    for (const char *c = conversion->command; *c; c++)
        if (*c == '$')
            add_shell_word(&command, *++c == '1' ? input->path : text_string(&output));
        else
            text_add_bytes(&command, c, 1);
    const int status =
        output.failed || command.failed
            ? NO_MEMORY(error)
            : BAD_INPUT(
                  error, "%s: is %s, which Starling does not read. Convert it with:\n  %s%s%s",
                  input->path, conversion->description, command.data,
                  conversion->remark ? "\n" : "", conversion->remark ? conversion->remark : "");
    text_free(&output);
    text_free(&command);
    return status;
}

/* Whether the library that converts the format also takes it gzipped. */
static bool takes_gzip(const Conversion *conversion)
{
    return conversion == &nifti || conversion == &rds || conversion == &rdata ||
           conversion == &fits || conversion == &tar || conversion == &gzip;
}

int other_formats_refuse(const Input *input, const FileHead *head, starling_error *error)
{
    const Conversion *found = NULL;
    if (input->format != FORMAT_TEXT && input->is_gzipped)
        return refuse(input, &gzipped_arrays, error);
    if (input->format == FORMAT_ZIP)
        TRY(find_by_members(input, head, &found, error));
    if (input->format == FORMAT_TEXT && !(found = find_by_signature(head)))
        TRY(find_json(input, head, &found, error));
    if (input->format == FORMAT_TEXT && !found && is_html_table(input, head))
        found = &html;
    if (found && input->is_gzipped && !takes_gzip(found))
        return refuse(
            input,
            &(Conversion){found->description, gzip.command, "",
                          "That unpacks it, and `starling inspect` then gives the next step."},
            error);
    if (found)
        return refuse(input, found, error);
    if (input->format != FORMAT_TEXT || !has_control_characters(head, input->encoding))
        return 0;
    TRY(refuse_old_workspace(input, head, error));
    if (input->is_gzipped)
        return refuse(input, &gzip, error);
    return BAD_INPUT(
        error,
        "%s: is a binary file, and this version reads .npy, .npz, .mat (v5 and later), "
        "HDF5 and text tables. Save it as one of those, or for raw numbers give "
        "\"type\" and \"shape\".",
        input->path);
}
