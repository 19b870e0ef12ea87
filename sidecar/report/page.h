/* Text for a person: wrapped to the terminal's width, and coloured there unless NO_COLOR is set.
 * Off a terminal nothing is wrapped or coloured. Every text is made printable on its way out. */
#ifndef LBDRIFT_REPORT_PAGE_H
#define LBDRIFT_REPORT_PAGE_H

#include <stdio.h>

#include "lbdrift/text.h"

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_BAD,
    STYLE_DOUBT,
    STYLE_GOOD,
    STYLE_COMMAND
};

struct page {
    FILE *out;
    struct arena *arena; /* for the caller too; lives until page_close() */
    size_t width;        /* 0 if there is no limit */
    bool colour;
    size_t column; /* how far the current line has been written */
    bool begun;    /* a line has been written */
};

struct page page_open(FILE *out);
void page_close(struct page *page);

/* Continues the line, and never wraps. */
void page_put(struct page *page, enum style style, const char *text);
void page_end_line(struct page *page);
/* An empty line, unless the page is still empty. */
void page_gap(struct page *page);
void page_heading(struct page *page, const char *title);

/* Continues the line from column `indent`, wraps to that column, and ends the line. */
void page_wrap(struct page *page, size_t indent, const char *text);
/* Gives a command a line of its own, which is never broken, so that it can be pasted. */
void page_command(struct page *page, size_t indent, const char *command);

enum { TABLE_MOST_COLUMNS = 6 };

struct cell {
    const char *text; /* NULL shows as "-" */
    enum style style;
};

/* Measure every row, print the header, which settles the widths, and then print the rows. */
struct table {
    size_t count;
    const char *titles[TABLE_MOST_COLUMNS];
    size_t rigid; /* so many columns, from the left, wrap only if nothing else helps */
    bool cuts;    /* each row is one line: the other columns are cut, and the rigid ones never */
    /* Optional, for a table with a few very long cells: the most percent of the window for each
     * column. A longer cell runs on to the right, and the next one moves down a line. */
    unsigned shares[TABLE_MOST_COLUMNS];
    size_t widths[TABLE_MOST_COLUMNS];
};

void table_measure(struct page *page, struct table *table, const struct cell *cells);
/* Whether the rigid columns leave the others enough room to be read. */
bool table_fits(const struct page *page, const struct table *table);
void table_print_header(struct page *page, struct table *table);
void table_print_row(struct page *page, const struct table *table, const struct cell *cells);

#endif
