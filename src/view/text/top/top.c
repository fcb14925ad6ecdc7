#include "view/text/top/top.h"

#include <errno.h>
#include <stdlib.h>

#include "base/units.h"
#include "view/text/blocks.h"
#include "view/text/process.h"
#include "view/text/top/nodes.h"
#include "view/text/top/window.h"

/* The heading, two headers, an empty line, the remark and the keys. */
#define FIXED_ROWS 6
/* The share of the other rows that the nodes may take. */
#define NODE_ROWS(rows) ((rows)*5 / 8)

static void put_heading(const struct nml_page *page, const struct nml_snapshot *snapshot)
{
    const struct nml_machine *machine = &snapshot->machine;

    nml_put(page, NML_BOLD,
            nml_cut_phrase(snapshot->host.name ? snapshot->host.name : "?", 24).text);
    nml_text_puts(page->out, "  ");
    nml_text_printf(page->out, TR("CPUs %s %% busy"),
                    nml_busy_percent(&snapshot->load, &machine->cpus).text);
    nml_text_printf(page->out, "%s\n", nml_heading_phrase(machine, TR(", ")).text);
}

/* Why the list is empty or has gaps; or NULL. */
static const char *gap_remark(const struct nml_snapshot *snapshot)
{
    if (snapshot->services.unknown || snapshot->hidden_processes == NML_ALL_HIDDEN) {
        return TR("The services are unknown.");
    }
    if (snapshot->hidden_processes) {
        return TR("/proc hides other users' processes.");
    }
    NML_FOR_EACH (service, snapshot->services) {
        if (service->pages.unknown && service->too_large != NML_YES) {
            return snapshot->host.as_root == NML_NO
                       ? TR("? is unknown. Only root may read the pages of other users.")
                       : TR("? is unknown.");
        }
    }
    NML_FOR_EACH (service, snapshot->services) {
        if (service->too_large == NML_YES) {
            return TR("? is unknown. A large service's pages are read if you open or name it.");
        }
    }
    return snapshot->services.count == 0 ? TR("No process matches.") : NULL;
}

static void put_remark(const struct nml_page *page, const struct nml_snapshot *snapshot,
                       const struct nml_finding *finding)
{
    const char *remark = finding ? finding->summary : gap_remark(snapshot);

    nml_put(page, finding ? nml_severity_ink(finding->severity) : NML_FAINT, remark ? remark : "");
    nml_text_end_line(page->out);
}

void nml_view_top_once(const struct nml_page *page, const struct nml_snapshot *snapshot)
{
    struct nml_service_row *rows = nml_service_rows_new(snapshot, NML_BY_CPU);

    page->out->failed |= !rows;
    put_heading(page, snapshot);
    nml_view_node_loads(page, snapshot, SIZE_MAX);
    nml_text_end_line(page->out);
    if (rows && snapshot->services.count > 0) {
        nml_view_service_rows(page, &snapshot->machine, rows, snapshot->services.count, NULL);
    }
    if (gap_remark(snapshot)) {
        put_remark(page, snapshot, NULL);
    }
    NML_FOR_EACH (finding, snapshot->findings) {
        nml_view_finding(page, finding);
    }
    free(rows);
}

static size_t selected_index(const struct nml_service_row *rows, size_t count, int pid)
{
    for (size_t i = 0; i < count; i++) {
        if (rows[i].service->pid == pid) {
            return i;
        }
    }
    return 0;
}

static size_t count_lines(const struct nml_page *page)
{
    return nml_put_window(page, nml_text_string(page->out), (struct nml_window){0});
}

static void put_overview(const struct nml_page *page, const struct nml_snapshot *snapshot,
                         size_t height, const struct nml_top_view *view)
{
    const size_t count = snapshot->services.count;
    const size_t free_rows = NML_MAX(height, FIXED_ROWS) - FIXED_ROWS;
    struct nml_service_row *rows = nml_service_rows_new(snapshot, view->order);
    size_t selected;
    size_t shown;
    size_t first;

    if (!rows) {
        page->out->failed = true;
        return;
    }
    put_heading(page, snapshot);
    nml_view_node_loads(page, snapshot, NODE_ROWS(free_rows));
    nml_text_puts(page->out, free_rows > 0 ? "\n" : "");
    /* The header, the remark and the keys take three rows. */
    shown = NML_MAX(height, count_lines(page) + 4) - count_lines(page) - 3;
    selected = selected_index(rows, count, view->pid);
    first = selected - selected % shown;
    nml_view_service_rows(page, &snapshot->machine, rows + first, NML_MIN(shown, count - first),
                          rows + selected);
    nml_text_repeat(page->out, "\n", shown - NML_MIN(shown, count - first));
    put_remark(page, snapshot, rows[selected].finding);
    free(rows);
}

