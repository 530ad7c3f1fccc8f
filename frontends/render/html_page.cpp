#include "frontends/render/html_page.hpp"

#include <fmt/format.h>

#include "frontends/render/escaping.hpp"
#include "frontends/render/layout.hpp"
#include "page_assets.hpp"

namespace lpcheck {

std::string to_html(const Page& page) {
  // With no `<` in it, nothing in the data can end its script element.
  std::string data;
  for (const char c : escape_json_controls(page.data))
    data += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{0}: {1}</title>
<style>{2}</style>
</head>
<body>
<main><header class="{3}"><h1><b>{0}</b> {4}</h1></header></main>
<noscript>The rest of this report needs JavaScript.</noscript>
<script id="data" type="application/json">{5}</script>
<script>{6}{7}</script>
</body>
</html>
)",
                     page.badge ? escape_markup(*page.badge) : status_badge(page.status, false),
                     escape_markup(page.title), assets::report_css, page.badge ? "unjudged" : status_name(page.status),
                     escape_markup(page.verdict), data, assets::plots_js, page.script);
}

}  // namespace lpcheck
