#include "manifest/documents.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "lbdrift/file.h"
#include "lbdrift/log.h"
#include "lbdrift/memory.h"
#include "lbdrift/yaml.h"
#include "manifest/objects.h"
#include "manifest/patches.h"
#include "manifest/watched_keys.h"

#define SHOW_JSON "give the output of `terraform show -json`"
#define HELM_TEMPLATE "give the output of `helm template`"

struct reader {
    document_fn *each;
    void *user;
    const struct repository *repository; /* or NULL */
    struct arena *arena;
    const char *text; /* NULL if the file is no text */
    struct document document;
    const char *unread; /* the start of the line that has the number `line` */
    int line;
};

/* Finds the "# Source:" line before a document. Documents come in order, so each search starts
 * where the last one ended. */
static void find_template(struct reader *reader, int document_line)
{
    static const char prefix[] = "# Source: ";
    const char *found = NULL;
    bool marker = false;
    for (; reader->line < document_line && *reader->unread; reader->line++) {
        const char *line = reader->unread;
        bool may_name = marker || reader->line == 1;
        marker = text_starts(line, "---");
        const char *comment = marker ? line + 3 : line;
        if (marker || may_name)
            found = text_starts(comment, prefix) ? comment + strlen(prefix) : NULL;
        const char *end = line + strcspn(line, "\n");
        reader->unread = *end ? end + 1 : end;
    }
    reader->document.template =
        found ? arena_strndup(reader->arena, found, strcspn(found, "\r\n")) : NULL;
}

struct validation {
    const char *file;
    struct error *err;
    bool failed;
};

static void reject(struct validation *validation, const cJSON *object, const char *problem)
{
    if (!validation->failed)
        error_set(validation->err, ERROR_INVALID, "%s:%d: %s", validation->file, yaml_line(object),
                  problem);
    validation->failed = true;
}

/* Kubernetes would reject these objects too. Skipping them would make a broken file look clean. */
static void validate_object(void *user, const cJSON *object, const char *kind)
{
    struct arena *arena = arena_new();
    bool core = text_is(json_string(object, "apiVersion"), "v1");
    if (core && !text_is(kind, "Service") &&
        (text_distance(kind, "Service", 2) <= 2 || !isupper((unsigned char)*kind)))
        reject(user, object, arena_printf(arena, "v1 has no kind %s", text_quote(arena, kind)));
    if (object_is_service(object, kind) && !object_text(arena, object, "name") &&
        !object_text(arena, object, "generateName"))
        reject(user, object, "a Service has no metadata.name");
    arena_free(arena);
}

static bool take_document(void *user, const cJSON *root, struct error *err)
{
    struct reader *reader = user;
    struct document *document = &reader->document;
    if (json_get(root, "terraform_version") && json_get(root, "lineage"))
        return error_set(err, ERROR_INVALID, "%s: this is Terraform's own state file; " SHOW_JSON,
                         document->file);
    if (json_get(root, "@module") && json_get(root, "@message"))
        return error_set(err, ERROR_INVALID,
                         "%s: this is the log of `terraform plan -json`; " SHOW_JSON,
                         document->file);
    struct validation validation = {document->file, err};
    if (json_get(root, "apiVersion") && json_get(root, "metadata") && !json_string(root, "kind"))
        reject(&validation, root, "an object has no kind");
    /* YAML would join the two documents, and the second would replace the first. */
    JSON_EACH (member, root)
        if (text_starts(member->string, "---"))
            reject(&validation, member, "text after --- on its line, which kubectl refuses");
    objects_each(root, validate_object, &validation);
    if (validation.failed)
        return false;

    document->root = root;
    document->terraform = json_get(root, "format_version") && !json_get(root, "kind");
    find_template(reader, yaml_line(root));
    reader->each(reader->user, document);
    return true;
}

static bool is_terraform_source(const char *path)
{
    return text_ends_nocase(path, ".tf") || text_ends_nocase(path, ".tf.json") ||
           text_ends_nocase(path, ".tofu");
}

