#include "report/page.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lbdrift/memory.h"

enum {
    USUAL_WIDTH = 80,
    LEAST_WIDTH = 40,
    LONGEST_TEXT = 16384,
    LONGEST_CELL = 1024,
    GUTTER = 2,
    READABLE_COLUMN = 22,
    /* Off a terminal, these keep one long cell from stretching every row. */
    WIDEST_PADDING = 72,
    WIDEST_CUT_CELL = 60,
    NARROWEST_CUT_CELL = 8,
    WIDEST_SHARED_PADDING = 128, /* has room for a host name or an ARN */
};

struct page page_open(FILE *out)
{
    struct page page = {.out = out, .arena = arena_new()};
    if (!isatty(fileno(out)))
        return page;
    struct winsize window = {0};
    bool measured = ioctl(fileno(out), TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    page.width = !measured                     ? USUAL_WIDTH
                 : window.ws_col < LEAST_WIDTH ? LEAST_WIDTH
                                               : window.ws_col;
    page.colour = text_empty(getenv("NO_COLOR")) && !text_is(getenv("TERM"), "dumb");
    return page;
}

void page_close(struct page *page)
{
    arena_free(page->arena);
    page->arena = NULL;
}

/* The columns that the character at `*at` takes, and moves past it. The text is valid UTF-8.
 * wcwidth() would need a locale, which the image does not have. */
static size_t next_character_width(const char **at)
{
    static const struct {
        uint32_t first, last, columns;
    } blocks[] = {{0x300, 0x36f, 0},   {0x1100, 0x115f, 2},  {0x2e80, 0xa4cf, 2},
                  {0xac00, 0xd7a3, 2}, {0xf900, 0xfaff, 2},  {0xfe00, 0xfe0f, 0},
                  {0xff00, 0xff60, 2}, {0x1f300, 0x3ffff, 2}};
    uint32_t code = (unsigned char)*(*at)++;
    if (code < 0x80)
        return 1;
    code &= code < 0xe0 ? 0x1f : code < 0xf0 ? 0x0f : 0x07;
    while (((unsigned char)**at & 0xc0) == 0x80)
        code = code << 6 | ((unsigned char)*(*at)++ & 0x3f);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (code >= blocks[i].first && code <= blocks[i].last)
            return blocks[i].columns;
    return 1;
}

static size_t columns_of(const char *start, const char *end)
{
    size_t columns = 0;
    while (start < end)
        columns += next_character_width(&start);
    return columns;
}

static void put_span(struct page *page, enum style style, const char *start, const char *end)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1",   [STYLE_DIM] = "2",   [STYLE_BAD] = "1;31",
        [STYLE_DOUBT] = "33", [STYLE_GOOD] = "32", [STYLE_COMMAND] = "36"};
    if (page->colour && style != STYLE_PLAIN)
        fprintf(page->out, "\033[%sm%.*s\033[0m", codes[style], (int)(end - start), start);
    else
        fwrite(start, 1, (size_t)(end - start), page->out);
    page->column += columns_of(start, end);
}

static void pad_to(struct page *page, size_t column)
{
    if (page->column < column) {
        fprintf(page->out, "%*s", (int)(column - page->column), "");
        page->column = column;
    }
}

void page_put(struct page *page, enum style style, const char *text)
{
    text = text_printable(page->arena, text, LONGEST_TEXT);
    put_span(page, style, text, text + strlen(text));
}

void page_end_line(struct page *page)
{
    fputc('\n', page->out);
    page->column = 0;
    page->begun = true;
}

void page_gap(struct page *page)
{
    if (page->begun)
        page_end_line(page);
}

