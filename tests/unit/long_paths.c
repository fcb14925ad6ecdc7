/* Text from /proc and /sys that does not fit a phrase. */
#include "base/string.h"
#include "os/cgroup.h"
#include "support/check.h"
#include "support/tree.h"

static void a_cgroup_with_a_long_path_has_its_limit(void **state)
{
    const struct tree *tree = *state;
    struct nml_text group = {0};
    struct nml_text line = {0};

    nml_text_repeat(&group, "/kubepods-burstable-pod0123456789abcdef.slice", 7);
    nml_text_printf(&line, "30 1 0:26 %s /sys/fs/cgroup rw - cgroup2 cgroup2 rw", group.data);
    tree_write(tree, line.data, "proc/self/mountinfo");
    nml_text_release(&line);
    nml_text_printf(&line, "0::%s%s", group.data, group.data);
    tree_write(tree, line.data, "proc/self/cgroup");
    tree_write(tree, "9000", "sys/fs/cgroup%s/memory.max", group.data);
    assert_int_equal(nml_cgroup_room_bytes(&tree->root), 9000);
    nml_text_release(&line);
    nml_text_release(&group);
}

static void a_word_or_link_that_is_cut_says_so(void **state)
{
    const struct tree *tree = *state;
    struct nml_text text = {0};
    struct nml_phrase read;

    nml_text_repeat(&text, "long/", 200);
    tree_write(tree, text.data, "word");
    tree_link(tree, text.data, "link");
    assert_ok(nml_root_read_word(&tree->root, "word", &read));
    assert_contains(read.text, "...");
    assert_ok(nml_root_read_link(&tree->root, "link", &read));
    assert_contains(read.text, "...");
    nml_text_release(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(a_cgroup_with_a_long_path_has_its_limit),
        tree_test(a_word_or_link_that_is_cut_says_so),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