/* Only a regular file is checked, because a pipe cannot be read twice. */
static bool is_zip(struct arena *arena, const char *path)
{
    struct stat status;
    struct error err;
    return !text_is(path, "-") && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           text_starts(file_read(arena, path, DOCUMENTS_MAX_BYTES, NULL, &err), "PK\x03\x04");
}

static bool is_chart_template(const char *text)
{
    return text_has(text, "{{") && (text_has(text, ".Values") || text_has(text, ".Release"));
}

/* YAML takes a value that starts with {{ for a map. After a $ it is text, and still a placeholder.
 */
static const char *with_templates_as_text(struct arena *arena, const char *text)
{
    struct buffer copy = {0};
    const char *rest = text;
    for (const char *at = text; (at = strstr(at, "{{")); at += 2) {
        const char *before = at;
        while (before > text && before[-1] == ' ')
            before--;
        if (before == at || before == text || !strchr(":-", before[-1]))
            continue;
        buffer_append(&copy, rest, (size_t)(at - rest));
        buffer_add(&copy, "$");
        rest = at;
    }
    if (rest == text)
        return text;
    buffer_add(&copy, rest);
    return buffer_finish(&copy, arena);
}

static bool read_text(struct reader *reader, const char *path, struct error *err)
{
    const char *name = reader->document.file;
    if (is_terraform_source(path))
        return error_set(err, ERROR_INVALID,
                         "%s: Terraform's source is not read; " SHOW_JSON " for a plan", name);
    const char *text = file_read_text(reader->arena, path, DOCUMENTS_MAX_BYTES, err);
    if (!text && is_zip(reader->arena, path))
        return error_set(err, ERROR_INVALID,
                         "%s: a zip file, such as a binary Terraform plan; " SHOW_JSON " for it",
                         name);
    if (!text && text_is(path, "-") && err->kind == ERROR_INVALID)
        return error_set(err, ERROR_INVALID, "%s (for a binary Terraform plan, " SHOW_JSON ")",
                         arena_strdup(reader->arena, err->text));
    if (!text)
        return false;

    if (reader->repository && !is_chart_template(text))
        text = with_templates_as_text(reader->arena, text);
    reader->text = reader->unread = text;
    if ((reader->repository ? yaml_each_manifest : yaml_each_document)(name, text, take_document,
                                                                       reader, err))
        return true;
    if (is_chart_template(text))
        error_set(err, err->kind, "%s (for a chart's template, " HELM_TEMPLATE ")",
                  arena_strdup(reader->arena, err->text));
    return false;
}

/* Finds `kind: Service`, also as JSON or misspelt, in a text that cannot be parsed. */
static bool mentions_service(struct arena *arena, const char *text)
{
    for (const char *at = text; (at = strcasestr(at, "kind"));) {
        at += strlen("kind");
        at += strspn(at, "\"': \t");
        size_t length = 0;
        while (isalpha((unsigned char)at[length]))
            length++;
        if (text_starts(at, "ServiceList") ||
            (tolower((unsigned char)*at) == 's' &&
             text_distance(arena_strndup(arena, at, length), "Service", 2) <= 2))
            return true;
    }
    return false;
}

/* Without its NUL bytes, a file in UTF-16 can be searched too. NULL if it cannot be read. */
static const char *searchable_bytes(struct arena *arena, const char *path)
{
    struct error err;
    size_t length = 0, kept = 0;
    char *bytes = file_read(arena, path, DOCUMENTS_MAX_BYTES, &length, &err);
    if (!bytes)
        return err.kind == ERROR_NOT_FOUND ? "" : NULL;
    for (size_t i = 0; i < length; i++)
        if (bytes[i])
            bytes[kept++] = bytes[i];
    bytes[kept] = '\0';
    return bytes;
}

static bool is_unrelated(const struct reader *reader, const char *path)
{
    const char *text = reader->text ? reader->text : searchable_bytes(reader->arena, path);
    return text && !mentions_service(reader->arena, text) && !text_has(text, "lbdrift/expect") &&
           !watched_key_in_text(NULL, text) &&
           !watched_key_in_text(NULL, json_pointer_unescape(reader->arena, text));
}

