#include "support/tree.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/string.h"
#include "support/check.h"

int tree_setup(void **state)
{
    struct tree *tree = malloc(sizeof(*tree));

    REQUIRE(tree);
    *tree = (struct tree){.path = "/tmp/numalens-test-XXXXXX"};
    *state = tree;
    return mkdtemp(tree->path) ? nml_root_open_dump(tree->path, &tree->root) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

int tree_teardown(void **state)
{
    struct tree *tree = *state;
    const int rc = nftw(tree->path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);

    nml_root_close(&tree->root);
    free(tree);
    return rc;
}

static void make_parents(const struct tree *tree, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        mkdirat(tree->root.directory, nml_phrase_of("%.*s", (int)(slash - path), path).text, 0755);
    }
}

void tree_write(const struct tree *tree, const char *content, const char *path, ...)
{
    struct nml_text name = {0};
    va_list arguments;
    int descriptor;

    va_start(arguments, path);
    nml_text_vprintf(&name, path, arguments);
    va_end(arguments);
    make_parents(tree, name.data);
    descriptor = openat(tree->root.directory, name.data, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    assert_true(dprintf(descriptor, "%s\n", content) > 0);
    close(descriptor);
    nml_text_release(&name);
}

void tree_link(const struct tree *tree, const char *target, const char *path)
{
    make_parents(tree, path);
    assert_ok(symlinkat(target, tree->root.directory, path));
}