static void put_service(const struct nml_page *page, const struct nml_snapshot *snapshot,
                        const struct nml_process *service)
{
    const struct nml_selector selector = nml_selector_of(service);
    struct nml_text command = {0};

    nml_view_process(page, &snapshot->machine, service);
    NML_FOR_EACH (finding, snapshot->findings) {
        if (nml_finding_is_about(finding, service)) {
            nml_view_finding(page, finding);
        }
    }
    nml_text_end_line(page->out);
    if (service->pages_age_seconds >= 0) {
        nml_put_paragraph(page, NML_PLAIN, 0,
                          nml_phrase_of(TR("Its pages were read %s ago."),
                                        nml_age_phrase(service->pages_age_seconds).text)
                              .text);
    }
    nml_put_paragraph(
        page, NML_PLAIN, 0,
        TR("For fresh figures, and to check its single processes and its traffic too:"));
    nml_text_puts(&command, "numalens inspect ");
    nml_selector_write(&selector, false, &command);
    nml_put_command(page, 0, nml_text_string(&command));
    page->out->failed |= nml_text_release(&command) < 0;
}

static void put_scrolling_page(const struct nml_page *page, const struct nml_snapshot *snapshot,
                               const struct nml_top_view *view)
{
    if (view->page == NML_TOP_NODES) {
        put_heading(page, snapshot);
        nml_view_node_loads(page, snapshot, SIZE_MAX);
        nml_view_l3_loads(page, snapshot);
        return;
    }
    NML_FOR_EACH (service, snapshot->services) {
        if (service->pid == view->pid) {
            put_service(page, snapshot, service);
            return;
        }
    }
    nml_put_paragraph(page, NML_PLAIN, 0, TR("The service has ended."));
}

static void put_keys(const struct nml_page *page, const struct nml_top_view *view, bool has_more)
{
    static const char *const orders[] = {
        [NML_BY_CPU] = "c CPU",
        [NML_BY_MEMORY] = TR_LATER("m memory"),
        [NML_BY_REMOTE] = TR_LATER("r remote"),
        [NML_BY_FINDING] = TR_LATER("f finding"),
    };

    if (view->page != NML_TOP_OVERVIEW) {
        nml_put(page, NML_FAINT, TR("q quit  Esc back  Up/Down scroll"));
        nml_put(page, NML_BOLD, has_more ? TR("  (more below)") : "");
        return;
    }
    nml_put(page, NML_FAINT, TR("q quit  Enter open  Tab nodes  Sort:"));
    for (size_t i = 0; i < NML_COUNT(orders); i++) {
        nml_put(page, i == view->order ? NML_BOLD : NML_FAINT,
                nml_phrase_of(i == view->order ? "[%s]" : " %s ", TR(orders[i])).text);
    }
}

void nml_view_top(const struct nml_page *page, const struct nml_snapshot *snapshot, size_t rows,
                  struct nml_top_view *view)
{
    struct nml_text text = {0};
    const struct nml_page draft = {&text, page->style};
    struct nml_window window = {.folds = view->page == NML_TOP_SERVICE};
    size_t length;

    if (view->page == NML_TOP_OVERVIEW) {
        put_overview(&draft, snapshot, rows, view);
    } else {
        put_scrolling_page(&draft, snapshot, view);
    }
    length = nml_put_window(page, nml_text_string(&text), window);
    window.rows = NML_MIN(rows - 1, length);
    window.first_row = view->first_row = NML_MIN(view->first_row, length - window.rows);
    nml_put_window(page, nml_text_string(&text), window);
    nml_text_repeat(page->out, "\n", rows - 1 - window.rows);
    page->out->failed |= nml_text_release(&text) < 0;
    put_keys(&draft, view, window.first_row + window.rows < length);
    nml_put_window(page, nml_text_string(&text), (struct nml_window){.rows = 1});
    page->out->failed |= nml_text_release(&text) < 0;
}

static size_t stepped(size_t from, int steps)
{
    return steps < 0 ? from - NML_MIN(from, (size_t)-steps) : from + (size_t)steps;
}

int nml_top_move(const struct nml_snapshot *snapshot, int steps, struct nml_top_view *view)
{
    const size_t count = snapshot->services.count;
    struct nml_service_row *rows;
    size_t index;

    if (view->page != NML_TOP_OVERVIEW || count == 0) {
        view->first_row = stepped(view->first_row, steps);
        return 0;
    }
    rows = nml_service_rows_new(snapshot, view->order);
    if (!rows) {
        return -ENOMEM;
    }
    index = stepped(selected_index(rows, count, view->pid), steps);
    view->pid = rows[NML_MIN(index, count - 1)].service->pid;
    free(rows);
    return 0;
}
