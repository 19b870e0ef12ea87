#include "aws/auth/ini.h"

#include <stdint.h>
#include <string.h>

#include "lbdrift/file.h"

#define BLANKS " \t\r"

struct reader {
    struct arena *arena;
    enum ini_dialect dialect;
    struct ini *ini;
    const char *section;
    size_t key_indent; /* of the last key in this section */
};

static bool is_blank(char c)
{
    return c && strchr(BLANKS, c);
}

static bool opens_comment(char c)
{
    return c == '#' || c == ';';
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && is_blank(text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

/* A comment needs a blank before it, as in the AWS SDK for Go. */
static char *aws_value(char *text)
{
    char quote = 0;
    for (char *c = text; *c; c++) {
        if (quote) {
            if (*c == quote)
                quote = 0;
        } else if (*c == '"' || *c == '\'') {
            quote = *c;
        } else if (c > text && is_blank(c[-1]) && opens_comment(*c)) {
            *c = '\0';
            break;
        }
    }
    return trim(text);
}

static char unescape(char c)
{
    if (c == 'n')
        return '\n';
    if (c == 't')
        return '\t';
    return c;
}

/* Returns NULL if a quote is left open. */
static char *gcfg_value(char *text)
{
    char *to = text, *end = text;
    bool quoted = false;
    for (char *from = text + strspn(text, BLANKS); *from && (quoted || !opens_comment(*from));) {
        char c = *from++;
        if (c == '"')
            quoted = !quoted;
        else if (c == '\\' && *from)
            *to++ = unescape(*from++);
        else
            *to++ = c;
        if (quoted || !is_blank(c))
            end = to;
    }
    *end = '\0';
    return quoted ? NULL : text;
}

/* These return what is wrong with the line, or NULL. */

static const char *take_section(struct reader *reader, char *line)
{
    char *close = strchr(line, ']');
    if (!close)
        return "the section's name lacks its \"]\"";
    *close = '\0';
    reader->section = strings_join(reader->arena, text_split(reader->arena, line + 1, BLANKS), " ");
    reader->key_indent = SIZE_MAX;
    *LIST_PUSH(reader->arena, reader->ini) = (struct ini_entry){.section = reader->section};
    return NULL;
}

static const char *take_key(struct reader *reader, char *line)
{
    bool aws = reader->dialect == INI_AWS;
    char *end = line + strcspn(line, aws ? "=:" : "=#;");
    bool has_value = *end && !opens_comment(*end);
    *end = '\0';
    const char *key = trim(line), *value = "true";
    if (!*key || (aws ? !has_value : strpbrk(key, BLANKS ":\"") != NULL))
        return "expected \"key = value\"";
    if (!reader->section)
        return "a key comes before the first [section]";
    if (has_value && !(value = aws ? aws_value(end + 1) : gcfg_value(end + 1)))
        return "a quote is not closed";
    *LIST_PUSH(reader->arena, reader->ini) = (struct ini_entry){reader->section, key, value};
    return NULL;
}

static const char *take_line(struct reader *reader, char *line)
{
    size_t indent = strspn(line, BLANKS);
    line += indent;
    if (!*line || opens_comment(*line))
        return NULL;
    if (*line == '[')
        return take_section(reader, line);
    if (reader->dialect == INI_AWS && indent > reader->key_indent)
        return NULL;
    reader->key_indent = indent;
    return take_key(reader, line);
}

bool ini_parse(struct arena *arena, const char *text, enum ini_dialect dialect, struct ini *ini,
               struct error *err)
{
    struct reader reader = {.arena = arena, .dialect = dialect, .ini = ini, .key_indent = SIZE_MAX};
    char *rest = arena_strdup(arena, text);
    *ini = (struct ini){0};
    for (unsigned number = 1; rest; number++) {
        const char *problem = take_line(&reader, strsep(&rest, "\n"));
        if (problem)
            return error_set(err, ERROR_INVALID, "line %u: %s", number, problem);
    }
    return true;
}

bool ini_read(struct arena *arena, const char *path, enum ini_dialect dialect, struct ini *ini,
              struct error *err)
{
    const char *text = file_read_text(arena, path, INI_MOST_BYTES, err);
    return text && (ini_parse(arena, text, dialect, ini, err) || error_wrap(err, "%s", path));
}

const char *ini_get(struct ini ini, const char *section, const char *key)
{
    for (unsigned i = ini.count; i-- > 0;)
        if (text_is_nocase(ini.items[i].key, key) && text_is_nocase(ini.items[i].section, section))
            return ini.items[i].value;
    return NULL;
}
