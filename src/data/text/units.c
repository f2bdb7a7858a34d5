/* A unit is a product of symbols, each perhaps with a prefix and a power, and of words. */
#include "data/text/units.h"

#include <string.h>

/* The bytes outside ASCII are micro, degree, ohm, angstrom and per mille, in UTF-8 and in
 * Windows-1252. */
static const char prefixes[] = "f|p|n|u|m|c|d|h|k|M|G|\xC2\xB5|\xCE\xBC|\xB5|";
static const char symbols[] =
    "s|m|g|A|K|V|W|J|N|C|F|T|M|L|l|Hz|Pa|mol|Ohm|ohm|eV|bar|Torr|Gy|Sv|Bq|"
    "Da|Wh|Ah|rad|cal|IU|sec|\xCE\xA9|\xE2\x84\xA6|";
static const char prefixed_only[] = "S|H|U|B|";
static const char words[] =
    "h|d|%|hr|hrs|hour|hours|min|mins|minute|minutes|secs|second|seconds|day|days|wk|week|weeks|"
    "month|months|yr|yrs|year|years|deg|degc|degf|degree|degrees|celsius|kelvin|volt|volts|amp|"
    "amps|"
    "ohms|count|counts|cts|cps|cpm|rpm|ppm|ppb|au|a.u|arb|unit|units|unitless|dimensionless|od|rfu|"
    "rlu|cfu|cells|px|pixel|pixels|db|dbm|psi|atm|mmhg|bpm|lb|lbs|ft|inch|mph|percent|usd|eur|"
    "\xC2\xB0|\xC2\xB0\x43|\xC2\xB0\x46|\xB0|\xB0\x43|\xB0\x46|\xC3\x85|\xC5|\xE2\x80\xB0|";

static bool is_factor(Cell word)
{
    if (cell_is_one_of(word, symbols, false) ||
        cell_is_one_of(word, words, word.end - word.start > 1))
        return true;
    for (const char *cut = word.start + 1; cut < word.end && cut <= word.start + 2; cut++) {
        const Cell symbol = {cut, word.end, false};
        if (cell_is_one_of((Cell){word.start, cut, false}, prefixes, false) &&
            (cell_is_one_of(symbol, symbols, false) ||
             cell_is_one_of(symbol, prefixed_only, false)))
            return true;
    }
    return false;
}

/* The bytes of the sign, digit, superscript or dot of a product at `text`, or 0. */
static int joint_bytes(const char *text)
{
    if (*text && strchr("/*^- 0123456789", *text))
        return 1;
    return text[0] == '\xC2' && text[1] && strchr("\xB2\xB3\xB7", text[1]) ? 2 : 0;
}

bool cell_is_unit(Cell cell)
{
    if (cell.start == cell.end)
        return false;
    if (*cell.start == '(' || *cell.start == '[' || cell_is_one_of(cell, "-|", false))
        return true;
    /* 5V is a measure, and 1/s and 10^3/L are units. */
    if (joint_bytes(cell.start) && strncmp(cell.start, "1/", 2) != 0 &&
        strncmp(cell.start, "10^", 3) != 0)
        return false;
    bool has_factor = false;
    cell.end -= cell.end[-1] == '.';
    for (const char *c = cell.start; c < cell.end; c += joint_bytes(c)) {
        const char *start = c;
        while (c < cell.end && !joint_bytes(c))
            c++;
        if (c > start && !is_factor((Cell){start, c, false}))
            return false;
        has_factor |= c > start;
    }
    return has_factor;
}
