#include "run/report_search.h"

#include "base/failure.h"
#include "base/memory.h"
#include "run/results.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct Search {
    const Comm *comm;
    void *seen;     /* a tree of tsearch() */
    char **folders; /* all that were found; they are searched in turn */
    int folder_count;
    ReportVisitor visit;
    void *context;
} Search;

static int compare_texts(const void *a, const void *b) {
    return strcmp(a, b);
}

static bool is_first_sight(Search *search, const struct stat *file) {
    char *key =
        memory_format(search->comm, "%ju %ju", (uintmax_t)file->st_dev, (uintmax_t)file->st_ino);
    char **found = (char **)tsearch(key, &search->seen, compare_texts);
    if (!found)
        fail(search->comm, STATUS_FAILED, "out of host memory for the baseline; ask for more");
    bool is_new = *found == key;
    if (!is_new)
        free(key);
    return is_new;
}

/* Runs hold thousands of snapshots, and a parallel file system is slow to stat() them. */
static int may_lead_to_report(const struct dirent *entry) {
    const char *name = entry->d_name;
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
           (entry->d_type != DT_REG || strcmp(name, REPORT_NAME) == 0);
}

static void add_folder(Search *search, const char *path) {
    RESERVE(search->comm, search->folders, search->folder_count + 1);
    search->folders[search->folder_count++] = memory_format(search->comm, "%s", path);
}

/* False, with errno, if the folder cannot be read. */
static bool search_folder(Search *search, const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, may_lead_to_report, versionsort);
    for (int k = 0; k < count; k++) {
        char *path = memory_format(search->comm, "%s/%s", folder, entries[k]->d_name);
        struct stat file;
        bool is_named = strcmp(entries[k]->d_name, REPORT_NAME) == 0;
        bool exists = stat(path, &file) == 0;
        if (exists && S_ISDIR(file.st_mode) && is_first_sight(search, &file))
            add_folder(search, path);
        if (exists && S_ISREG(file.st_mode) && is_named && is_first_sight(search, &file))
            search->visit(path, file.st_mtime, search->context);
        free(path);
        free(entries[k]);
    }
    free((void *)entries);
    return count >= 0;
}

/* False if it does not exist, or was seen before. */
static bool rule_out(Search *search, const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && is_first_sight(search, &file);
}

void reports_search(const Comm *comm, const char *folder, const char *own, ReportVisitor visit,
                    void *context, Problem *problem) {
    Search search = {.comm = comm, .visit = visit, .context = context};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" REPORT_NAME, own);
    rule_out(&search, path);
    /* A link to a folder above is a loop too, and would bring in all that lies beside this one. */
    snprintf(path, sizeof path, "%s", folder);
    while (rule_out(&search, path))
        snprintf(path + strlen(path), sizeof path - strlen(path), "/..");
    if (!search_folder(&search, folder))
        problem_set(problem, "cannot be read: %s", strerror(errno));
    for (int k = 0; k < search.folder_count; k++) {
        search_folder(&search, search.folders[k]);
        free(search.folders[k]);
    }
    memory_release((void *)search.folders);
    tdestroy(search.seen, free);
}
