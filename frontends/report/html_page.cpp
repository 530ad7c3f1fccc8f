#include "frontends/report/document.hpp"

#include <fmt/format.h>

#include "frontends/report/escaping.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "page_assets.hpp"

namespace lpcheck {

std::string to_html(const Document& document) {
  const Drawing drawing = document.drawing();
  Json shown{{"title", document.subject}, {"verdict", document.headline()}, {"data", drawing.data()}};
  shown["open"] = json::each(open_among(document.assumptions), [](const Assumption& open) { return open.message; });
  shown["lead"] = drawing.lead;
  for (const Check& check : document.checks) {
    if (check.name == "accepted") shown["details"] = check.details;
  }
  for (const std::string& note : document.notes) {
    if (document.simulator && note.starts_with("Simulated in")) shown["details"].push_back(note);
  }
  make_storable(document, shown);
  std::string open;
  for (const Json& message : shown["open"])
    open += fmt::format(R"(<p class="note"><strong>Open assumption:</strong> {}</p>)",
                        escape_markup(message.get<std::string>()));
  for (const Json& line : shown["details"]) open += fmt::format("<p>{}</p>", escape_markup(line.get<std::string>()));
  std::string lead;
  for (const Json& row : shown["lead"]) {
    const char* tag = lead.empty() ? "th" : "td";
    lead += "<tr>";
    for (const Json& cell : row) lead += fmt::format("<{0}>{1}</{0}>", tag, escape_markup(cell.get<std::string>()));
    lead += "</tr>";
  }
  if (!lead.empty()) lead = "<section><table>" + lead + "</table></section>";
  const bool has_badge = drawing.badge && document.status == Status::kPass;

  // With no `<` in it, nothing in the data can end its script element.
  std::string data;
  for (const char c : escape_json_controls(shown["data"].dump(-1, ' ', false, Json::error_handler_t::replace)))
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
<main><header class="{3}"><h1><b>{0}</b> {4}</h1>{8}</header>{9}</main>
<noscript>The rest of this report needs JavaScript.</noscript>
<script id="data" type="application/json">{5}</script>
<script>{10}{6}{7}</script>
</body>
</html>
)",
                     has_badge ? escape_markup(*drawing.badge) : status_badge(document.status, false),
                     escape_markup(shown["title"].get<std::string>()), assets::report_css,
                     has_badge ? "unjudged" : status_name(document.status),
                     escape_markup(shown["verdict"].get<std::string>()), data, assets::plots_js, drawing.script, open,
                     lead, assets::elements_js);
}

}  // namespace lpcheck
