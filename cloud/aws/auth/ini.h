/* INI files: AWS's shared config and credentials, and the cloud controller's config. */
#ifndef LBDRIFT_AWS_AUTH_INI_H
#define LBDRIFT_AWS_AUTH_INI_H

#include "lbdrift/error.h"
#include "lbdrift/text.h"

enum ini_dialect {
    INI_AWS,  /* quotes stay; a further indented line belongs to the key above and is skipped */
    INI_GCFG, /* quotes and escapes are resolved; a key alone means "true" */
};

struct ini_entry {
    const char *section; /* between the brackets, with each run of blanks as one space */
    const char *key;     /* NULL for the entry that opens a section */
    const char *value;
};
struct ini LIST_OF(struct ini_entry);

enum { INI_MOST_BYTES = 4 << 20 };

/* An error gives the line's number, never its text, which may hold a secret. */
bool ini_parse(struct arena *arena, const char *text, enum ini_dialect dialect, struct ini *ini,
               struct error *err);
/* The error names the file. It is ERROR_NOT_FOUND if there is none. */
bool ini_read(struct arena *arena, const char *path, enum ini_dialect dialect, struct ini *ini,
              struct error *err);

/* The last value, or NULL. The case of `section` and `key` does not matter. */
const char *ini_get(struct ini ini, const char *section, const char *key);

#endif
