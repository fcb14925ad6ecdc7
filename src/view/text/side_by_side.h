/* An input of several machines: a title for each, and then one table of them all. */
#pragma once

#include "import/excerpt.h"
#include "view/text/layout.h"

void nml_view_excerpt_title(const struct nml_page *page, const struct nml_excerpts *machines,
                            size_t index);

void nml_view_side_by_side(const struct nml_page *page, const struct nml_excerpts *machines);
