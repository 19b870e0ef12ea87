#include "manifest/documents.h"

#include <ctype.h>
#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "lbdrift/file.h"
#include "lbdrift/log.h"
#include "lbdrift/memory.h"
#include "lbdrift/yaml.h"
#include "manifest/objects.h"

#define SHOW_JSON "give the output of `terraform show -json`"
#define HELM_TEMPLATE "give the output of `helm template`"

struct reader {
    document_fn *each;
    void *user;
    struct arena *arena;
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
        if (marker || reader->line == 1)
            found = text_starts(line, prefix) ? line + strlen(prefix) : NULL;
        marker = text_starts(line, "---");
        found = marker ? NULL : found;
        const char *end = strchrnul(line, '\n');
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

    reader->unread = text;
    if (yaml_each_document(name, text, take_document, reader, err))
        return true;
    if (text_has(text, "{{") && (text_has(text, ".Values") || text_has(text, ".Release")))
        error_set(err, err->kind, "%s (for a chart's template, " HELM_TEMPLATE ")",
                  arena_strdup(reader->arena, err->text));
    return false;
}

static bool read_file(const char *path, document_fn *each, void *user, struct error *err)
{
    struct reader reader = {each, user, arena_new(), .line = 1};
    reader.document.file = text_is(path, "-") ? "standard input" : path;
    bool ok = read_text(&reader, path, err);
    arena_free(reader.arena);
    return ok;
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

static bool should_skip(struct arena *arena, const FTSENT *entry)
{
    if (entry->fts_level == 0)
        return false;
    if (entry->fts_name[0] == '.')
        return true;
    bool chart = entry->fts_info == FTS_D && is_chart(arena, entry->fts_path);
    if (chart)
        log_message(LOG_WARNING, "%s is a Helm chart, and is left out; " HELM_TEMPLATE " for it",
                    entry->fts_path);
    return chart;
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
static bool list_folder(struct arena *arena, const char *folder, struct strings *files,
                        struct error *err)
{
    if (is_chart(arena, folder))
        return error_set(err, ERROR_INVALID, "%s is a Helm chart; " HELM_TEMPLATE, folder);
    char *roots[] = {arena_strdup(arena, folder), NULL};
    FTS *tree = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        memory_exhausted();
    bool ok = true, terraform = false;
    unsigned seen = 0;
    for (FTSENT *entry; ok && (errno = 0, entry = fts_read(tree));) {
        terraform = terraform || is_terraform_source(entry->fts_name);
        if (should_skip(arena, entry))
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
    if (ok)
        warn_of_kustomization(*files);
    if (ok && files->count == 0)
        return error_set(err, ERROR_INVALID, "%s: the folder has no .yaml, .yml or .json file%s",
                         folder, terraform ? "; for Terraform, " SHOW_JSON " for a plan" : "");
    return ok;
}

bool documents_each(struct strings paths, document_fn *each, void *user, struct error *err)
{
    bool ok = true;
    for (unsigned i = 0; ok && i < paths.count; i++) {
        const char *path = paths.items[i];
        struct arena *arena = arena_new();
        struct strings files = {0};
        struct stat status;
        if (!text_is(path, "-") && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
            ok = list_folder(arena, path, &files, err);
        else
            strings_add(arena, &files, path);
        for (unsigned f = 0; ok && f < files.count; f++)
            ok = read_file(files.items[f], each, user, err);
        arena_free(arena);
    }
    return ok;
}
