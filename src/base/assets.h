/* Files that the build compiles in; see packaging/embed.cmake. Each ends in a zero byte. */
#pragma once

extern const char nml_asset_page_html[];
extern const char nml_asset_page_css[];
extern const char nml_asset_zh_cn_mo[];