void page_heading(struct page *page, const char *title)
{
    page_gap(page);
    page_put(page, STYLE_BOLD, arena_printf(page->arena, "%s:", title));
    page_end_line(page);
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

/* Where a line of `room` columns ends: at a space, else after punctuation, else when it is full. */
static const char *line_end(const char *text, size_t room)
{
    const char *at = text, *space = NULL, *punctuation = NULL;
    for (size_t used = 0; *at;) {
        const char *character = at;
        if (*character == ' ')
            space = character;
        used += next_character_width(&at);
        if (used > room && character > text)
            return space ? space : punctuation ? punctuation : character;
        if (strchr("/-,.", *character) && used > room / 2)
            punctuation = at;
    }
    return at;
}

/* A word that is too long for a line stays whole, as it may be an id or a key to copy. */
static void wrap(struct page *page, size_t indent, const char *text)
{
    text = skip_spaces(text);
    do {
        pad_to(page, indent);
        size_t room = !page->width                 ? SIZE_MAX
                      : page->width > page->column ? page->width - page->column
                                                   : 1;
        const char *end = line_end(text, room);
        end += strcspn(end, " ");
        put_span(page, STYLE_PLAIN, text, end);
        page_end_line(page);
        text = skip_spaces(end);
    } while (*text);
}

void page_wrap(struct page *page, size_t indent, const char *text)
{
    wrap(page, indent, text_printable(page->arena, text, LONGEST_TEXT));
}

void page_command(struct page *page, size_t indent, const char *command)
{
    command = text_printable(page->arena, command, SIZE_MAX);
    pad_to(page, indent + GUTTER);
    put_span(page, STYLE_COMMAND, command, command + strlen(command));
    page_end_line(page);
}

static const char *cell_text(struct page *page, struct cell cell)
{
    return text_empty(cell.text) ? "-" : text_printable(page->arena, cell.text, LONGEST_CELL);
}

static size_t widest_measured(const struct page *page, unsigned share)
{
    if (!page->width)
        return share ? WIDEST_SHARED_PADDING : WIDEST_PADDING;
    return share ? page->width * share / 100 : SIZE_MAX;
}

void table_measure(struct page *page, struct table *table, const struct cell *cells)
{
    for (size_t i = 0; i < table->count; i++) {
        const char *text = cell_text(page, cells[i]);
        size_t columns = columns_of(text, text + strlen(text));
        if (table->cuts && i >= table->rigid && columns > WIDEST_CUT_CELL)
            columns = WIDEST_CUT_CELL;
        if (columns > table->widths[i] && columns <= widest_measured(page, table->shares[i]))
            table->widths[i] = columns;
        if (strlen(table->titles[i]) > table->widths[i])
            table->widths[i] = strlen(table->titles[i]);
    }
}

/* The width of the table if each column that may wrap is limited to `widest`. */
static size_t table_width(const struct table *table, size_t widest)
{
    size_t width = (table->count - 1) * GUTTER;
    for (size_t i = 0; i < table->count; i++)
        width += i >= table->rigid && table->widths[i] > widest ? widest : table->widths[i];
    return width;
}

bool table_fits(const struct page *page, const struct table *table)
{
    return !page->width || table_width(table, READABLE_COLUMN) <= page->width;
}

/* Shrinks the widest column, one character at a time, until the table fits. */
static void narrow(const struct page *page, struct table *table)
{
    size_t first = table->cuts || table_fits(page, table) ? table->rigid : 0;
    while (page->width && table_width(table, SIZE_MAX) > page->width) {
        size_t widest = first;
        for (size_t i = first; i < table->count; i++)
            if (table->widths[i] > table->widths[widest])
                widest = i;
        if (table->cuts && table->widths[widest] <= NARROWEST_CUT_CELL)
            break;
        table->widths[widest]--;
    }
}

void table_print_header(struct page *page, struct table *table)
{
    narrow(page, table);
    struct cell cells[TABLE_MOST_COLUMNS] = {0};
    for (size_t i = 0; i < table->count; i++)
        cells[i] = (struct cell){table->titles[i], STYLE_BOLD};
    page_gap(page);
    table_print_row(page, table, cells);
}

static void print_staggered(struct page *page, const struct table *table, const struct cell *cells)
{
    for (size_t i = 0, column = 0; i < table->count; column += table->widths[i++] + GUTTER) {
        if (page->column && page->column + GUTTER > column && text_empty(cells[i].text))
            continue;
        for (const char *rest = skip_spaces(cell_text(page, cells[i])); *rest;) {
            if (page->column && page->column + GUTTER > column)
                page_end_line(page);
            const char *end = line_end(rest, page->width - column);
            pad_to(page, column);
            put_span(page, cells[i].style, rest, end);
            rest = skip_spaces(end);
        }
    }
    page_end_line(page);
}

static const char *cut_to(struct page *page, const char *text, size_t width)
{
    if (columns_of(text, text + strlen(text)) <= width)
        return text;
    const char *end = text, *at = text;
    for (size_t used = strlen("..."); (used += next_character_width(&at)) <= width;)
        end = at;
    return arena_printf(page->arena, "%.*s...", (int)(end - text), text);
}

static void print_cut(struct page *page, const struct table *table, const struct cell *cells)
{
    for (size_t i = 0, column = 0; i < table->count; column += table->widths[i++] + GUTTER) {
        const char *text = cell_text(page, cells[i]);
        if (i >= table->rigid)
            text = cut_to(page, text, table->widths[i]);
        pad_to(page,
               page->column && page->column + GUTTER > column ? page->column + GUTTER : column);
        put_span(page, cells[i].style, text, text + strlen(text));
    }
    page_end_line(page);
}

static void print_side_by_side(struct page *page, const struct table *table,
                               const struct cell *cells)
{
    const char *rest[TABLE_MOST_COLUMNS];
    for (size_t i = 0; i < table->count; i++)
        rest[i] = skip_spaces(cell_text(page, cells[i]));
    for (bool more = true; more; page_end_line(page)) {
        more = false;
        for (size_t i = 0, column = 0; i < table->count; column += table->widths[i++] + GUTTER) {
            if (!*rest[i])
                continue;
            const char *end = line_end(rest[i], page->width ? table->widths[i] : SIZE_MAX);
            pad_to(page,
                   page->column && page->column + GUTTER > column ? page->column + GUTTER : column);
            put_span(page, cells[i].style, rest[i], end);
            rest[i] = skip_spaces(end);
            more = more || *rest[i];
        }
    }
}

void table_print_row(struct page *page, const struct table *table, const struct cell *cells)
{
    if (table->cuts)
        print_cut(page, table, cells);
    else if (page->width && table->shares[0])
        print_staggered(page, table, cells);
    else
        print_side_by_side(page, table, cells);
}