/* `reader` has only its first three members set. */
static bool read_file(struct reader reader, const char *path, bool was_found, struct error *err)
{
    reader.arena = arena_new();
    reader.line = 1;
    reader.document.file = text_is(path, "-") ? "standard input" : path;
    bool ok = read_text(&reader, path, err);
    if (!ok && reader.repository)
        reader.repository->broken(reader.user, err, was_found && is_unrelated(&reader, path));
    arena_free(reader.arena);
    return ok || reader.repository;
}

static bool is_manifest(const char *name)
{
    return !is_terraform_source(name) &&
           (text_ends_nocase(name, ".yaml") || text_ends_nocase(name, ".yml") ||
            text_ends_nocase(name, ".json"));
}

static bool is_chart(struct arena *arena, const char *folder)
{
    struct stat status;
    return stat(arena_printf(arena, "%s/Chart.yaml", folder), &status) == 0;
}

/* As in .gitignore, a glob that starts with / or ./ fits only from the top: that of the path, or
 * that of the folder which was given. `below` is the part of the path under that folder. */
static bool fits_glob(struct arena *arena, const char *glob, const char *path, const char *below,
                      int flags)
{
    if (text_ends(glob, "/"))
        glob = arena_strndup(arena, glob, strlen(glob) - 1);
    if (text_starts(path, "./"))
        path += 2;
    bool is_anchored = *glob == '/' || text_starts(glob, "./");
    if (fnmatch(glob, path, flags) == 0)
        return true;
    if (is_anchored) {
        glob = strchr(glob, '/') + 1;
        return fnmatch(glob, path, flags) == 0 || fnmatch(glob, below, flags) == 0;
    }
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        if (fnmatch(glob, slash + 1, flags) == 0)
            return true;
    return false;
}

static bool is_excluded(struct arena *arena, const struct repository *repository, const char *path,
                        const char *below, int flags)
{
    for (unsigned i = 0; repository && i < repository->excluded.count; i++)
        if (fits_glob(arena, repository->excluded.items[i], path, below, flags))
            return true;
    return false;
}

/* A path that was given is also left out for a folder above it, unless it is a folder elsewhere:
 * a repository may be checked out under one that is named like its own tests. */
static bool is_given_and_excluded(struct arena *arena, const struct repository *repository,
                                  const char *path, bool is_folder)
{
    if (text_is(path, "-") || !path[strspn(path, "./")])
        return false;
    if (text_ends(path, "/"))
        path = arena_strndup(arena, path, strlen(path) - 1);
    bool is_elsewhere = is_folder && (*path == '/' || text_starts(path, "../"));
    return is_excluded(arena, repository, path, path, is_elsewhere ? 0 : FNM_LEADING_DIR);
}

static bool is_found_and_excluded(struct arena *arena, const struct repository *repository,
                                  const char *folder, const FTSENT *entry)
{
    if (entry->fts_level == 0)
        return false;
    const char *below = entry->fts_path + strlen(folder);
    return is_excluded(arena, repository, entry->fts_path, below + strspn(below, "/"), 0);
}

/* Adds the charts that it leaves out, whole or in part, to `charts`. */
static bool should_skip(struct arena *arena, const struct repository *repository,
                        const FTSENT *entry, struct strings *charts)
{
    if (entry->fts_level == 0)
        return false;
    if (entry->fts_name[0] == '.')
        return true;
    if (entry->fts_info != FTS_D || (repository && !text_is(entry->fts_name, "templates")))
        return false;
    const char *folder = arena_strndup(
        arena, entry->fts_path, entry->fts_pathlen - (repository ? strlen("/templates") : 0));
    bool chart = is_chart(arena, folder);
    if (chart)
        strings_add(arena, charts, folder);
    return chart;
}

