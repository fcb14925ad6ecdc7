/* The graph of who shares data with whom, drawn over the L3 groups: as found, and as placed. */
#include <math.h>
#include <stdlib.h>

#include "view/html/html.h"
#include "view/notes/sharing.h"

#define WIDTH 1040.0
#define GAP 10.0
#define HEAD 22.0
#define LEAST_BOX 120.0
#define MOST_BOX 300.0
#define DOT_PITCH 17.0
#define MARGIN 22.0
#define MOST_TIES 2000

/* An L3 group, or a core of a placement; or, with no CPUs, wherever the scheduler likes. */
struct box {
    struct nml_idset cpus;
    size_t count;
    size_t drawn;
};

struct dot {
    size_t box;
    double x;
    double y;
};

struct drawing {
    struct nml_text *out;
    const struct nml_snapshot *snapshot;
    /* NULL for where the threads were found. */
    const struct nml_proposal *placement;
    NML_LIST(struct box) boxes;
    /* One for each thread. */
    struct dot *dots;
    double side;
    size_t columns;
};

static struct nml_idset cpus_of(const struct drawing *drawing, const struct nml_sharer *thread)
{
    const struct nml_l3_group *group =
        nml_l3_group_of_cpu(&drawing->snapshot->machine, thread->cpu);
    const struct nml_assignment *part =
        drawing->placement ? nml_assignment_of(drawing->placement, thread->id) : NULL;

    if (part) {
        return part->cpus;
    }
    return group && (!drawing->placement || thread->pinned) ? group->cpus : (struct nml_idset){0};
}

static size_t find_box(struct drawing *drawing, const struct nml_idset *cpus)
{
    size_t index = 0;

    while (index < drawing->boxes.count &&
           !nml_idset_equals(&drawing->boxes.items[index].cpus, cpus)) {
        index++;
    }
    if (index == drawing->boxes.count && NML_LIST_ADD(&drawing->boxes)) {
        drawing->boxes.items[index].cpus = *cpus;
    }
    drawing->out->failed |= index == drawing->boxes.count;
    return index;
}

static int compare_boxes(const void *left, const void *right)
{
    const unsigned a = (unsigned)nml_idset_first(&((const struct box *)left)->cpus);
    const unsigned b = (unsigned)nml_idset_first(&((const struct box *)right)->cpus);

    return (a > b) - (a < b);
}

static void sort_into_boxes(struct drawing *drawing)
{
    const struct nml_sharing *sharing = &drawing->snapshot->sharing;
    size_t most = 0;

    for (int sorted = 0; sorted <= 1; sorted++) {
        NML_LIST_SORT(&drawing->boxes, compare_boxes);
        for (size_t i = 0; i < sharing->threads.count && !drawing->out->failed; i++) {
            const struct nml_idset cpus = cpus_of(drawing, &sharing->threads.items[i]);

            drawing->dots[i].box = find_box(drawing, &cpus);
            if (sorted) {
                most = NML_MAX(most, drawing->boxes.items[drawing->dots[i].box].count + 1);
                drawing->boxes.items[drawing->dots[i].box].count++;
            }
        }
    }
    drawing->side = fmin(fmax((double)most * DOT_PITCH / M_PI + 2 * MARGIN, LEAST_BOX), MOST_BOX);
    drawing->columns = NML_MIN((size_t)(WIDTH / (drawing->side + GAP)), drawing->boxes.count);
}

static struct dot corner_of(const struct drawing *drawing, size_t box)
{
    const size_t row = box / drawing->columns;

    return (struct dot){box, GAP / 2 + (double)(box % drawing->columns) * (drawing->side + GAP),
                        GAP / 2 + (double)row * (drawing->side + HEAD + GAP)};
}

