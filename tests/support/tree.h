/* A scratch directory, for made-up sys/ and proc/ trees. */
#pragma once

#include "os/root.h"

struct tree {
    char path[64];
    struct nml_root root;
};

/* For cmocka: the test's state is a struct tree. */
int tree_setup(void **state);
int tree_teardown(void **state);
#define tree_test(name) cmocka_unit_test_setup_teardown(name, tree_setup, tree_teardown)

/* Both make the directories on the way. A newline follows the content. */
void tree_write(const struct tree *tree, const char *content, const char *path, ...) NML_PRINTF(3);
void tree_link(const struct tree *tree, const char *target, const char *path);
