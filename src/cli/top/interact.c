#include "cli/top/interact.h"

#include <string.h>

#include "base/units.h"
#include "cli/top/screen.h"
#include "os/cpu.h"
#include "view/text/top/top.h"

/* The first frame, and that after opening a service, do not wait for a long interval. */
#define SOON_NS (500 * NML_MS)
#define TO_THE_END 1000000

int top_update(const struct top *top, int open_pid)
{
    const int rc = nml_monitor_update(top->monitor, open_pid);

    return rc < 0 ? rc : session_diagnose(top->session, top->findings, NML_CATEGORY_PROCESSES);
}

static int draw(struct session *session, struct nml_top_view *view, size_t *rows)
{
    struct nml_text frame = {0};
    struct nml_page page = {&frame, session->page.style};
    int rc;

    screen_size(&page.style.width, rows);
    nml_view_top(&page, session->snapshot, *rows, view);
    rc = frame.failed ? -ENOMEM
                      : screen_draw(nml_text_string(&frame), page.style.width, session->error);
    nml_text_release(&frame);
    return rc;
}

static int steps_of(int key, size_t rows)
{
    const int page = (int)NML_MAX(rows / 2, 1);
    const struct {
        int key;
        int letter;
        int steps;
    } moves[] = {
        {KEY_UP, 'k', -1},          {KEY_DOWN, 'j', 1},           {KEY_PAGE_UP, 'b', -page},
        {KEY_PAGE_DOWN, ' ', page}, {KEY_HOME, 'g', -TO_THE_END}, {KEY_END, 'G', TO_THE_END},
    };

    for (size_t i = 0; i < NML_COUNT(moves); i++) {
        if (key == moves[i].key || key == moves[i].letter) {
            return moves[i].steps;
        }
    }
    return 0;
}

static int press(const struct nml_snapshot *snapshot, int key, size_t rows,
                 struct nml_top_view *view)
{
    /* In the order of enum nml_top_order. */
    static const char sort_keys[] = "cmrf";
    const char *sort = key >= 'a' && key <= 'z' ? strchr(sort_keys, key) : NULL;
    const bool opens = key == '\n' || key == '\r' || key == KEY_RIGHT;
    int rc = 0;

    if (steps_of(key, rows) != 0) {
        rc = nml_top_move(snapshot, steps_of(key, rows), view);
    } else if (view->page != NML_TOP_OVERVIEW) {
        if (key == KEY_ESCAPE || key == KEY_LEFT || key == '\t') {
            *view = (struct nml_top_view){.order = view->order, .pid = view->pid};
        }
    } else if (sort) {
        *view = (struct nml_top_view){.order = (enum nml_top_order)(sort - sort_keys)};
    } else if (key == '\t') {
        view->page = NML_TOP_NODES;
    } else if (opens && snapshot->services.count > 0) {
        rc = nml_top_move(snapshot, 0, view);
        view->page = NML_TOP_SERVICE;
    }
    return rc;
}

int top_interact(const struct top *top)
{
    struct session *session = top->session;
    struct nml_top_view view = {0};
    int64_t due_ns;
    size_t rows;
    int rc;

    nml_sleep_ns(NML_MIN(top->interval_ns, SOON_NS));
    rc = top_update(top, 0);
    rc = rc < 0 ? rc : screen_open(session->error);
    due_ns = nml_now_ns() + top->interval_ns;
    while (rc == 0 && (rc = draw(session, &view, &rows)) == 0) {
        const bool was_open = view.page == NML_TOP_SERVICE;
        const int key = screen_wait(due_ns);

        if (key == 'q' || key == SCREEN_GONE) {
            break;
        }
        rc = press(session->snapshot, key, rows, &view);
        if (!was_open && view.page == NML_TOP_SERVICE) {
            const int64_t soon_ns = nml_now_ns() + SOON_NS;

            due_ns = NML_MIN(due_ns, soon_ns);
        }
        if (rc == 0 && nml_now_ns() >= due_ns) {
            rc = top_update(top, view.page == NML_TOP_SERVICE ? view.pid : 0);
            due_ns = nml_now_ns() + top->interval_ns;
        }
    }
    screen_close();
    return rc;
}