static void set_dot(struct drawing *drawing, const struct nml_sharer *thread)
{
    struct dot *dot = &drawing->dots[thread - drawing->snapshot->sharing.threads.items];
    struct box *box = &drawing->boxes.items[dot->box];
    const struct dot corner = corner_of(drawing, dot->box);
    const double radius = box->count > 1 ? drawing->side / 2 - MARGIN : 0;
    const double angle = 2 * M_PI * (double)box->drawn++ / (double)box->count;

    dot->x = corner.x + drawing->side / 2 + radius * sin(angle);
    dot->y = corner.y + HEAD + drawing->side / 2 - radius * cos(angle);
}

/* On a circle in each box, with the threads of a group side by side. */
static void set_dots(struct drawing *drawing)
{
    const struct nml_sharing *sharing = &drawing->snapshot->sharing;

    NML_FOR_EACH (group, sharing->groups) {
        NML_FOR_EACH (id, group->threads) {
            if (nml_sharer_of(sharing, *id)) {
                set_dot(drawing, nml_sharer_of(sharing, *id));
            }
        }
    }
    for (size_t i = 0; i < sharing->threads.count; i++) {
        if (drawing->dots[i].x <= 0) {
            set_dot(drawing, &sharing->threads.items[i]);
        }
    }
}

static void put_boxes(const struct drawing *drawing)
{
    NML_FOR_EACH (box, drawing->boxes) {
        const struct dot corner = corner_of(drawing, (size_t)(box - drawing->boxes.items));
        const struct nml_idset nodes = nml_nodes_of_cpus(&drawing->snapshot->machine, &box->cpus);
        const struct nml_phrase cpus = nml_idset_is_empty(&box->cpus)
                                           ? nml_phrase_of("%s", TR("anywhere"))
                                           : nml_idset_told("CPU", &box->cpus);

        nml_html(drawing->out,
                 "<rect class=\"l3\" x=\"%.0f\" y=\"%.0f\" width=\"%.0f\" height=\"%.0f\" rx=\"6\">"
                 "<title>%s</title></rect><text class=\"tiny\" x=\"%.0f\" y=\"%.0f\">%s</text>\n",
                 corner.x, corner.y, drawing->side, drawing->side + HEAD,
                 nml_idset_is_empty(&nodes) ? cpus.text : nml_idset_told("node", &nodes).text,
                 corner.x + drawing->side / 2, corner.y + HEAD - 6, cpus.text);
    }
}

/* Returns how many of them join different boxes. */
static int put_ties(const struct drawing *drawing)
{
    const struct nml_sharing *sharing = &drawing->snapshot->sharing;
    int count = 0;
    int apart = 0;

    NML_FOR_EACH (pair, sharing->pairs) {
        const struct nml_sharer *first = nml_sharer_of(sharing, pair->a);
        const struct nml_sharer *second = nml_sharer_of(sharing, pair->b);
        const struct nml_thread_group *group = nml_group_of(sharing, pair->a);

        if (first && second && group && nml_ids_have(&group->threads, pair->b)) {
            const struct dot *a = &drawing->dots[first - sharing->threads.items];
            const struct dot *b = &drawing->dots[second - sharing->threads.items];
            /* A straight line to another box would run through the dots between. */
            const double bend = a->box != b->box ? fmin(fabs(a->x - b->x) / 5, 2 * MARGIN) : 0;

            apart += a->box != b->box;
            if (count++ < MOST_TIES) {
                nml_html(drawing->out,
                         "<path class=\"tie%s\" stroke-width=\"%.1f\" "
                         "d=\"M%.0f %.0fQ%.0f %.0f %.0f %.0f\">"
                         "<title>%d-%d %s %.2f</title></path>\n",
                         a->box != b->box ? " apart" : "", 0.5 + 2.5 * fmin(pair->weight, 1), a->x,
                         a->y, (a->x + b->x) / 2, (a->y + b->y) / 2 + bend, b->x, b->y, pair->a,
                         pair->b, nml_via_label(pair->via), pair->weight);
            }
        }
    }
    return apart;
}

