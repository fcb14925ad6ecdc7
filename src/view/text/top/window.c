#include "view/text/top/window.h"

#include <string.h>

/* Returns the bytes of the character or change of colour at text. */
static size_t measure(const char *text, size_t *columns)
{
    char character[5] = {*text};
    size_t length = 1;

    if (*text == '\033') {
        *columns = 0;
        length = strcspn(text, "m\n");
        return length + (text[length] == 'm');
    }
    for (; length < sizeof(character) - 1 && (text[length] & 0xc0) == 0x80; length++) {
        character[length] = text[length];
    }
    *columns = length == 1 ? 1 : nml_string_width(character);
    return length;
}

size_t nml_line_width(const char *text)
{
    size_t width = 0;

    for (size_t columns; *text && *text != '\n'; width += columns) {
        text += measure(text, &columns);
    }
    return width;
}

struct nml_phrase nml_cut_phrase(const char *text, size_t columns)
{
    const char *end = text;

    if (nml_line_width(text) <= columns) {
        return nml_phrase_of("%s", text);
    }
    for (size_t used = 0, width;; used += width) {
        const size_t length = measure(end, &width);

        if (used + width >= columns) {
            return nml_phrase_of("%.*s+", (int)(end - text), text);
        }
        end += length;
    }
}

static bool shows(struct nml_window window, size_t row)
{
    return row >= window.first_row && row - window.first_row < window.rows;
}

/* Steps *row to the line's last. Returns where the line ends. */
static const char *put_line(const struct nml_page *page, const char *text, struct nml_window window,
                            size_t *row)
{
    const size_t width = page->style.width;
    bool shown = shows(window, *row);

    for (size_t used = 0, columns, length; *text && *text != '\n'; text += length) {
        length = measure(text, &columns);
        if (columns > width) {
            continue;
        }
        if (window.folds && used + columns > width) {
            nml_text_repeat(page->out, " ", shows(window, *row) && used < width);
            shown |= shows(window, ++*row);
            used = 0;
        }
        used += columns;
        if (*text == '\033' ? shown : shows(window, *row) && used <= width) {
            nml_text_add(page->out, text, length);
        }
    }
    nml_text_puts(page->out, shown ? "\n" : "");
    return text;
}

size_t nml_put_window(const struct nml_page *page, const char *text, struct nml_window window)
{
    size_t row = 0;

    for (; *text; row++) {
        text = put_line(page, text, window, &row);
        text += *text == '\n';
    }
    return row;
}

struct nml_phrase nml_short_figure(double value, double unit)
{
    const char *prefix = unit > 1000 ? " KMGTPE" : " kMGTPE";

    if (!(value >= 0)) {
        return nml_phrase_of("?");
    }
    for (; value >= 999.5 && prefix[1]; prefix++) {
        value /= unit;
    }
    return *prefix == ' ' ? nml_phrase_of("%.0f", value)
                          : nml_phrase_of("%.*f%c", value < 9.95, value, *prefix);
}
