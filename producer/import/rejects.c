#include "producer/import/rejects.h"

#include "common/io/log.h"
#include "common/io/report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    SHOWN_OF_A_KIND = 5,
    MAX_KINDS = 12 /* the last takes in all that follow */
};

typedef struct {
    char *pattern;
    int64_t count;
} Kind;

struct Rejects {
    const char *path;
    FILE *file;
    Kind kinds[MAX_KINDS];
};

static bool is_among(const char *path, char *const *inputs) {
    struct stat own;
    struct stat other;
    for (; stat(path, &own) == 0 && S_ISREG(own.st_mode) && *inputs; inputs++) {
        int found = g_str_equal(*inputs, "-") ? fstat(0, &other) : stat(*inputs, &other);
        if (found == 0 && own.st_dev == other.st_dev && own.st_ino == other.st_ino) {
            return true;
        }
    }
    return false;
}

Rejects *rejects_new(const char *path, char *const *inputs, GError **error) {
    if (path && is_among(path, inputs)) {
        (void)fail(error, ERROR_BAD_SETTINGS, "--rejects %s would overwrite a file to import",
                   path);
        return NULL;
    }
    FILE *file = path ? fopen(path, "we") : NULL;
    if (path && !file) {
        (void)fail(error, ERROR_BAD_SETTINGS, "--rejects: cannot write %s: %s", path,
                   g_strerror(errno));
        return NULL;
    }
    if (file) {
        fputs("file,line,cause\n", file);
    }
    Rejects *rejects = g_new(Rejects, 1);
    *rejects = (Rejects){path, file};
    return rejects;
}

void rejects_free(Rejects *rejects) {
    if (rejects->file) {
        fclose(rejects->file);
    }
    for (int i = 0; i < MAX_KINDS; i++) {
        g_free(rejects->kinds[i].pattern);
    }
    g_free(rejects);
}

/* Causes are of one kind if they differ only in the value that they quote. */
static Kind *kind_of(Rejects *rejects, const char *cause) {
    const char *opening = strpbrk(cause, "\"'");
    g_autofree char *pattern = opening ? g_strdup_printf("%.*s...%s", (int)(opening - cause), cause,
                                                         strrchr(cause, *opening) + 1)
                                       : g_strdup(cause);
    Kind *kind = rejects->kinds;
    while (kind < rejects->kinds + MAX_KINDS - 1 && kind->pattern &&
           !g_str_equal(kind->pattern, pattern)) {
        kind++;
    }
    if (!kind->pattern) {
        kind->pattern = g_strdup(kind == rejects->kinds + MAX_KINDS - 1 ? "other causes" : pattern);
    }
    return kind;
}

void rejects_add(Rejects *rejects, const char *file, int64_t line, const char *cause) {
    if (++kind_of(rejects, cause)->count <= SHOWN_OF_A_KIND) {
        log_warning("%s:%" PRId64 ": rejected: %s", file, line, cause);
    }
    if (rejects->file) {
        g_autoptr(GString) row = g_string_new(NULL);
        report_csv_text(row, text_of(file));
        g_string_append_printf(row, ",%" PRId64 ",", line);
        report_csv_text(row, text_of(cause));
        fprintf(rejects->file, "%s\n", row->str);
    }
}

bool rejects_finish(Rejects *rejects, GError **error) {
    bool some_unshown = false;
    for (const Kind *kind = rejects->kinds; kind < rejects->kinds + MAX_KINDS; kind++) {
        if (kind->count > SHOWN_OF_A_KIND) {
            log_warning("%" PRId64 " more rejected: %s", kind->count - SHOWN_OF_A_KIND,
                        kind->pattern);
            some_unshown = true;
        }
    }
    if (rejects->kinds[0].count > 0 && rejects->path) {
        log_info("%s lists every bad row. Mend them and give the whole file again.", rejects->path);
    } else if (some_unshown) {
        log_info("--rejects FILE lists every bad row.");
    }
    return !rejects->file || (fflush(rejects->file) == 0 && !ferror(rejects->file)) ||
           fail(error, ERROR_BROKEN, "cannot write %s: %s", rejects->path, g_strerror(errno));
}