static void put_dots(const struct drawing *drawing)
{
    const struct nml_sharing *sharing = &drawing->snapshot->sharing;

    for (size_t i = 0; i < sharing->threads.count; i++) {
        const struct nml_sharer *thread = &sharing->threads.items[i];
        const struct nml_thread_group *group = nml_group_of(sharing, thread->id);
        const struct dot *dot = &drawing->dots[i];

        nml_html(
            drawing->out,
            "<circle class=\"%s\" cx=\"%.0f\" cy=\"%.0f\" r=\"7\"><title>%d (%s)</title></circle>",
            group ? "first bar" : "loner", dot->x, dot->y, thread->id,
            thread->name ? thread->name : "?");
        if (group) {
            nml_html(drawing->out, "<text class=\"on-module\" x=\"%.0f\" y=\"%.0f\">%zu</text>\n",
                     dot->x, dot->y + 4, (size_t)(group - sharing->groups.items) + 1);
        }
    }
}

static void put_figure(struct nml_text *out, const struct nml_snapshot *snapshot,
                       const struct nml_proposal *placement)
{
    struct drawing drawing = {out, snapshot, placement,
                              .dots = calloc(snapshot->sharing.threads.count, sizeof(struct dot))};

    out->failed |= !drawing.dots;
    sort_into_boxes(&drawing);
    if (!out->failed && drawing.dots && drawing.columns > 0) {
        const double width = (double)drawing.columns * (drawing.side + GAP);
        const double height =
            corner_of(&drawing, drawing.boxes.count - 1).y + drawing.side + HEAD + GAP / 2;
        int apart;

        set_dots(&drawing);
        nml_html(out,
                 "<figure class=\"card\">\n<h3>%s <small>%s</small></h3>\n"
                 "<svg class=\"graph\" width=\"%.0f\" viewBox=\"0 0 %.0f %.0f\">\n",
                 placement ? nml_proposal_label(placement) : TR("As found"),
                 placement && placement->verdict ? nml_effect_phrase(placement).text : "", width,
                 width, height);
        put_boxes(&drawing);
        apart = put_ties(&drawing);
        put_dots(&drawing);
        nml_html(out, "</svg>\n<figcaption><p>%s</p></figcaption>\n</figure>\n",
                 nml_phrase_of(TR("A dot is a thread, with its group's number. Pairs that are "
                                  "apart, and drawn dashed: %d."),
                               apart)
                     .text);
    }
    free(drawing.boxes.items);
    free(drawing.dots);
}

void nml_html_sharing(struct nml_text *out, const struct nml_snapshot *snapshot)
{
    const struct nml_sharing *sharing = &snapshot->sharing;

    if (sharing->threads.unknown) {
        return;
    }
    nml_html(out, "<h2>%s</h2>\n<div class=\"card\">\n<p class=\"faint\">%s</p>\n",
             TR("Threads that share data"), nml_sharing_summary(sharing).text);
    nml_html_notes(out, "", nml_conclude_optimization(snapshot));
    nml_html(out, "</div>\n");
    if (sharing->threads.count > 0) {
        put_figure(out, snapshot, NULL);
        NML_FOR_EACH (placement, snapshot->optimization.placements) {
            put_figure(out, snapshot, placement);
        }
    }
    NML_FOR_EACH (group, sharing->groups) {
        struct nml_text threads = {0};
        const size_t number = (size_t)(group - sharing->groups.items) + 1;

        nml_describe_sharers(sharing, &group->threads, &threads);
        nml_text_puts(out, number == 1 ? "<dl class=\"card\">\n" : "");
        nml_html_row(out, nml_phrase_of(TR("Group %zu"), number).text, nml_text_string(&threads));
        nml_text_puts(out, number == sharing->groups.count ? "</dl>\n" : "");
        out->failed |= nml_text_release(&threads) < 0;
    }
}