static void warn_of_charts(struct arena *arena, struct strings charts, bool reads_values)
{
    strings_sort(&charts);
    for (unsigned i = 0; i < charts.count && (i == 0 || !reads_values); i++)
        log_message(LOG_WARNING,
                    "%s is a Helm chart, and is left out%s; " HELM_TEMPLATE " for it%s",
                    charts.items[i], reads_values ? " but for its values" : "",
                    reads_values && charts.count > 1
                        ? arena_printf(arena, " (and for %u more)", charts.count - 1)
                        : "");
}

static void warn_of_kustomization(struct strings files)
{
    for (unsigned i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        if (text_ends(path, "/kustomization.yaml") || text_ends(path, "/kustomization.yml")) {
            log_message(LOG_WARNING,
                        "%s is not applied, so each file counts as it stands; for the patched "
                        "objects, give the output of `kustomize build`",
                        path);
            return;
        }
    }
}

/* Symbolic links are followed, because a mounted ConfigMap consists of them. fts detects cycles. */
static bool list_folder(struct arena *arena, const struct repository *repository,
                        const char *folder, struct strings *files, struct error *err)
{
    if (is_chart(arena, folder))
        return error_set(err, ERROR_INVALID, "%s is a Helm chart; " HELM_TEMPLATE, folder);
    char *roots[] = {arena_strdup(arena, folder), NULL};
    FTS *tree = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        memory_exhausted();
    bool ok = true, terraform = false, any_excluded = false;
    unsigned seen = 0;
    struct strings charts = {0};
    for (FTSENT *entry; ok && (errno = 0, entry = fts_read(tree));) {
        terraform = terraform || is_terraform_source(entry->fts_name);
        bool excluded = is_found_and_excluded(arena, repository, folder, entry);
        any_excluded = any_excluded || excluded;
        if (excluded || should_skip(arena, repository, entry, &charts))
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info != FTS_DP && ++seen > DOCUMENTS_MAX_FILES)
            ok = error_set(err, ERROR_TOO_LARGE, "%s: more than the limit of %d files", folder,
                           DOCUMENTS_MAX_FILES);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            ok = error_set(err, ERROR_INVALID, "%s: %s", entry->fts_path,
                           strerror(entry->fts_errno));
        else if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE ||
                  entry->fts_info == FTS_NS) &&
                 is_manifest(entry->fts_name))
            strings_add(arena, files, arena_strdup(arena, entry->fts_path));
    }
    if (ok && errno)
        ok = error_set(err, ERROR_INVALID, "%s: %s", folder, strerror(errno));
    fts_close(tree);
    strings_sort(files);
    warn_of_charts(arena, charts, repository);
    if (ok)
        warn_of_kustomization(*files);
    if (ok && files->count == 0 && !any_excluded)
        return error_set(err, ERROR_INVALID, "%s: the folder has no .yaml, .yml or .json file%s",
                         folder, terraform ? "; for Terraform, " SHOW_JSON " for a plan" : "");
    return ok;
}

static bool read_path(struct reader reader, const char *path, struct error *err)
{
    struct arena *arena = arena_new();
    struct strings files = {0};
    struct stat status;
    bool is_folder = !text_is(path, "-") && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    bool is_read = !is_given_and_excluded(arena, reader.repository, path, is_folder);
    bool ok = !is_read || !is_folder || list_folder(arena, reader.repository, path, &files, err);
    if (is_read && !is_folder)
        strings_add(arena, &files, path);
    for (unsigned i = 0; ok && i < files.count; i++)
        ok = read_file(reader, files.items[i], is_folder, err);
    arena_free(arena);
    return ok;
}

bool documents_each(struct strings paths, document_fn *each, void *user, struct error *err)
{
    bool ok = true;
    for (unsigned i = 0; ok && i < paths.count; i++)
        ok = read_path((struct reader){each, user}, paths.items[i], err);
    return ok;
}

void documents_each_in_repository(struct strings paths, const struct repository *repository,
                                  document_fn *each, void *user)
{
    for (unsigned i = 0; i < paths.count; i++) {
        struct error err = {0};
        if (!read_path((struct reader){each, user, repository}, paths.items[i], &err))
            repository->broken(user, &err, false);
    }
}
