#include "algs/write/staging.h"

#include "algs/options/descriptor.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <errno.h>
#include <unistd.h>

/* Files that describe an output, and would mislead if they outlived it. */
static const char *const companions[] = {".aux.xml", ".ovr",     ".msk",           "-wal",
                                         "-shm",     "-journal", GE_SIDECAR_SUFFIX};

static bool exists(const char *path)
{
    VSIStatBufL status;
    return VSIStatL(path, &status) == 0;
}

static bool is_folder(const char *path)
{
    VSIStatBufL status;
    return VSIStatL(path, &status) == 0 && VSI_ISDIR(status.st_mode);
}

static bool is_plain_file(const char *path)
{
    VSIStatBufL status;
    return VSIStatL(path, &status) == 0 && VSI_ISREG(status.st_mode);
}

static bool same_file(const char *a, const char *b)
{
    VSIStatBufL first, second;
    return strcmp(a, b) == 0 || (!STARTS_WITH(a, "/vsi") && !STARTS_WITH(b, "/vsi") &&
                                 VSIStatL(a, &first) == 0 && VSIStatL(b, &second) == 0 &&
                                 first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

static bool is_in_archive(const char *path)
{
    return STARTS_WITH(path, "/vsizip/") || STARTS_WITH(path, "/vsigzip/") ||
           STARTS_WITH(path, "/vsitar/");
}

/* Whether `input` is the target, lies in it, or is read out of it as an archive. */
static bool depends_on(const char *input, const char *target)
{
    if (is_in_archive(input))
        input = strchr(input + 1, '/') + 1;
    char *real = realpath(input, NULL), *path = CPLStrdup(real ? real : input);
    bool found = same_file(path, target);
    for (char *slash = NULL; !found && (slash = strrchr(path, '/')) && slash > path;) {
        *slash = '\0';
        found = same_file(path, target);
    }
    free(real);
    CPLFree(path);
    return found;
}

static bool is_zarr(const char *folder)
{
    static const char *const marks[] = {".zgroup", ".zarray", "zarr.json"};
    for (size_t i = 0; i < GE_COUNT(marks); i++)
        if (exists(CPLFormFilename(folder, marks[i], NULL)))
            return true;
    return false;
}

bool ge_staging_check(const char *target, bool overwrite, char **inputs, ge_error *err)
{
    if (STARTS_WITH(target, "/vsistdout") || is_in_archive(target))
        return GE_FAIL(err, "the output must be a file of its own; for a stream or an archive use "
                            "ogr2ogr or gdal_translate");
    if (!exists(target))
        return true;
    for (char **input = inputs; input && *input; input++)
        if (depends_on(*input, target))
            return GE_FAIL(err, "the output %s is also an input; choose another name", target);
    if (!is_folder(target) && !is_plain_file(target))
        return GE_FAIL(err, "the output %s is a device or a pipe; it must be a file", target);
    if (!overwrite)
        return GE_FAIL(err, "%s already exists; give --overwrite to replace it", target);
    return !is_folder(target) || is_zarr(target) ||
           GE_FAIL(err, "%s is a folder, and no Zarr store; it is left as it is", target);
}

static char *joined(const char *a, const char *b, const char *c)
{
    const size_t size = strlen(a) + strlen(b) + strlen(c) + 1;
    char *text = CPLMalloc(size);
    snprintf(text, size, "%s%s%s", a, b, c);
    return text;
}

/* With its last slash, if any. Free it with CPLFree. */
static char *parent_of(const char *path)
{
    char *parent = CPLStrdup(path);
    parent[strlen(parent) - strlen(CPLGetFilename(parent))] = '\0';
    return parent;
}

bool ge_staging_begin(ge_staging *s, const char *target, ge_error *err)
{
    static int counter;
    *s = (ge_staging){.target = CPLStrdup(target)};
    for (size_t n = strlen(s->target); n > 1 && s->target[n - 1] == '/'; n--)
        s->target[n - 1] = '\0';
    char *parent = parent_of(s->target), *folder = NULL;
    do {
        CPLFree(folder);
        /* Tools that read a folder of Parquet files as one table skip names that start so. */
        folder = joined(parent, "_partial-",
                        CPLSPrintf("%ld-%d", (long)getpid(),
                                   __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED)));
    } while (exists(folder));
    if (STARTS_WITH(parent, "/vsimem/"))
        VSIMkdirRecursive(parent, 0777);
    CPLFree(parent);
    if (VSIMkdir(folder, 0777) != 0) {
        ge_error_set(err, "cannot write %s: %s", target, VSIStrerror(errno));
        CPLFree(folder);
        return false;
    }
    s->folder = folder;
    s->path = joined(folder, "/", CPLGetFilename(s->target));
    return true;
}

static bool move(const char *from, const char *to, ge_error *err)
{
    return VSIRename(from, to) == 0 ||
           GE_FAIL(err, "cannot move %s to %s: %s", from, to, VSIStrerror(errno));
}

/* One folder cannot be renamed over another, so the old one steps aside, and returns on failure. */
static bool replace(const ge_staging *s, ge_error *err)
{
    if (!exists(s->target) || (!is_folder(s->target) && !is_folder(s->path)))
        return move(s->path, s->target, err);
    char *old = joined(s->path, ".old", "");
    bool ok = move(s->target, old, err);
    if (ok && !(ok = move(s->path, s->target, err)))
        VSIRename(old, s->target);
    CPLFree(old);
    return ok;
}

/* The names of what was written beside the output itself. Free the list with CSLDestroy. */
static char **side_files(const ge_staging *s)
{
    char **written = VSIReadDir(s->folder), **names = NULL;
    for (char **name = written; name && *name; name++)
        if (strcmp(*name, ".") != 0 && strcmp(*name, "..") != 0 &&
            strcmp(*name, CPLGetFilename(s->target)) != 0)
            names = CSLAddString(names, *name);
    CSLDestroy(written);
    return names;
}

bool ge_staging_commit(const ge_staging *s, bool overwrite, char **inputs, ge_error *err)
{
    char **sides = side_files(s), *parent = parent_of(s->target);
    bool ok = true;
    for (char **name = sides; ok && name && *name; name++) {
        char *to = joined(parent, *name, "");
        /* One named after the whole output can only be left from an earlier one. */
        ok = STARTS_WITH(to, s->target) || ge_staging_check(to, overwrite, inputs, err);
        CPLFree(to);
    }
    ok = ok && replace(s, err);
    for (size_t i = 0; ok && i < GE_COUNT(companions); i++) {
        char *stale = joined(s->target, companions[i], "");
        if (exists(stale))
            VSIUnlink(stale);
        CPLFree(stale);
    }
    for (char **name = sides; ok && name && *name; name++) {
        char *from = joined(s->folder, "/", *name), *to = joined(parent, *name, "");
        ok = move(from, to, err);
        CPLFree(from);
        CPLFree(to);
    }
    CPLFree(parent);
    CSLDestroy(sides);
    return ok;
}

void ge_staging_end(ge_staging *s)
{
    if (s->folder)
        VSIRmdirRecursive(s->folder);
    CPLFree(s->target);
    CPLFree(s->folder);
    CPLFree(s->path);
}
